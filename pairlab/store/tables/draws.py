"""What chance or a search chose."""

from collections.abc import Mapping

from pairlab.store.database import Table


class KeptDraws(Table):
    def get(self, key: str) -> str | None:
        """As JSON."""
        kept: str | None = self._database.value("SELECT value FROM draws WHERE key = ?", key)
        return kept

    def values(self) -> list[str]:
        """As JSON, oldest first."""
        return [row[0] for row in self._database.read("SELECT value FROM draws ORDER BY rowid")]

    def add(self, draws: Mapping[str, str]) -> None:
        with self._database.transaction() as connection:
            connection.executemany("INSERT OR IGNORE INTO draws VALUES (?, ?)", draws.items())
