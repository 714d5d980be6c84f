"""The README of each published repo, made from the study's facts."""

import textwrap
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pairlab.config.hub import Pinned, Repo
from pairlab.dataset.demonstrations import counted_episodes, design_episodes
from pairlab.design.describe import grid
from pairlab.hub.access import hub_of
from pairlab.report.tables import headline_table, markdown_table, markdown_text
from pairlab.store.draws import DesignKey
from pairlab.store.folder import Study
from pairlab.training.runs import Checkpoint

_TEMPLATES = Environment(
    loader=PackageLoader(__package__), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
)
_TEMPLATES.filters |= {"text": lambda value: markdown_text(str(value)), "table": markdown_table}


def dataset_card(study: Study) -> bytes:
    episodes = counted_episodes(study)
    origins = {episode.origin.rpartition("#")[0] for episode in episodes if episode.origin}
    sources = sorted({origin.partition("@")[0] if "/" in origin else "a local dataset" for origin in origins})
    return _card("dataset", study, info=study.dataset.info(), counted=len(episodes), sources=sources)


def checkpoint_card(
    study: Study, checkpoint: Checkpoint, *, repo: Repo, tag: str, dataset: Pinned | None
) -> bytes:
    design: DesignKey = checkpoint.design, None  # a named checkpoint may have none of the study's
    if checkpoint.design in study.settings.designs:
        design = study.draws.design_key(checkpoint.design, checkpoint.seed)
    trained_here = not study.settings.policies[checkpoint.policy].checkpoint
    facts = checkpoint.manifest.model_dump(
        exclude={"checkpoint", "losses", "versions", "trained_on"}, exclude_none=True
    )
    rows = [
        {"Fact": name.replace("_", " "), "Value": f"{value:,.0f}" if isinstance(value, float) else str(value)}
        for name, value in ({"seed": checkpoint.seed} | facts | checkpoint.manifest.versions).items()
        if value is not None
    ]
    about = {"checkpoint": checkpoint, "repo": repo, "tag": tag, "dataset": dataset if trained_here else None}
    return _card("checkpoint", study, only=design, rows=rows, **about)


def study_card(
    study: Study, *, summary: dict[str, Any] | None, figures: list[str], parts: dict[str, Pinned]
) -> bytes:
    results = summary and {"findings": summary["findings"], "rows": headline_table(summary)}
    return _card("study", study, results=results, figures=figures, parts=parts)


def page(at: Pinned | Repo) -> str:
    """The path of its page, on whichever Hub serves the card."""
    repo, commit = (at.repo, f"/tree/{at.commit}") if isinstance(at, Pinned) else (at, "")
    return f"/{'datasets/' if repo.kind == 'dataset' else ''}{repo.id}{commit}"


def _card(name: str, study: Study, only: DesignKey | None = None, **values: object) -> bytes:
    taken = design_episodes(study)
    designs = [
        {"name": key[0], "seed": key[1], "pairs": len(design.pairs), "episodes": len(taken[key])}
        # Indented, as no level's name can end such a block.
        | {"grid": textwrap.indent(grid(study.draws.matrix, design.pairs), "    ")}
        for key, design in study.draws.designs.items()
        if only in (None, key)
    ]
    common = {"settings": study.settings, "hub": hub_of(study), "version": version("pairlab"), "page": page}
    return _TEMPLATES.get_template(f"{name}.md.jinja").render(common | values, designs=designs).encode()
