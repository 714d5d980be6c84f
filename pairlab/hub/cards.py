"""The README of each published repo, made from the study's facts."""

import textwrap
from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from pairlab.config.hub import Pinned, Repo
from pairlab.dataset.demonstrations import counted_episodes, design_episodes
from pairlab.design.describe import grid
from pairlab.design.matrix import MAX_FACTORS, Condition
from pairlab.hub.access import hub_of
from pairlab.report.opening import opening_markdown
from pairlab.report.tables import markdown_table, markdown_text
from pairlab.store.folder import Study
from pairlab.training.runs import Checkpoint
from pairlab.wording import counted, listed

_TEMPLATES = Environment(
    loader=PackageLoader(__package__), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
)
_TEMPLATES.filters |= {
    "text": lambda value: markdown_text(str(value)),
    "table": markdown_table,
    "counted": counted,
    "listed": partial(listed, most=MAX_FACTORS),
}


def dataset_card(study: Study) -> bytes:
    episodes = counted_episodes(study)
    origins = {episode.origin.rpartition("#")[0] for episode in episodes if episode.origin}
    sources = sorted({origin.partition("@")[0] if "/" in origin else "a local dataset" for origin in origins})
    return _card(
        "dataset", study, _designs(study), info=study.dataset.info(), counted=len(episodes), sources=sources
    )


def checkpoint_card(
    study: Study, checkpoint: Checkpoint, *, repo: Repo, tag: str, dataset: Pinned | None
) -> bytes:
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
    episodes = checkpoint.trained_on.episodes
    shown = [_training_set(study, checkpoint.design or checkpoint.policy, None, episodes)] if episodes else []
    return _card("checkpoint", study, shown, rows=rows, **about)


def study_card(
    study: Study, *, summary: dict[str, Any] | None, figures: list[str], parts: dict[str, Pinned]
) -> bytes:
    results = summary and opening_markdown(summary)
    titles = {name: _title(study.folder / name) for name in figures}
    return _card("study", study, _designs(study), results=results, figures=titles, parts=parts)


def _title(figure: Path) -> str:
    with Image.open(figure) as image:
        return str(image.info.get("Title", figure.stem))


def page(at: Pinned | Repo) -> str:
    """The path of its page, on whichever Hub serves the card."""
    repo, commit = (at.repo, f"/tree/{at.commit}") if isinstance(at, Pinned) else (at, "")
    return f"/{'datasets/' if repo.kind == 'dataset' else ''}{repo.id}{commit}"


def _designs(study: Study) -> list[dict[str, Any]]:
    taken = design_episodes(study)
    return [
        _training_set(study, name, seed, dict.fromkeys(design.pairs, 0))
        | {"episodes": len(taken[name, seed])}
        for (name, seed), design in study.draws.designs.items()
    ]


def _training_set(
    study: Study, name: str, seed: int | None, episodes: Mapping[Condition, int]
) -> dict[str, Any]:
    # Indented, as no level's name can end such a block.
    drawn = textwrap.indent(grid(study.draws.matrix, episodes), "    ")
    return {
        "name": name,
        "seed": seed,
        "conditions": len(episodes),
        "episodes": sum(episodes.values()),
        "grid": drawn,
    }


def _card(name: str, study: Study, designs: list[dict[str, Any]], **values: object) -> bytes:
    common = {"settings": study.settings, "hub": hub_of(study), "version": version("pairlab"), "page": page}
    template = _TEMPLATES.get_template(f"{name}.md.jinja")
    return template.render(common | values, designs=designs, matrix=study.draws.matrix).encode()
