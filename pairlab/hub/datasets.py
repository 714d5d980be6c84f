"""The study's dataset on the Hub, with its pair labels and designs."""

import json
from pathlib import Path
from typing import Any

from pairlab.dataset.layout import DATASET_FILES, lerobot_files
from pairlab.errors import UserError
from pairlab.hub.access import hub_of, open_for_writing
from pairlab.hub.cards import dataset_card
from pairlab.hub.pulling import INFO, cached, dataset_files, listing, pin, read
from pairlab.hub.pushing import move_tag, push
from pairlab.hub.settings import LABELS_FILE, Pinned, Repo
from pairlab.study.episodes import counted_episodes
from pairlab.study.folder import Study


def publish_dataset(study: Study) -> Pinned:
    """Push what is new, and move the version tag that LeRobot reads. Call it while holding the study."""
    hub = hub_of(study)
    if not study.dataset.episode_count():
        raise UserError("The study has no episode to publish. Run `pairlab record` or `pairlab adopt` first.")
    open_for_writing(hub.dataset, private=hub.private)
    labels = _labels(study)
    _refuse_to_replace_episodes(hub.dataset, labels)
    files = lerobot_files(study.dataset.root) | {
        LABELS_FILE: json.dumps(labels, indent=1).encode(),
        "README.md": dataset_card(study),
    }
    message = f"Hold {study.dataset.episode_count()} episodes"
    pinned = push(hub.dataset, files, message=message, owns=DATASET_FILES.pattern)
    move_tag(study.dataset.info()["codebase_version"], pinned)
    return pinned


def fetch_dataset(dataset: Pinned, cache: Path | None = None) -> Path:
    """A folder that LeRobot opens, only to be read. Files that an earlier commit brought are not fetched."""
    return cached(dataset, dataset_files(dataset), cache)


def _labels(study: Study) -> dict[str, Any]:
    counted = {episode.index for episode in counted_episodes(study)}
    query = "SELECT * FROM episodes WHERE episode < ? ORDER BY episode"
    return {
        "designs": [
            {"name": name, "seed": seed, "pairs": design.pairs}
            for (name, seed), design in study.draws.designs.items()
        ],
        "episodes": [
            {"episode": row["episode"], "counts": row["episode"] in counted}
            | {"digest": row["digest"], "adopted_from": row["origin"], **json.loads(row["placement"])}
            for row in study.ledger.read(query, study.dataset.episode_count())
        ],
    }


def _refuse_to_replace_episodes(repo: Repo, labels: dict[str, Any]) -> None:
    head = pin(repo)
    if not {INFO, LABELS_FILE} <= listing(head).keys():
        return
    theirs, ours = (
        [one["digest"] for one in each["episodes"]] for each in (json.loads(read(head, LABELS_FILE)), labels)
    )
    if theirs != ours[: len(theirs)] or json.loads(read(head, INFO))["total_episodes"] > len(theirs):
        raise UserError(
            f"{repo} holds episodes that this study lacks, and publishing would replace them. "
            "Name another repo in [hub]."
        )
