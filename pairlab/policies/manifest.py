"""What is known about a checkpoint, read from the run that made it."""

import json
from pathlib import Path

from pydantic import BaseModel, ConfigDict, FiniteFloat

from pairlab.design.training_set import TrainingSet
from pairlab.policies.checks import base_folder, fetch_companions, read_config, require_extra
from pairlab.sources import MANIFEST_FILE, located, remembered_weights_digest


class Start(BaseModel):
    """The state in which episodes begin, and between which values it usually lies."""

    median: list[FiniteFloat]
    low: list[FiniteFloat]
    high: list[FiniteFloat]


class Manifest(BaseModel):
    """None stands where a checkpoint trained elsewhere does not say."""

    model_config = ConfigDict(frozen=True)

    checkpoint: str
    """The folder that `from_pretrained` takes, relative to the run's output; or the user's own reference."""
    id: str
    """A digest of the weights, statistics and configuration."""
    policy_type: str
    step: int | None = None
    batch_size: int | None = None
    samples_seen: int | None = None
    seconds: float | None = None
    """Spent up to this step, over all attempts, without what a kill threw away."""
    device: str | None = None
    precision: str | None = None
    versions: dict[str, str] = {}
    episodes: int | None = None
    trained_on: TrainingSet | None = None
    fps: float | None = None
    """Of the episodes, and so the rate at which its actions must be played."""
    start: Start | None = None
    dataset_revision: str | None = None
    base_weights: str | None = None
    losses: list[tuple[int, float]] = []
    """The mean loss since the point before, by step."""

    @property
    def by_pairlab(self) -> bool:
        """Whether pairlab trained it. One that it only published has a manifest too."""
        return self.samples_seen is not None


def saved_manifests(output: Path) -> list[Manifest]:
    """Of a run's whole checkpoints, in order of their steps."""
    paths = output.glob(f"checkpoints/[0-9]*/*/{MANIFEST_FILE}")
    return sorted(
        (Manifest.model_validate_json(path.read_bytes()) for path in paths), key=lambda m: m.step or 0
    )


def existing_checkpoint(reference: str, relative_to: Path) -> tuple[Path, Manifest]:
    """A checkpoint trained elsewhere: a Hub repo, a `pretrained_model` folder, or a folder above one."""
    place = located(reference, relative_to)
    below = [Path(place, inner, "pretrained_model") for inner in ("", "last", "checkpoints/last")]
    folder = base_folder(next((str(path.absolute()) for path in below if path.is_dir()), place))
    policy_type = read_config(folder)["type"]
    require_extra(policy_type)
    fetch_companions(folder)
    found = {"checkpoint": reference, "id": remembered_weights_digest(folder), "policy_type": policy_type}
    return folder, Manifest.model_validate(_recorded_facts(folder) | found)


def training_dataset(folder: Path) -> tuple[Path, list[int] | None] | None:
    """The folder and the episodes that stock LeRobot trained a checkpoint on, if they are on this machine."""
    from huggingface_hub import try_to_load_from_cache
    from lerobot.utils.constants import HF_LEROBOT_HOME, HF_LEROBOT_HUB_CACHE

    if not (folder / "train_config.json").exists():
        return None
    dataset = read_config(folder, "train_config.json", needs="dataset")["dataset"]
    repo, info = dataset.get("repo_id") or "", "meta/info.json"
    revision = dataset.get("revision") or "v3.0"  # the tag that LeRobot reads
    downloaded = try_to_load_from_cache(repo, info, HF_LEROBOT_HUB_CACHE, revision, repo_type="dataset")
    roots = [dataset.get("root"), HF_LEROBOT_HOME / repo]
    roots += [Path(downloaded).parents[1]] if isinstance(downloaded, str) else []
    found = (Path(root) for root in roots if root and Path(root, info).is_file())
    return next(((root, dataset.get("episodes")) for root in found), None)


def _recorded_facts(folder: Path) -> dict[str, object]:
    if (folder / MANIFEST_FILE).exists():
        return read_config(folder, MANIFEST_FILE, needs="id")
    if not (folder / "train_config.json").exists():
        return {}
    config = read_config(folder, "train_config.json", needs="dataset")
    # The configuration's own `steps` is what was planned, not what this checkpoint reached.
    listed = set(config["dataset"].get("episodes") or ()) - set(
        config["dataset"].get("exclude_episodes") or ()
    )
    state = folder.parent / "training_state" / "training_step.json"
    info = Path(config["dataset"].get("root") or folder, "meta", "info.json")
    return {
        "fps": json.loads(info.read_bytes()).get("fps") if info.exists() else None,
        "step": json.loads(state.read_bytes())["step"] if state.exists() else None,
        "batch_size": config.get("batch_size"),
        "episodes": len(listed) or None,
        "dataset_revision": config["dataset"].get("revision"),
    }
