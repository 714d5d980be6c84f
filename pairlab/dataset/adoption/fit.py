"""Whether a dataset shows what the study's rig will show its policies, and which of its features to take."""

from typing import Any

from pairlab.dataset.episode import POSITIONS, SEEN_POSITIONS, TAKEN_AT, with_positions_as
from pairlab.errors import UserError
from pairlab.joints import ACTION, JOINTS, STATE
from pairlab.policies.checks import IMAGES
from pairlab.store.datasets.metadata import Source
from pairlab.store.folder import Study

BOOKKEEPING = ("timestamp", "frame_index", "episode_index", "index", "task_index")


def features_to_take(source: Source, study: Study) -> dict[str, dict[str, Any]]:
    """The source's own, less what the rig could not give a policy."""
    _check_joints(source)
    _check_cameras(source, study)
    rig, ours = study.settings.rig, study.dataset.info().get("features")
    keys = [ACTION, STATE, *(IMAGES + camera for camera in rig.cameras)]
    theirs, ours = with_positions_as(POSITIONS, source.features), with_positions_as(POSITIONS, ours or {})
    if POSITIONS in (ours or theirs) and rig.simulated:
        if ours and theirs.get(POSITIONS, {}).get("shape") != ours[POSITIONS]["shape"]:
            raise UserError(
                f"The study's episodes hold true positions, and those of {source.name} do not. "
                "Adopt them into a new study."
            )
        keys.append(POSITIONS if POSITIONS in source.features else SEEN_POSITIONS)
    if TAKEN_AT in source.features:
        keys.append(TAKEN_AT)
    return {key: source.features[key] for key in keys}


def left_out(source: Source, taken: dict[str, dict[str, Any]]) -> list[str]:
    kept = {*taken, *BOOKKEEPING}
    return [key for key in source.features if key not in kept and not key.startswith("placement.")]


def _check_joints(source: Source) -> None:
    for key in (ACTION, STATE):
        feature = source.features.get(key, {})
        names = feature.get("names") or JOINTS
        names = next(iter(names.values())) if isinstance(names, dict) else names
        if feature.get("shape") != [len(JOINTS)] or [str(n).removesuffix(".pos") for n in names] != [*JOINTS]:
            found = f"has {feature.get('names') or feature['shape']!s:.150}" if feature else "is missing"
            raise UserError(
                f"The {key} of {source.name} {found}, not the six joints {', '.join(JOINTS)}. Adopt a "
                "dataset of one SO-101 or SO-100, recorded with LeRobot's present calibration."
            )


def _check_cameras(source: Source, study: Study) -> None:
    rig = study.settings.rig
    cameras = {
        key.removeprefix(IMAGES): each for key, each in source.features.items() if key.startswith(IMAGES)
    }
    if any(cameras[name]["dtype"] == "image" for name in cameras.keys() & rig.cameras):
        raise UserError(
            f"{source.name} stores images, not videos. Convert it with `lerobot-edit-dataset "
            "--operation.type=convert_image_to_video --new_root=COPY`, and adopt COPY."
        )
    if not cameras:
        raise UserError(f"{source.name} has no camera, named {IMAGES}NAME. Adopt a dataset with images.")
    sizes = {name: _size(feature) for name, feature in cameras.items()}
    if source.fps != rig.fps or not rig.image_sizes.items() <= sizes.items():
        fix = "Adopt it into a new study with" if study.dataset.episode_count() else "In study.toml, give"
        raise UserError(
            f"{source.name} has {_described(source.fps, sizes)}, but the study has "
            f"{_described(rig.fps, rig.image_sizes)}. {fix} [rig] the dataset's fps, and only cameras "
            "that it has, under their names and sizes."
        )


def _size(feature: dict[str, Any]) -> tuple[int, ...]:
    shape = feature["shape"]
    return tuple(shape[1:] if shape[0] == 3 else shape[:2])


def _described(fps: float, sizes: dict[str, Any]) -> str:
    cameras = ", ".join(f"{name} (height {size[0]}, width {size[-1]})" for name, size in sizes.items())
    return f"fps = {fps:g} and the cameras {cameras}"
