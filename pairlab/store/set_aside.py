"""Starting a part of a study afresh, with its files and its rows kept."""

import shutil
from datetime import datetime
from pathlib import Path

from pairlab.errors import UserError
from pairlab.store.folder import Study
from pairlab.store.stored_files import DATASET, LAST_FRAMES, ROLLOUTS, TAUGHT

FOLDER = "set-aside"


def set_aside(study: Study, part: str) -> Path | None:
    """Give the place where its files now lie, if there were any. Call it while holding the study."""
    ledger, name = study.ledger, Path(part).as_posix()
    runs = {f"runs/{row.run}" for row in ledger.checkpoints.all()}
    singles = {row.path for one in (TAUGHT, LAST_FRAMES) for row in ledger.files.within(one)}
    singles |= {
        study.files.name(path) for one in (TAUGHT, LAST_FRAMES) for path in (study.folder / one).glob("*")
    }
    if name not in {DATASET, ROLLOUTS, *runs, *singles}:
        raise UserError(
            f"{part!r} is no part of this study. Name {DATASET}, {ROLLOUTS}, a finished run as runs/ID, or "
            f"a file in {TAUGHT}/ or {LAST_FRAMES}/."
        )
    if study.table_is_held():
        raise UserError(
            "A sitting is under way on this study. End its command with Ctrl-C, and close its page."
        )
    old, new, kept_in = study.folder / name, None, ""
    if old.exists(follow_symlinks=False):  # first: a kill then leaves damage with the same fix
        shutil.move(old, new := new_place(study, name))
        kept_in = study.files.name(new)
    with ledger.transaction():
        ledger.files.forget(name)
        if name in runs:
            ledger.set_aside.run(old.name, kept_in)
        for store in (study.dataset, study.rollout_dataset):
            if store.root == old:
                store.set_rows_aside(kept_in)
    return new


def new_place(study: Study, name: str) -> Path:
    path = study.folder / FOLDER / f"{datetime.now().astimezone():%Y-%m-%d-%H%M%S-%f}" / name
    path.parent.mkdir(parents=True)
    return path
