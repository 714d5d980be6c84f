"""How an edit changes study.toml together with the ledger.

The new text is written to a staging folder, which bears the edit's number. The ledger's transaction commits
it, and it then moves in. After a kill, it is moved in if the ledger has that edit, and thrown away if not.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path

from pairlab.config.parsing import STUDY_FILE
from pairlab.files import replace_durably, write_whole
from pairlab.store.ledger import Ledger

CORRECTIONS_FILE = "label-corrections.json"
_REPLACED, _STAGINGS = "replaced.toml", ".edit-[0-9]*"


def stage(folder: Path, ledger: Ledger, files: Mapping[str, bytes]) -> None:
    """For the ledger's next edit: STUDY_FILE, CORRECTIONS_FILE or both."""
    staging = folder / f".edit-{ledger.edits.count() + 1}"
    for name, content in {_REPLACED: (folder / STUDY_FILE).read_bytes(), **files}.items():
        write_whole(staging / name, content)


def settings_folder(folder: Path, ledger: Ledger) -> Path:
    """Where the study.toml lies that agrees with the ledger. One that was typed in since a kill stays."""
    for staging in _committed(folder, ledger):
        _, replaced, present = files = staging / STUDY_FILE, staging / _REPLACED, folder / STUDY_FILE
        if all(map(Path.is_file, files)) and replaced.read_bytes() == present.read_bytes():
            return staging
    return folder


def finish_edit(folder: Path, ledger: Ledger) -> None:
    """Call it while holding the study."""
    for staging in _committed(folder, ledger):
        if settings_folder(folder, ledger) == staging:
            shutil.copymode(folder / STUDY_FILE, staging / STUDY_FILE)
            replace_durably(staging / STUDY_FILE, folder / STUDY_FILE)
        if (staging / CORRECTIONS_FILE).exists():
            replace_durably(staging / CORRECTIONS_FILE, folder / CORRECTIONS_FILE)
    for staging in folder.glob(_STAGINGS):
        shutil.rmtree(staging)


def _committed(folder: Path, ledger: Ledger) -> list[Path]:
    stagings = list(folder.glob(_STAGINGS))
    if not stagings or ledger.format == 1:
        return []
    return [staging for staging in stagings if staging.name == f".edit-{ledger.edits.count()}"]
