"""What an id leaves out but a result depends on: a named checkpoint's processors, and a Hub base's weights.

The ledger keeps the version with which work was first done. Only that one has the plain id.
"""

import json
from pathlib import Path

from pairlab.config.recipe import Recipe
from pairlab.damage import reading
from pairlab.naming import digest
from pairlab.policies.manifest import Manifest
from pairlab.sources import HUB_REFERENCE, PROCESSORS, cached_weights_digest
from pairlab.store.ledger import Ledger


def with_processors(ledger: Ledger, checkpoint: str, folder: Path) -> str:
    return _versioned(checkpoint, _kept(ledger, checkpoint), _processors(folder))


def keep_processors(ledger: Ledger, checkpoint: str, folder: Path) -> None:
    _keep(ledger, checkpoint, _processors(folder))


def with_base(ledger: Ledger, run: str, recipe: Recipe, finished: Manifest | None) -> str:
    """`finished` is from the run of that id. A base of which this machine has no copy counts as unchanged."""
    if not (finished and (base := _hub_base(recipe))):
        return run
    first = _kept(ledger, run) or cached_weights_digest(finished.base_weights or "")  # format 1 kept none
    return _versioned(run, first, cached_weights_digest(base))


def keep_base(ledger: Ledger, run: str, recipe: Recipe, manifest: Manifest) -> None:
    if _hub_base(recipe) and (weights := cached_weights_digest(manifest.base_weights or "")):
        _keep(ledger, run, weights)


def _hub_base(recipe: Recipe) -> str | None:
    base = (preset := recipe.resolved()).base or preset.backbone
    return base if base and HUB_REFERENCE.fullmatch(base) else None


def _processors(folder: Path) -> str:
    """Of their steps, but not of the device that they were saved on."""
    steps = []
    for name in filter(lambda name: (folder / name).exists(), PROCESSORS):
        with reading(folder, name):
            listed = json.loads((folder / name).read_bytes())["steps"]
            steps.append([step for step in listed if step.get("registry_name") != "device_processor"])
    return digest(steps)


def _versioned(name: str, first: str | None, present: str | None) -> str:
    return digest(name, present) if first and present and first != present else name


def _kept(ledger: Ledger, name: str) -> str | None:
    kept: str | None = json.loads(ledger.draws.get(f"first seen with {name}") or "null")
    return kept


def _keep(ledger: Ledger, name: str, version: str) -> None:
    ledger.draws.add({f"first seen with {name}": json.dumps(version)})
