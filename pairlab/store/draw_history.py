"""The conditions that a design, or the reserve, has had after each edit of its study."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from pydantic import TypeAdapter

from pairlab.design.matrix import Condition, Matrix
from pairlab.design.settings import DesignSettings
from pairlab.naming import digest
from pairlab.store.ledger import Ledger


@dataclass(frozen=True)
class Version:
    inputs: str
    """A digest of all that chose the conditions."""
    pairs: tuple[Condition, ...]


_VERSION = TypeAdapter(Version)


class History:
    """Kept among the ledger's draws, one row a version."""

    def __init__(self, ledger: Ledger | None, *name: object) -> None:
        self._ledger, self._name = ledger, name

    def versions(self) -> list[Version]:
        """The earliest first."""
        versions = []
        for number in count():
            if not (kept := self._ledger and self._ledger.draws.get(self._key(number))):
                break
            versions.append(_VERSION.validate_json(kept))
        return versions

    def rows_for(self, version: Version) -> dict[str, str]:
        """What the ledger lacks for this to be the latest version."""
        versions = self.versions()
        if versions[-1:] == [version]:
            return {}
        return {self._key(len(versions)): _VERSION.dump_json(version).decode()}

    def _key(self, number: int) -> str:
        return digest("history", self._name, number)


def likely_predecessors(
    matrix: Matrix, settings: DesignSettings, recorded: set[Condition]
) -> Iterator[tuple[Matrix, DesignSettings]]:
    """What a design may have been drawn from before the usual edits, since format 1 kept no history."""
    unblocked = replace(matrix, forbidden=matrix.forbidden - recorded, reserved=matrix.reserved - recorded)
    shown = {level for pair in recorded for level in pair}
    targets, goals = (
        role and replace(role, held_out=tuple(set(role.levels) - shown)).without_held_out()
        for role in (matrix.targets, matrix.goals)
    )
    for before in (matrix, unblocked, replace(unblocked, targets=targets, goals=goals)):
        for pairs in (settings.pairs, len(recorded), None):
            yield before, settings.model_copy(update={"pairs": pairs})
