"""One training run, as its caller sees it. The work is done in a subprocess, by `trainer`."""

import json
import os
import re
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path
from weakref import WeakSet

from filelock import FileLock
from pydantic import BaseModel, Field, TypeAdapter

from pairlab.config.recipe import Recipe
from pairlab.damage import reading, with_fix
from pairlab.design.training_set import TrainingSet
from pairlab.errors import UserError
from pairlab.files import write_whole
from pairlab.policies.checks import IMAGES, check_recipe, read_config
from pairlab.policies.manifest import Manifest, saved_manifests
from pairlab.processes import child_module
from pairlab.sources import MANIFEST_FILE
from pairlab.store.soundness import verify_checkpoint, verify_file

TRAINED_DATASET = "pairlab/study"
"""The name under which LeRobot is given the study's dataset."""
LOG_FILE = "train.log"
DISK_FULL = "The disk is full. Free some space and run the command again: training resumes where it stopped."
REFUSED_OPTION = re.compile(
    rb"^(?:\S+ )?error: (.*)", re.MULTILINE | re.DOTALL
)  # its parser prints and exits

TRAINER_ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PYTHONUTF8": "1",
    # By default a waiting thread spins 30 times as long, which stalls training beside any busy program.
    "GOMP_SPINCOUNT": "10000",
    # By default glibc hands large tensors back to the system, and every step faults their pages in again.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**40),
}
_trainers: WeakSet[subprocess.Popen[bytes]] = WeakSet()


class RunSpec(BaseModel):
    recipe: Recipe
    dataset: Path
    dataset_revision: str
    episodes: list[int] = Field(min_length=1)
    trained_on: TrainingSet | None = None
    """For the manifests."""
    on_arm: list[str] = []
    """The cameras that ride on the arm."""
    seed: int
    output: Path
    cache: Path
    """Shared between runs. Deleting it loses only time."""
    cache_gb: float = Field(ge=0)
    threads: int | None = None
    """None leaves it to torch."""
    jobs: int = 1
    """How many runs train side by side."""

    def cameras(self) -> list[str]:
        if not (self.dataset / "meta" / "info.json").exists():
            raise UserError(f"There is no dataset in {self.dataset}. Record one first.")
        features = read_config(self.dataset / "meta", "info.json", needs="features")["features"]
        return [key.removeprefix(IMAGES) for key in features if key.startswith(IMAGES)]


class Progress(BaseModel):
    step: int
    steps: int
    loss: float


class Failure(BaseModel):
    message: str


def train_run(spec: RunSpec, on_progress: Callable[[Progress], None]) -> list[Manifest]:
    """Train, or resume, or find the run finished. Gives the checkpoints to evaluate, earliest first."""
    kept = spec.recipe.kept_steps()
    try:
        spec.output.mkdir(parents=True, exist_ok=True)
        with FileLock(spec.output / ".lock"):
            for folder in spec.output.glob("checkpoints/[0-9]*"):
                with with_fix(f"Delete {folder}, and run the command again."):
                    verify_saved(spec.output, folder.relative_to(spec.output).as_posix())
            if not any(manifest.step == kept[-1] for manifest in saved_manifests(spec.output)):
                check_recipe(spec.recipe, spec.cameras())
                _supervise(spec, on_progress)
    except OSError as error:
        if is_disk_full(error):
            raise UserError(DISK_FULL) from None
        raise
    return [manifest for manifest in saved_manifests(spec.output) if manifest.step in kept]


def verify_saved(output: Path, checkpoint: str) -> None:
    """One of a run's checkpoints that the ledger does not know yet, with its optimizer's state."""
    for path in sorted(output.glob(f"{checkpoint}/*/**/*")):
        verify_file(output, (name := path.relative_to(output)).as_posix())
        if path.name == MANIFEST_FILE:
            with reading(output, name.as_posix()):
                manifest = Manifest.model_validate_json(path.read_bytes())
                if manifest.checkpoint != name.parent.as_posix():
                    raise ValueError("it names another folder")
            verify_checkpoint(path.parent, saved_as=manifest.id)


def stop_trainers() -> None:
    """Those of other threads, which Ctrl-C does not reach. Each run resumes from its last checkpoint."""
    for trainer in _trainers.copy():
        trainer.terminate()


def is_disk_full(error: BaseException) -> bool:
    # By its words: safetensors, pyarrow and torch each wrap the system's error in a class of their own.
    return any(words in str(error) for words in ("No space left", "quota exceeded", "not enough space"))


def _supervise(spec: RunSpec, on_progress: Callable[[Progress], None]) -> None:
    spec_file, log_file = spec.output / "run.json", spec.output / LOG_FILE
    if spec_file.exists() and saved_manifests(spec.output):  # other threads would round differently
        spec = spec.model_copy(update={"threads": json.loads(spec_file.read_bytes()).get("threads")})
    write_whole(spec_file, spec.model_dump_json(indent=2))
    messages: TypeAdapter[Progress | Failure] = TypeAdapter(Progress | Failure)
    log_start = log_file.stat().st_size if log_file.exists() else 0
    environment = os.environ | TRAINER_ENVIRONMENT
    if spec.threads:
        environment["OMP_NUM_THREADS"] = str(spec.threads)
    with (
        log_file.open("ab") as log,
        child_module(
            "pairlab.training.trainer", str(spec_file), stdout=subprocess.PIPE, stderr=log, env=environment
        ) as trainer,
    ):
        _trainers.add(trainer)
        for message in map(messages.validate_json, trainer.stdout or ()):
            if isinstance(message, Failure):
                raise UserError(f"{message.message} (Log: {log_file})")
            on_progress(message)
        status = trainer.wait()
    if status < 0 and -status == signal.SIGKILL:
        raise UserError(
            "The trainer was killed, most likely because memory ran out. "
            f"Run the command again to resume; if it recurs, lower `batch_size`. (Log: {log_file})"
        )
    if status and (refusals := REFUSED_OPTION.findall(log_file.read_bytes()[log_start:])):
        reason = " ".join(refusals[-1].decode(errors="replace").split())[:300]
        raise UserError(f"LeRobot refused an option ({reason}). Correct this policy's `options`.")
    if status:
        raise UserError(f"The trainer ended with status {status}. The reason is at the end of {log_file}.")
