"""The study's ledger: its format, and its tables."""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from pairlab.errors import UserError
from pairlab.files import replace_durably
from pairlab.store.database import Database
from pairlab.store.tables.checkpoints import Best, Checkpoints
from pairlab.store.tables.draws import KeptDraws
from pairlab.store.tables.episodes import Episodes, Rollouts
from pairlab.store.tables.rounds import Plans, Rounds
from pairlab.store.tables.scores import Forms, Scores
from pairlab.store.tables.trials import Trials

FORMAT_VERSION = 1
Row = dict[str, int | float | str | None]
_JSON_COLUMNS = {
    "draws": "value",
    "episodes": "placement || conditions || flags",
    "checkpoints": "manifest",
    "plans": "record",
    "rounds": "members",
    "trials": "placement",
    "best": "manifest",
}


class Ledger(Database):
    """Until `create`, it reads as empty."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.draws, self.episodes, self.rollouts = KeptDraws(self), Episodes(self), Rollouts(self)
        self.checkpoints, self.best = Checkpoints(self), Best(self)
        self.plans, self.rounds, self.trials = Plans(self), Rounds(self), Trials(self)
        self.scores, self.forms = Scores(self), Forms(self)
        version = self.value("PRAGMA user_version") if path.exists() else FORMAT_VERSION
        if version > FORMAT_VERSION:
            raise UserError(
                f"{path} has format {version}, and this pairlab reads up to {FORMAT_VERSION}. "
                "Upgrade pairlab; the study was left as it is."
            )
        if version < 1:
            raise UserError(f"{path} is not a pairlab ledger. Restore it from a backup, or move it away.")

    def create(self) -> None:
        if self.path.exists():
            return
        schema = files(__package__).joinpath("ledger.sql").read_text(encoding="utf-8")
        partial = self.path.with_name(f".{self.path.name}.partial")
        with closing(sqlite3.connect(":memory:")) as empty:
            empty.executescript(f"{schema} PRAGMA user_version = {FORMAT_VERSION};")
            partial.write_bytes(empty.serialize())
        replace_durably(partial, self.path)

    def check(self) -> None:
        super().check()
        for table, columns in _JSON_COLUMNS.items():  # SQLite does not look inside a text
            if self.read(f"SELECT 1 FROM {table} WHERE instr(CAST({columns} AS BLOB), x'00') LIMIT 1"):
                raise self.damaged(f"a row of {table} is partly zeroed")

    def dump(self, table: str) -> list[Row]:
        """Each row as it is stored, for publishing."""
        return list(map(dict, self.read(f"SELECT * FROM {table} ORDER BY rowid")))

    def load(self, table: str, rows: Iterable[Mapping[str, object]]) -> None:
        """Add somebody's dumped rows, without columns that the table lacks. Bad ones raise `ValueError`."""
        with self.transaction():
            columns = [column["name"] for column in self.read(f"PRAGMA table_info({table})")]
            try:
                for row in rows:
                    self.insert(table, **{name: row[name] for name in columns if name in row})
            except (sqlite3.Error, OverflowError) as error:
                raise ValueError(f"{table}: {error}") from None
