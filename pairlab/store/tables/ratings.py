"""Further raters' opinions of trials."""

from pairlab.store.database import Table


class Ratings(Table):
    def count(self) -> int:
        return self._database.value("SELECT count(*) FROM ratings") or 0
