"""Changes typed into study.toml that cost work, and the commands that would keep it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from pairlab.config.study import StudySettings
from pairlab.damage import DamageError
from pairlab.dataset.demonstrations import edit_command
from pairlab.design.matrix import Factor
from pairlab.design.placement import rounded
from pairlab.errors import UserError
from pairlab.store.folder import Study
from pairlab.store.tables.edits import Move, Rename, Reword
from pairlab.study.costs import Cost, pending_cost


@dataclass(frozen=True)
class Notice:
    cost: Cost
    commands: list[str]
    """They keep the work, if the changes only correct a name, a position or the task."""
    accept: str
    """The command that says that they are meant."""

    def __str__(self) -> str:
        cost = f"What was changed or rejected since the last work costs {self.cost}."
        if not self.commands:
            return f"{cost} Nothing is deleted: take the change back, and it all counts again."
        return (
            f"{cost}\n{_advice(self.commands)}\n"
            f"If the table or the task has really changed, go on without that work:\n  {self.accept}"
        )

    def as_json(self) -> dict[str, Any]:
        return asdict(self.cost) | {"keep_with": self.commands}


def notice(study: Study) -> Notice | None:
    """None where no work is at stake."""
    basis = study.ledger.edits.basis()
    corrections = list(_corrections(basis.settings, study.settings)) if basis else []
    commands = [_command(study, correction) for correction in corrections]
    try:
        cost = pending_cost(study)
    except UserError as mistake:  # such as a design that still has the old name
        untold = [command for command in commands if command not in str(mistake)]
        if isinstance(mistake, DamageError) or not untold:
            raise
        raise UserError(f"{mistake}\n{_advice(untold)}") from None
    return Notice(cost, commands, edit_command(study, "accept")) if cost else None


def refuse_unexplained_corrections(study: Study) -> Notice | None:
    """Only the owner knows whether a level has moved or its position was wrong. Give any other notice."""
    if (found := notice(study)) and found.commands:
        raise UserError(str(found))
    return found


def _advice(commands: list[str]) -> str:
    return "\n  ".join(["If study.toml was only corrected, this keeps the work:", *commands])


def _corrections(before: StudySettings, after: StudySettings) -> Iterator[Rename | Move | Reword]:
    factors = before.matrix.factors
    for key, new in after.matrix.factors.items():
        if old := factors.get(key):
            renamed = _renamed(old, new)
            yield from (Rename(key, was, now) for now, was in renamed.items())
            for level, now in new.positions.items():
                was = old.positions.get(renamed.get(level, level))
                if was and rounded(was) != rounded(now):
                    yield Move(key, level, was, now)
    if before.task != after.task:
        yield Reword(before.task, after.task)


def _renamed(old: Factor, new: Factor) -> dict[str, str]:
    """Each new level that has the position of one that is gone, or else its place in the list."""
    gone, renamed = [level for level in old.levels if level not in new.levels], {}
    added = [level for level in new.levels if level not in old.levels]
    for level in added:
        alike = [one for one in gone if new.positions and old.positions.get(one) == new.positions[level]]
        if alike:
            renamed[level] = gone.pop(gone.index(alike[0]))
    added = [level for level in added if level not in renamed]
    return renamed | (dict(zip(added, gone, strict=True)) if len(added) == len(gone) else {})


def _command(study: Study, correction: Rename | Move | Reword) -> str:
    match correction:
        case Rename():
            return edit_command(study, "rename", correction.old, correction.new, factor=correction.factor)
        case Move():
            return edit_command(study, "move", correction.level, *correction.new, factor=correction.factor)
    return edit_command(study, "task", correction.new)
