"""Making a branch hold exactly some files, with no more commits or bytes than that takes."""

import hashlib
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from io import BytesIO
from itertools import batched
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoFile, errors, get_token

from pairlab.config.hub import Pinned, Repo
from pairlab.errors import UserError
from pairlab.hub_client.calls import patiently
from pairlab.hub_client.pulling import listing, pin, references

Files = Mapping[str, Path | bytes]
"""By their paths in the repo."""

FILES_A_COMMIT = 100
"""The Hub's advice: a larger commit may time out."""
MARKER = ".pairlab"
_OF_AN_EMPTY_REPO = {".gitattributes", "README.md"}
_OPAQUE = (".safetensors", ".mp4", ".png", ".jpg", ".pdf")
_BLOCK = 2**20
_TOKEN = rb"\bhf_[A-Za-z0-9]{30,}"


def push(
    repo: Repo,
    files: Files,
    *,
    message: str,
    owns: Callable[[str], object] = lambda _: True,
    is_final: Callable[[str], object] = lambda _: False,
    branch: str = "main",
) -> Pinned:
    """Remote files that it `owns` and that are not among `files` go. Put last what makes the rest count.

    A file that `is_final` never changes, so where the two copies differ, one is damaged.
    """
    head = pin(repo, branch)
    remote = listing(head)
    if MARKER not in remote and remote.keys() - _OF_AN_EMPTY_REPO:
        raise UserError(f"{repo} holds files that pairlab did not put there. Name another repo in [hub].")
    files = {MARKER: b"pairlab keeps this repo in step with a study.\n", **files}
    changed = [name for name, content in files.items() if not _is_there(content, remote.get(name))]
    for name in changed:
        _refuse_token(name, files[name])
        if name in remote and is_final(name) and not _starts_with(files[name], remote[name]):
            raise UserError(
                f"{files[name]!s:.300} differs from its copy in {repo}, though it is written only once. "
                f"Restore it from there or from a backup. If the Hub's {name} is damaged, delete that."
            )
    stale = [name for name in remote.keys() - files.keys() - _OF_AN_EMPTY_REPO if owns(name)]
    # Counted from the end, so that the files which belong together arrive in one commit.
    commits = [names[::-1] for names in batched((changed + stale)[::-1], FILES_A_COMMIT)][::-1]
    for names in commits:
        head = _commit(head, branch, {name: files.get(name) for name in names}, message)
    return head


def move_tag(tag: str, to: Pinned) -> None:
    def move() -> None:
        with suppress(errors.RevisionNotFoundError):
            HfApi().delete_tag(to.repo.id, tag=tag, repo_type=to.repo.kind)
        HfApi().create_tag(to.repo.id, tag=tag, revision=to.commit, repo_type=to.repo.kind)

    if references(to.repo).get(tag) != to:
        patiently(to.repo, move)


def _commit(parent: Pinned, branch: str, changes: Mapping[str, Path | bytes | None], message: str) -> Pinned:
    repo, tried = parent.repo, False

    def commit() -> Pinned:
        nonlocal tried
        # An earlier try may have landed unanswered. The client skips such additions, but not deletions.
        present = listing(pin(repo, branch)) if tried else changes
        tried = True
        operations = [
            CommitOperationDelete(name) if content is None else CommitOperationAdd(name, content)
            for name, content in changes.items()
            if content is not None or name in present
        ]
        made = HfApi().create_commit(
            repo.id, operations, commit_message=message, repo_type=repo.kind, revision=branch
        )
        return Pinned(repo=repo, commit=made.oid)

    return patiently(repo, commit)


def _is_there(content: Path | bytes, remote: RepoFile | None) -> bool:
    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    return remote is not None and remote.size == size and _starts_with(content, remote)


def _starts_with(content: Path | bytes, remote: RepoFile) -> bool:
    """Whether the remote file is the same, or a copy that was cut short."""
    hasher = hashlib.sha256() if remote.lfs else hashlib.sha1(b"blob %d\0" % remote.size)
    with BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        for start in range(0, remote.size, _BLOCK):
            hasher.update(file.read(min(_BLOCK, remote.size - start)))
    return hasher.hexdigest() == (remote.lfs.sha256 if remote.lfs else remote.blob_id)


def _refuse_token(name: str, content: Path | bytes) -> None:
    if name.endswith(_OPAQUE):
        return
    text = content if isinstance(content, bytes) else content.read_bytes()
    if re.search(_TOKEN, text) or ((token := get_token()) and token.encode() in text):
        raise UserError(
            f"{name} would carry a Hub token, so it was not pushed. Take the token out of the study, "
            "and revoke it on the Hub."
        )
