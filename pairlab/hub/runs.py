"""A training run's checkpoints on their way between machines: a branch for each run, in a private repo."""

import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import HfApi

from pairlab.config.hub import HubSettings, Pinned
from pairlab.damage import with_fix
from pairlab.errors import UserError
from pairlab.hub.access import open_for_writing
from pairlab.hub.portable import portable_files
from pairlab.hub_client.calls import patiently
from pairlab.hub_client.pulling import copy_to, listing, pin, references
from pairlab.hub_client.pushing import push
from pairlab.policies.manifest import Manifest, saved_manifests
from pairlab.sources import MANIFEST_FILE, MODEL_FILES
from pairlab.store.soundness import verify_file
from pairlab.training.run import verify_saved

_MODEL = tuple(f"pretrained_model*/{pattern}" for pattern in MODEL_FILES)
_STATE, _OPTIMIZER = "training_state/**/*", "training_state/optimizer_state.safetensors"
_MANIFEST = re.compile(rf"checkpoints/(\d{{6,}})/\w+/{MANIFEST_FILE}")


def check_run_access(hub: HubSettings) -> None:
    """The repo is private whatever the study says, as it holds work in progress."""
    open_for_writing(hub.runs, private=True)


def push_run(
    hub: HubSettings, run: str, output: Path, kept_steps: Sequence[int], *, finished: bool
) -> Pinned:
    """Push the whole checkpoints in `output`; the trainer may go on. A finished run needs no optimizer.

    The branch's history is squashed, so nothing leaves it but what a sound, newer checkpoint supersedes.
    """
    check_run_access(hub)
    api, repo, branch = HfApi(), hub.runs, _branch(run)
    patiently(repo, lambda: api.create_branch(repo.id, branch=branch, repo_type=repo.kind, exist_ok=True))
    before = pin(repo, branch)
    with TemporaryDirectory(prefix=".pushing-", dir=output) as name:
        _hold(output, held := Path(name))
        if not (steps := _steps(path.relative_to(held).as_posix() for path in _checkpoint_files(held))):
            raise UserError(f"{output} holds no checkpoint to push. Train the run first.")
        if (ahead := max(_steps(listing(before)), default=0)) > (newest := max(steps)):
            raise UserError(f"Another worker has taken this run to step {ahead}, so {newest} stays here.")
        folders = [_folder(step) for step in sorted(steps & {newest, *kept_steps})]
        with with_fix(f"Delete that checkpoint from {output}, and run the command again."):
            for folder in folders:
                verify_saved(held, folder)
            if not (finished or newest == kept_steps[-1]):
                verify_file(held, f"{_folder(newest)}/{_OPTIMIZER}")
        parts = _MODEL if finished else (*_MODEL, _STATE)
        files = portable_files(held, tuple(f"{folder}/{part}" for folder in folders for part in parts))
        in_order = dict(sorted(files.items(), key=lambda file: file[0].endswith(MANIFEST_FILE)))
        lasting = [f"{_folder(step)}/pretrained_model" for step in (newest, *kept_steps)]
        lasting += [] if finished else [f"{_folder(newest)}/"]
        after = push(
            repo,
            in_order,
            message=f"Hold {len(folders)} checkpoints",
            owns=lambda name: not name.startswith(tuple(lasting)),
            branch=branch,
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
    return pushed is not None and step in _steps(listing(pushed))


def fetch_run(pushed: Pinned, output: Path) -> list[Manifest]:
    """Bring the checkpoints that `output` lacks, each whole or not at all. Give all that it then holds."""
    names, arriving = listing(pushed), output / f".fetching-{pushed.commit}"
    for folder in map(_folder, sorted(_steps(names))):
        if not (output / folder).exists():
            copy_to(pushed, [name for name in names if name.startswith(f"{folder}/")], arriving)
            with with_fix(f"Delete the branch {_branch(output.name)} of {pushed.repo}, and train again."):
                verify_saved(arriving, folder)
            (output / folder).parent.mkdir(exist_ok=True)
            (arriving / folder).rename(output / folder)
    shutil.rmtree(arriving, ignore_errors=True)
    return saved_manifests(output)


def _steps(names: Iterable[str]) -> set[int]:
    """Of the checkpoints whose manifest is among these files."""
    return {int(found[1]) for found in map(_MANIFEST.fullmatch, names) if found}


def _folder(step: int) -> str:
    return f"checkpoints/{step:06}"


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
