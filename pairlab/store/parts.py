"""The stored files beside the datasets: checkpoints, what was taught, and the trials' last frames."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pairlab.damage import DamageError, reading, with_fix
from pairlab.files import files_in
from pairlab.sources import MANIFEST_FILE, TRAINING_FILE, WEIGHTS
from pairlab.store.soundness import verify_checkpoint, verify_file
from pairlab.store.stored_files import LAST_FRAMES, TAUGHT, StoredFiles
from pairlab.store.tables.files import FileRow

_SINGLE_FILES = {TAUGHT: ("arm.json", "calibration.json", "reference-*.png"), LAST_FRAMES: ("[0-9]*.jpg",)}


def checkpoint_damage(files: StoredFiles, folder: Path, *, quick: bool = False) -> Iterator[DamageError]:
    if not files.is_unverified(folder):
        yield from files.damage(folder, quick=quick)
    elif not (quick and any(folder.glob(WEIGHTS))):
        manifest = files.ledger.checkpoints.manifest_in(files.name(folder))
        try:
            with with_fix(files.fix(files.name(folder))):
                verify_checkpoint(folder, saved_as=json.loads(manifest)["id"])
                with reading(folder, TRAINING_FILE):
                    if "dataset" not in json.loads((folder / TRAINING_FILE).read_bytes()):
                        raise ValueError("it names no dataset")
                with reading(folder, MANIFEST_FILE):
                    if json.loads((folder / MANIFEST_FILE).read_bytes())["id"] != json.loads(manifest)["id"]:
                        raise ValueError("it describes another checkpoint")
        except DamageError as damage:
            yield damage


def measure_checkpoint(files: StoredFiles, folder: Path) -> list[FileRow]:
    return [files.measure(path) for path in files_in(folder) if not path.name.startswith(".")]


def single_file_damage(files: StoredFiles, part: str) -> Iterator[DamageError]:
    """`part` is TAUGHT or LAST_FRAMES."""
    for damage in files.damage(files.folder / part):
        # Deleting a reference image is how a camera's new place is accepted.
        if not (damage.file and damage.file.suffix == ".png" and not damage.file.exists()):
            yield damage
    for path in _without_digest(files, part):
        try:
            with with_fix(files.fix(files.name(path))):
                verify_file(path.parent, path.name)
        except DamageError as damage:
            yield damage


def record_sound_parts(files: StoredFiles) -> None:
    """Give digests to those that came without. What is damaged gets none, and is refused where it is read."""
    for name in files.ledger.files.unverified():
        if name.startswith("runs/") and not any(checkpoint_damage(files, files.folder / name)):
            files.record(files.folder / name, measure_checkpoint(files, files.folder / name))
    sound = []
    for path in (path for part in _SINGLE_FILES for path in _without_digest(files, part)):
        with suppress(DamageError):
            verify_file(path.parent, path.name)
            sound.append(files.measure(path))
    if sound:
        files.ledger.files.put(sound)


def _without_digest(files: StoredFiles, part: str) -> list[Path]:
    present = [path for pattern in _SINGLE_FILES[part] for path in (files.folder / part).glob(pattern)]
    known = {row.path for row in files.rows(files.folder / part)} if present else ()
    return sorted(path for path in present if f"{part}/{path.name}" not in known)
