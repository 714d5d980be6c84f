"""`pairlab edit`."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pairlab.errors import UserError
from pairlab.store.folder import working_on
from pairlab.study.costs import pending_cost
from pairlab.study.hand_edits import notice


def edit_study(
    folder: Path, action: str, values: Sequence[str], *, factor: str | None, dry_run: bool, yes: bool
) -> None:
    if action == "accept":
        if values or factor:
            raise UserError("`accept` takes nothing more: it stands for all that study.toml now says.")
        with working_on(folder) as study:
            print(f"Going on with study.toml as it is costs {pending_cost(study)}.")
        return None if dry_run else accept(folder)

    from pairlab.editing.apply import apply_edit, cost_of_edit, editing
    from pairlab.editing.requests import describe, parse_edit

    with editing(folder) as study:
        edit = parse_edit(study, action, values, factor)
        cost = cost_of_edit(study, edit)
        if dry_run:
            return print(f"This would cost {cost}. Nothing was changed.")
        if cost:
            confirm(f"This costs {cost}.", ask=not yes)
        apply_edit(study, edit)
        print(describe(edit) + ("" if cost else " All work is kept."))
        with suppress(UserError):  # another hand edit may still be waiting for its command
            if (found := notice(study)) and found.commands:
                print(found)
    return None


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
