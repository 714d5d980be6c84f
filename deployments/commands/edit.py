"""`pairlab edit`."""

import sys
from pathlib import Path

from pairlab.errors import UserError
from pairlab.store.folder import working_on


def accept(folder: Path) -> None:
    """Count the cost of later changes from the study as it now stands."""
    with working_on(folder) as study:
        study.ledger.edits.set_basis(study.settings)


def confirm(cost: str, *, ask: bool) -> None:
    """Without a terminal there is nobody to ask, and the command goes on."""
    print(cost, file=sys.stderr, flush=True)
    if ask and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().casefold() not in ("y", "yes"):
            raise UserError("Stopped, with nothing changed.")
