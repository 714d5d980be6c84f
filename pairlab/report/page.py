"""The report as one page that needs no other file, no script and no network."""

import base64
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from pairlab.analysis.terms import Glossary
from pairlab.analysis.words import scored_policies
from pairlab.report.clips import Cells
from pairlab.report.opening import explained_findings, reading
from pairlab.report.sections import RenderedChart, Section
from pairlab.report.tables import FIGURE_WITH_INTERVAL
from pairlab.wording import Json, counted, without_paths


def render_page(summary: Json, sections: Sequence[Section], *, filmed: bool) -> str:
    """It links to no file, so that it can be sent alone or printed."""
    glossary = Glossary(summary)
    counted_trials = sum(policy["overall"]["trials"] for policy in scored_policies(summary))
    return (
        _templates()
        .get_template("report.html")
        .render(
            summary=summary,
            reading=reading(summary),
            findings=explained_findings(summary, glossary),
            explain=glossary.explain,
            sections=sections,
            trials=summary["choice"]["trials_in_all"] if summary["choice"] else counted_trials,
            filmed=filmed,
        )
    )


def render_clips(title: str, cells: Cells, images: Sequence[RenderedChart] = ()) -> str:
    """It opens with the heat maps, whose cells lead to their clips."""
    maps = [image for image in images if image.cells]
    return _templates().get_template("clips.html").render(title=title, cells=cells, maps=maps)


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("pairlab.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        base64=lambda content: base64.b64encode(content).decode(),
        counted=counted,
        without_paths=without_paths,
        with_interval=FIGURE_WITH_INTERVAL.fullmatch,
    )
    return environment
