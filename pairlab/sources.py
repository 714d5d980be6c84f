"""Where weights come from: a folder, or a Hub repo written `owner/name` or `owner/name@revision`."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pairlab.errors import UserError
from pairlab.naming import digest

HUB_REFERENCE = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>\S+))?", re.ASCII)
WEIGHTS = "model*.safetensors"
CHECKPOINT_FILES = ("config.json", "model*.safetensors*", "*processor*", "tokenizer/*", "*_manifest.json")
TRAINING_FILE = "train_config.json"
MANIFEST_FILE = "pairlab_manifest.json"
MODEL_FILES = (*CHECKPOINT_FILES, TRAINING_FILE)
PROCESSORS = ("policy_preprocessor.json", "policy_postprocessor.json")
LFS_POINTER = b"version https://git-lfs"
TEXT_FILES = ("*config.json", "tokenizer*", "*token*.json", "vocab.json", "merges.txt", "chat_template.*")


def located(reference: str, relative_to: Path) -> str:
    """An absolute path, unless `reference` is no folder here and has the form of a Hub repo."""
    folder = relative_to / Path(reference).expanduser()
    return reference if HUB_REFERENCE.fullmatch(reference) and not folder.is_dir() else str(folder.absolute())


def fetch(reference: str, files: Sequence[str], needs: str) -> Path:
    """The folder that holds `needs`. The Hub is asked for `files` only if this machine has no copy."""
    if hub := HUB_REFERENCE.fullmatch(reference):
        folder = _snapshot(hub["repo"], hub["revision"], files, needs)
    elif not (folder := Path(reference)).is_dir():
        raise UserError(f"There is no folder {reference}. Name a folder, or a Hub repo as owner/name.")
    if not any(folder.glob(needs)):
        raise UserError(f"{reference} holds no {needs}. Name the folder or Hub repo that does.")
    if needs.endswith(".safetensors"):
        _refuse_pointers(folder)
    return folder


def _refuse_pointers(folder: Path) -> None:
    for path in folder.glob("*.safetensors"):
        with path.open("rb") as file:
            if file.read(len(LFS_POINTER)) == LFS_POINTER:
                raise UserError(
                    f"{path} is a Git LFS pointer, and not the file itself. Run `git lfs pull` in {folder}."
                )


def _snapshot(repo: str, revision: str | None, files: Sequence[str], needs: str) -> Path:
    from huggingface_hub import errors, snapshot_download
    from huggingface_hub.utils import httpx

    def download(local_files_only: bool) -> Path:
        # Useful where a repo has it, but a copy without it is whole.
        patterns = list(files) if local_files_only else [*files, TRAINING_FILE]
        return Path(
            snapshot_download(
                repo, revision=revision, allow_patterns=patterns, local_files_only=local_files_only
            )
        )

    with suppress(FileNotFoundError):
        if any((folder := download(local_files_only=True)).glob(needs)):
            return folder
    try:
        return download(local_files_only=False)
    except errors.GatedRepoError:
        raise UserError(
            f"{repo} is gated. Accept its terms at https://huggingface.co/{repo}, then run `hf auth login`."
        ) from None
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
        raise UserError(
            f"There is no folder {repo}, and the Hub has no such repo or revision. "
            "Check the name; for a private repo, run `hf auth login`."
        ) from None
    except (OSError, httpx.HTTPError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise UserError(
            f"{repo} could not be downloaded ({cause}). Check the network and the free disk space."
        ) from None


@contextmanager
def offline(applies: bool = True) -> Iterator[None]:
    """Keep LeRobot and transformers from asking the Hub about files that were fetched beforehand."""
    from huggingface_hub import constants

    before = constants.HF_HUB_OFFLINE
    constants.HF_HUB_OFFLINE = before or applies
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = before


def identity(reference: str) -> str:
    """What a reference stands for, wherever it lies."""
    if HUB_REFERENCE.fullmatch(reference):
        return reference
    return remembered_weights_digest(fetch(reference, (), WEIGHTS))


def cached_weights_digest(reference: str) -> str | None:
    """Of the copy of a Hub repo that this machine would use, if it has one."""
    from huggingface_hub import try_to_load_from_cache

    if hub := HUB_REFERENCE.fullmatch(reference):
        for name in ("model.safetensors", "model.safetensors.index.json"):
            if isinstance(path := try_to_load_from_cache(hub["repo"], name, revision=hub["revision"]), str):
                return remembered_weights_digest(Path(path).parent)
    return None


def described(reference: str) -> str:
    """For a manifest: the Hub repo with its commit, or the folder's name with its digest, never its path."""
    folder = fetch(reference, [WEIGHTS], WEIGHTS)
    if hub := HUB_REFERENCE.fullmatch(reference):
        return f"{hub['repo']}@{folder.name}"
    return f"{folder.name} ({remembered_weights_digest(folder)})"


def weights_digest(folder: Path) -> str:
    """Of all that decides a checkpoint's actions: its weights, statistics and configuration."""
    hashes = []
    for path in _deciding_files(folder):
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(hashes)


def remembered_weights_digest(folder: Path) -> str:
    """Reads the gigabytes again only after a file has changed."""
    from huggingface_hub import cached_assets_path

    stamps = [(str(path), path.stat().st_size, path.stat().st_ctime_ns) for path in _deciding_files(folder)]
    memo = cached_assets_path("pairlab", "digests") / digest(stamps)
    if not memo.exists() or not memo.stat().st_size:
        memo.write_text(weights_digest(folder))
    return memo.read_text()


def _deciding_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.safetensors"), *folder.glob("config.json")])
