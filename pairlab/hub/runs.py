"""A training run's checkpoints on their way between machines: a branch for each run, in a private repo."""

import re
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import HfApi

from pairlab.damage import reading
from pairlab.errors import UserError
from pairlab.hub.access import open_for_writing
from pairlab.hub.calls import patiently
from pairlab.hub.portable import MODEL_FILES, portable_files
from pairlab.hub.pulling import copy_to, listing, pin, references
from pairlab.hub.pushing import push
from pairlab.hub.settings import HubSettings, Pinned
from pairlab.training.manifest import MANIFEST_FILE, Manifest, saved_manifests

_MODEL = tuple(f"checkpoints/*/pretrained_model*/{pattern}" for pattern in MODEL_FILES)
_STATE = ("checkpoints/*/training_state/**/*",)
_CHECKPOINT = re.compile(r"checkpoints/\d+")


def check_run_access(hub: HubSettings) -> None:
    """The repo is private whatever the study says, as it holds work in progress."""
    open_for_writing(hub.runs, private=True)


def push_run(hub: HubSettings, run: str, output: Path, *, finished: bool) -> Pinned:
    """Push the whole checkpoints in `output`; the trainer may go on. A finished run needs no optimizer."""
    check_run_access(hub)
    api, repo, branch = HfApi(), hub.runs, _branch(run)
    patiently(repo, lambda: api.create_branch(repo.id, branch=branch, repo_type=repo.kind, exist_ok=True))
    before = pin(repo, branch)
    with TemporaryDirectory(prefix=".pushing-", dir=output) as held:
        _hold(output, Path(held))
        files = portable_files(Path(held), _MODEL if finished else _MODEL + _STATE)
        if not files:
            raise UserError(f"{output} holds no checkpoint to push. Train the run first.")
        in_order = dict(sorted(files.items(), key=lambda file: file[0].endswith(MANIFEST_FILE)))
        after = push(
            repo, in_order, message=f"Hold {len(saved_manifests(Path(held)))} checkpoints", branch=branch
        )
    if after != before:  # or the Hub would store each superseded checkpoint for ever
        patiently(repo, lambda: api.super_squash_history(repo.id, branch=branch, repo_type=repo.kind))
    return pin(repo, branch)


def pushed_run(hub: HubSettings, run: str) -> Pinned | None:
    """Where an earlier attempt left off, if one pushed anything."""
    check_run_access(hub)
    return references(hub.runs).get(_branch(run))


def has_step(hub: HubSettings, run: str, step: int) -> bool:
    pushed = pushed_run(hub, run)
    manifests = [name for name in listing(pushed) if name.endswith(f"/{MANIFEST_FILE}")] if pushed else []
    return any(int(name.split("/")[1]) == step for name in manifests)


def fetch_run(pushed: Pinned, output: Path) -> list[Manifest]:
    """Bring the checkpoints that `output` lacks, each whole or not at all. Give all that it then holds."""
    names, arriving = listing(pushed), output / f".fetching-{pushed.commit}"
    whole = {name.rsplit("/", 2)[0] for name in names if name.endswith(f"/{MANIFEST_FILE}")}
    for folder in sorted(filter(_CHECKPOINT.fullmatch, whole)):
        if not (output / folder).exists():
            copy_to(pushed, [name for name in names if name.startswith(f"{folder}/")], arriving)
            _check_manifests(pushed, arriving, folder)
            (output / folder).parent.mkdir(exist_ok=True)
            (arriving / folder).rename(output / folder)
    shutil.rmtree(arriving, ignore_errors=True)
    return saved_manifests(output)


def _check_manifests(source: object, output: Path, checkpoint: str) -> None:
    for path in output.glob(f"{checkpoint}/*/{MANIFEST_FILE}"):
        with reading(source, (name := path.relative_to(output)).as_posix()):
            if Manifest.model_validate_json(path.read_bytes()).checkpoint != name.parent.as_posix():
                raise ValueError("it names another folder")


def _branch(run: str) -> str:
    return f"run-{run}"


def _hold(output: Path, held: Path) -> None:
    """Hard links, because the trainer deletes a checkpoint as soon as it has saved the next."""

    while True:
        present = _checkpoint_files(output)
        with suppress(FileNotFoundError):
            for path in present:
                link = held / path.relative_to(output)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.hardlink_to(path)
        if present == _checkpoint_files(output):
            return
        shutil.rmtree(held / "checkpoints", ignore_errors=True)


def _checkpoint_files(output: Path) -> set[Path]:
    return {path for path in output.glob("checkpoints/[0-9]*/**/*") if path.is_file()}
