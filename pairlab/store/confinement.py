"""Keeps a study folder that came from somebody else from leading pairlab to files outside it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pairlab.errors import UserError
from pairlab.files import stays_inside
from pairlab.store.ledger import Ledger

FOLDERS = ("dataset", "rollouts", "runs", "cache", "report", "table")
"""Each may itself be a link, as to a larger disk."""
OTHER_ENTRIES = ("ledger.sqlite*", ".dataset-*", ".*.partial", ".table", ".server", ".*lock")


def check_confined(folder: Path, ledger: Ledger) -> None:
    """Look only where pairlab writes and publishes. The user's own files are theirs to link."""
    for pattern in OTHER_ENTRIES:
        for entry in folder.glob(pattern):
            _check_links([entry] if entry.is_symlink() else _links(entry), folder)
    for name in FOLDERS:
        _check_links(_links(folder / name), (folder / name).resolve())
    for place in ledger.checkpoints.folders():
        if not (place.startswith("runs/") and stays_inside(place)):
            raise UserError(
                f"{ledger.path} names a checkpoint in {place!r:.200}, outside runs/. pairlab did not write "
                "that: restore the ledger from a backup."
            )


def _check_links(links: Iterable[Path], bounds: Path) -> None:
    for link in links:
        if not Path(os.path.realpath(link)).is_relative_to(bounds):
            raise UserError(
                f"{link} is a link to {link.readlink()}, and pairlab neither writes nor publishes outside "
                f"{bounds}. Remove the link, or put a copy in its place."
            )


def _links(folder: Path | str) -> Iterator[Path]:
    # Not rglob, which would ask the disk about each of 100,000 files.
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                yield Path(entry)
            elif entry.is_dir():
                yield from _links(entry.path)
