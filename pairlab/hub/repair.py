"""Damaged files, fetched again from the study's own repos."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pairlab.config.hub import Pinned
from pairlab.files import replace_durably
from pairlab.hub.access import hub_of
from pairlab.hub.checkpoints import naming_dataset
from pairlab.hub.datasets import whole_branch
from pairlab.hub_client.pulling import copy_to, listing, pin, references
from pairlab.sources import MANIFEST_FILE, TRAINING_FILE
from pairlab.store.folder import Study
from pairlab.store.set_aside import new_place
from pairlab.store.stored_files import DATASET, TAUGHT, difference
from pairlab.training.run import TRAINED_DATASET


def repair(study: Study, damaged: Iterable[Path]) -> list[Path]:
    """Give the files that are whole again. Only a copy with the ledger's digest is taken."""
    repaired, copies = [], _Copies(study)
    for row in (row for path in damaged for row in study.files.rows(path)):
        path = study.folder / row.path
        with TemporaryDirectory(prefix=".repairing-", dir=study.folder) as folder:
            found = (copy for copy in copies.of(row.path, Path(folder)) if not difference(row, copy))
            if copy := next(found, None):
                if path.exists():  # it may be a sound file in the wrong place
                    shutil.move(path, new_place(study, row.path))
                path.parent.mkdir(parents=True, exist_ok=True)
                replace_durably(shutil.copyfile(copy, path.with_name(f".{path.name}.partial")), path)
                repaired.append(path)
    return repaired


class _Copies:
    def __init__(self, study: Study) -> None:
        self._hub, self._study = hub_of(study), study
        self._commits: dict[str, list[tuple[Pinned, set[str]]]] = {}

    def of(self, name: str, scratch: Path) -> Iterator[Path]:
        if name.startswith(TAUGHT):  # never published
            return
        prefix, checkpoint = f"{DATASET}/" if name.startswith(DATASET) else "", None
        if name.startswith("runs/"):
            row = next(
                one for one in self._study.ledger.checkpoints.all() if name.startswith(f"{one.folder}/")
            )
            prefix, checkpoint = f"{row.folder}/", json.loads(row.manifest)["id"]
            if name == prefix + MANIFEST_FILE:  # the Hub's names another folder, but the ledger holds ours
                (scratch / MANIFEST_FILE).write_text(row.manifest, encoding="utf-8")
                yield scratch / MANIFEST_FILE
        if prefix not in self._commits:
            self._commits[prefix] = [(at, set(listing(at))) for at in self._places(prefix, checkpoint)]
        for at, names in self._commits[prefix]:
            if (remote := name.removeprefix(prefix)) in names:
                copy_to(at, [remote], scratch / at.commit)
                yield (copy := scratch / at.commit / remote)
                if remote == TRAINING_FILE:
                    with suppress(ValueError, LookupError, TypeError):
                        copy.write_bytes(naming_dataset(TRAINED_DATASET, None, copy))
                    yield copy

    def _places(self, prefix: str, checkpoint: str | None) -> Iterator[Pinned]:
        if not checkpoint:
            dataset = self._hub.dataset
            yield pin(dataset, whole_branch(dataset)) if prefix else pin(self._hub.study)
            return
        trained_here = (name for name, one in self._study.settings.policies.items() if not one.checkpoint)
        for repo in map(self._hub.policy, trained_here):
            yield from (at for tag, at in references(repo).items() if tag.endswith(f"-{checkpoint}"))
