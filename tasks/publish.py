"""Push to the Hub, and show the links in the Prefect UI."""

from prefect import task
from prefect.artifacts import create_markdown_artifact

from pairlab.config.hub import Pinned
from pairlab.evaluation.reporting import note_published
from pairlab.hub.access import check_access
from pairlab.hub.datasets import publish_dataset
from pairlab.hub.studies import Publication, link, publish_study
from pairlab.report.tables import markdown_text
from pairlab.store.folder import Study
from tasks.options import UNCACHED
from tasks.ui.progress import terminal


@task(name="check Hub access", **UNCACHED)
def check_hub(study: Study) -> None:
    check_access(study)


@task(name="push dataset", **UNCACHED)
def push_dataset(study: Study) -> Pinned:
    pinned = publish_dataset(study)
    _announce("dataset", pinned)
    _attach(Publication({"dataset": pinned}))
    return pinned


@task(name="push study", **UNCACHED)
def push_study(study: Study) -> None:
    publication = publish_study(study, _announce)
    if publication.held_back:
        terminal.print(f"The trials and the report were not published: {publication.held_back}.")
    else:
        note_published(study)
    _attach(publication)


def _announce(part: str, pinned: Pinned) -> None:
    terminal.print(f"Published {part}: {link(pinned)}")


def _attach(publication: Publication) -> None:
    lines = [f"- [{markdown_text(name)}]({link(at)})" for name, at in publication.parts.items()]
    if publication.held_back:
        lines.append(f"\nNo trials and no report: {markdown_text(publication.held_back)}.")
    create_markdown_artifact("\n".join(lines), key="hub", description="On the Hub, each at its commit")
