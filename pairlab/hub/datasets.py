"""The study's dataset on the Hub, with its pair labels and designs."""

import json
from pathlib import Path
from typing import Any

from pairlab.config.hub import LABELS_FILE, Pinned, Repo
from pairlab.damage import reading, with_fix
from pairlab.dataset.demonstrations import counted_episodes
from pairlab.errors import UserError
from pairlab.hub.access import hub_of, open_for_writing
from pairlab.hub.cards import dataset_card
from pairlab.hub_client.pulling import INFO, cached, dataset_files, listing, pin, read
from pairlab.hub_client.pushing import move_tag, push
from pairlab.store.datasets.layout import DATASET_FILES, is_written_once, lerobot_files
from pairlab.store.folder import Study
from pairlab.store.stored_files import DATASET


def publish_dataset(study: Study) -> Pinned:
    """Push what is new, and move the version tag that LeRobot reads. Call it while holding the study."""
    hub = hub_of(study)
    if not study.dataset.episode_count():
        raise UserError("The study has no episode to publish. Run `pairlab record` or `pairlab adopt` first.")
    study.dataset.verify()
    open_for_writing(hub.dataset, private=hub.private)
    labels = _labels(study)
    continues = _holds_our_episodes(hub.dataset, labels)
    files = lerobot_files(study.dataset.root) | {
        LABELS_FILE: json.dumps(labels, indent=1).encode(),
        "README.md": dataset_card(study),
    }
    rewritten = study.ledger.files.rewritten()
    message = f"Hold {study.dataset.episode_count()} episodes"
    pinned = push(
        hub.dataset,
        files,
        message=message,
        owns=DATASET_FILES.fullmatch,
        is_final=lambda name: continues and is_written_once(name) and f"{DATASET}/{name}" not in rewritten,
    )
    move_tag(study.dataset.info()["codebase_version"], pinned)
    return pinned


def fetch_dataset(dataset: Pinned, cache: Path | None = None) -> Path:
    """A folder that LeRobot opens, only to be read. Files that an earlier commit brought are not fetched."""
    return cached(dataset, dataset_files(dataset), cache)


def _labels(study: Study) -> dict[str, Any]:
    counted = {episode.index for episode in counted_episodes(study)}
    return {
        "designs": [
            {"name": name, "seed": seed, "pairs": design.pairs}
            for (name, seed), design in study.draws.designs.items()
        ],
        "episodes": [
            {"episode": row.episode, "counts": row.episode in counted}
            | {"digest": row.digest, "adopted_from": row.origin, **json.loads(row.placement)}
            for row in study.ledger.episodes.all()[: study.dataset.episode_count()]
        ],
    }


def _holds_our_episodes(repo: Repo, labels: dict[str, Any]) -> bool:
    """False where it holds none. Any others are refused."""
    head = pin(repo)
    if not {INFO, LABELS_FILE} <= listing(head).keys():
        return False
    with with_fix("Delete it there, and publish again."):
        with reading(repo, LABELS_FILE):
            theirs = [one["digest"] for one in json.loads(read(head, LABELS_FILE))["episodes"]]
        with reading(repo, INFO):
            count = int(json.loads(read(head, INFO))["total_episodes"])
    if theirs != [one["digest"] for one in labels["episodes"][: len(theirs)]] or count > len(theirs):
        raise UserError(
            f"{repo} holds episodes that this study lacks, and publishing would replace them. "
            "Restore a newer copy of the study, or name another repo in [hub]."
        )
    return True
