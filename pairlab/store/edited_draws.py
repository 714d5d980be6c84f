"""The draws of a study whose levels were renamed or moved."""

from functools import cached_property
from typing import Any

from pairlab.config.study import StudySettings
from pairlab.design.matrix import Matrix
from pairlab.design.placement import Placement
from pairlab.design.plan import Plan
from pairlab.design.strategies import Design
from pairlab.errors import UserError
from pairlab.store.draws import DesignKey, Draws
from pairlab.store.identities import Identities
from pairlab.store.ledger import Ledger


class EditedDraws(Draws):
    """Drawn and kept under the first names and positions, and given under the present ones."""

    def __init__(self, settings: StudySettings, ledger: Ledger, identities: Identities) -> None:
        super().__init__(settings, ledger)
        self._first = Draws(identities.to_first(settings), ledger, named=identities.to_first)
        self._identities = identities

    @cached_property
    def matrix(self) -> Matrix:
        return self._restated(self._drawn("matrix"))

    @cached_property
    def designs(self) -> dict[DesignKey, Design]:
        return self._restated(self._drawn("designs"))

    @cached_property
    def demonstrations(self) -> dict[DesignKey, tuple[Placement, ...]]:
        return self._restated(self._drawn("demonstrations"))

    @cached_property
    def plan(self) -> Plan:
        return self._restated(self._drawn("plan"))

    def keep(self) -> None:
        _ = self.demonstrations, self.plan
        self._first.keep()

    def _restated[T](self, drawn: T) -> T:
        return self._identities.to_present(drawn)

    def _drawn(self, name: str) -> Any:
        try:
            return getattr(self._first, name)
        except UserError:
            getattr(Draws(self.settings), name)  # the same mistake, in the names that study.toml has
            raise
