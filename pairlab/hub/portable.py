"""What is true of a checkpoint or of the settings on any machine: no path, port or serial number."""

import json
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from pairlab.config.hub import HubSettings
from pairlab.config.study import StudySettings
from pairlab.sources import HUB_REFERENCE, located

_MAY_BE_UNSET = {"root", "output_dir", "pretrained_path", "checkpoint_path", "config_path"}
_SHARED_TABLES = (
    "targets",
    "goals",
    "factors",
    "pairs",
    "designs",
    "recording",
    "policies",
    "training",
    "plan",
)
_SHARED: dict[str, Any] = dict.fromkeys(("title", "task", *_SHARED_TABLES), True) | {
    "rig": {
        "kind": True,
        "fps": True,
        "decoys": True,
        "cameras": {"__all__": {"height", "width", "on_arm", "moved_by"}},
    },
    "training": {"seeds", "cache_gb"},  # workers need a [hub], and that is not shared
}


def portable_files(folder: Path, patterns: tuple[str, ...]) -> dict[str, Path | bytes]:
    """The files that match, by relative path. A configuration that names a local path is rewritten."""
    paths = sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})
    return {
        path.relative_to(folder).as_posix(): _portable_json(path) if path.suffix == ".json" else path
        for path in paths
        if not path.name.startswith(".")
    }


def shared_settings(settings: StudySettings) -> dict[str, Any]:
    """With each default written out, so that a later pairlab reads the same study."""
    return settings.model_dump(mode="json", include=_SHARED, exclude_none=True)


def portable_settings(settings: StudySettings, hub: HubSettings, folder: Path) -> dict[str, Any]:
    table = shared_settings(settings)
    for recipe in table["policies"].values():
        recipe["options"] = _without_paths(recipe["options"], may_be_unset=set())
        for key in recipe.keys() & {"base", "backbone", "checkpoint"}:
            if not is_on_hub(recipe[key], folder):
                # In the owner's own namespace, where no stranger can put weights under that name.
                recipe[key] = f"{hub.repo}-unpublished-{key}"
    return table


def is_on_hub(reference: str, folder: Path) -> bool:
    return bool(HUB_REFERENCE.fullmatch(located(reference, folder)))


def _portable_json(path: Path) -> Path | bytes:
    if not path.name.endswith(("config.json", "processor.json")):  # a vocabulary's "/usr" is no path
        return path
    original = json.loads(path.read_bytes())
    cleaned = _without_paths(original, _MAY_BE_UNSET)
    return path if cleaned == original else json.dumps(cleaned, indent=4).encode()


def _without_paths(value: Any, may_be_unset: set[str]) -> Any:
    if isinstance(value, dict):
        return {
            key: None if key in may_be_unset and _is_path(inner) else _without_paths(inner, may_be_unset)
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return [_without_paths(inner, may_be_unset) for inner in value]
    return PureWindowsPath(value).name if _is_path(value) else value


def _is_path(value: object) -> bool:
    if not isinstance(value, str) or len(value) < 2:
        return False
    return PurePosixPath(value.removeprefix("~")).is_absolute() or PureWindowsPath(value).is_absolute()
