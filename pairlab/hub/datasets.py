"""The study's dataset on the Hub, with its pair labels and designs."""

import json
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi

from pairlab.config.hub import LABELS_FILE, Pinned, Repo
from pairlab.damage import reading, with_fix
from pairlab.dataset.demonstrations import counted_episodes
from pairlab.errors import UserError
from pairlab.hub.access import hub_of, open_for_writing
from pairlab.hub.cards import dataset_card
from pairlab.hub_client.calls import patiently
from pairlab.hub_client.pulling import INFO, cached, dataset_files, listing, pin, read, references
from pairlab.hub_client.pushing import Files, move_tag, push
from pairlab.store.datasets.layout import DATASET_FILES, is_written_once, lerobot_files
from pairlab.store.folder import Study
from pairlab.store.stored_files import DATASET

ALL_EPISODES = "all-episodes"
"""The branch with the study's own files, from the first time that an episode does not count."""


def publish_dataset(study: Study) -> Pinned:
    """Push what is new, and give the commit that has every episode. Call it while holding the study.

    `main`, and the version tag that LeRobot reads, hold only the episodes that count.
    """
    hub, root = hub_of(study), study.dataset.root
    if not study.dataset.episode_count():
        raise UserError("The study has no episode to publish. Run `pairlab record` or `pairlab adopt` first.")
    study.dataset.verify()
    open_for_writing(repo := hub.dataset, private=hub.private)
    labels, branch, rewritten = _labels(study), whole_branch(repo), study.ledger.files.rewritten()
    continues = _holds_our_episodes(pin(repo, branch), labels)
    counted = [one for one in labels["episodes"] if one["counts"]]

    def hold(files: Files, episodes: list[dict[str, Any]], **options: Any) -> Pinned:
        about = {
            LABELS_FILE: json.dumps(labels | {"episodes": episodes}, indent=1).encode(),
            "README.md": dataset_card(study),
        }
        message = f"Hold {len(episodes)} episodes"
        return push(repo, {**files, **about}, message=message, owns=DATASET_FILES.fullmatch, **options)

    def is_final(name: str) -> bool:
        return continues and is_written_once(name) and f"{DATASET}/{name}" not in rewritten

    if len(counted) < len(labels["episodes"]) and branch != ALL_EPISODES:
        branch = ALL_EPISODES
        patiently(
            repo, lambda: HfApi().create_branch(repo.id, branch=branch, repo_type=repo.kind, exist_ok=True)
        )
    main = whole = hold(lerobot_files(root), labels["episodes"], branch=branch, is_final=is_final)
    if branch == ALL_EPISODES:
        from pairlab.hub.counted import counted_files  # loads pyarrow

        files = counted_files(root, [one["episode"] for one in counted])
        main = hold(files, [one | {"episode": number} for number, one in enumerate(counted)])
    move_tag(study.dataset.info()["codebase_version"], main)
    return whole


def whole_branch(repo: Repo) -> str:
    return ALL_EPISODES if ALL_EPISODES in references(repo) else "main"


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


def _holds_our_episodes(head: Pinned, labels: dict[str, Any]) -> bool:
    """False where it holds none. Any others are refused."""
    repo = head.repo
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
