"""Reading a repo, always at one commit."""

import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, RepoFile, hf_hub_download

from pairlab.config.hub import Pinned, Repo
from pairlab.damage import DamageError
from pairlab.errors import UserError
from pairlab.files import stays_inside
from pairlab.hub_client.calls import patiently

THREADS = 8
INFO = "meta/info.json"


def pin(repo: Repo, revision: str | None = None) -> Pinned:
    info = patiently(repo, lambda: HfApi().repo_info(repo.id, repo_type=repo.kind, revision=revision))
    return Pinned(repo=repo, commit=str(info.sha))


def references(repo: Repo) -> dict[str, Pinned]:
    """Its branches and tags, by name."""
    refs = patiently(repo, lambda: HfApi().list_repo_refs(repo.id, repo_type=repo.kind))
    return {ref.name: Pinned(repo=repo, commit=ref.target_commit) for ref in (*refs.branches, *refs.tags)}


def listing(at: Pinned) -> dict[str, RepoFile]:
    def files() -> dict[str, RepoFile]:
        tree = HfApi().list_repo_tree(at.repo.id, repo_type=at.repo.kind, revision=at.commit, recursive=True)
        return {entry.path: entry for entry in tree if isinstance(entry, RepoFile)}

    return patiently(at.repo, files)


def dataset_files(dataset: Pinned) -> list[str]:
    names = [name for name in listing(dataset) if name.startswith(("data/", "videos/", "meta/"))]
    if INFO not in names:
        raise UserError(f"{dataset.repo} is no LeRobot dataset: it has no {INFO}. Check the name.")
    return names


def read(at: Pinned, name: str) -> bytes:
    return _download(at, [name])[0].read_bytes()


def cached(at: Pinned, names: list[str], cache: Path | None = None) -> Path:
    """The commit's folder in a Hub cache, which commits share files in. `names` must not be empty."""
    return _download(at, names, cache_dir=cache)[0].parents[names[0].count("/")]


def copy_to(at: Pinned, names: Iterable[str], folder: Path) -> None:
    """Plain files, with no second copy in a cache. After a cut, those that arrived are not fetched again."""
    _download(at, names, local_dir=folder)
    shutil.rmtree(folder / ".cache", ignore_errors=True)


def _download(at: Pinned, names: Iterable[str], **where: Any) -> list[Path]:
    # Not snapshot_download: when the Hub fails, it passes off a part of a folder as the whole.
    def download(name: str) -> Path:
        if not stays_inside(name):
            raise DamageError(
                f"{at.repo} holds a file named {name!r:.200}, which leads outside its folder.",
                "Ask its owner to remove it.",
            )
        options: dict[str, Any] = {"repo_type": at.repo.kind, "revision": at.commit} | where
        return Path(patiently(at.repo, lambda: hf_hub_download(at.repo.id, name, **options)))

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(download, names))
