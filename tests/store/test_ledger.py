import re
from pathlib import Path

import pytest

from pairlab.store.ledger import Ledger
from pairlab.store.tables.scores import FormRow

ROOT = Path(__file__).parents[2]


def test_no_query_is_written_outside_the_store():
    """import-linter sees who imports sqlite3, but not who hands the ledger a query."""
    folders = "deployments", "flows", "tasks", "hardware", "pairlab"
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    raw = re.compile(r"ledger\.(read|value|write|insert)\(|connection\.execute")
    assert {path.relative_to(ROOT).parts[:2] for path in sources if raw.search(path.read_text())} == {
        ("pairlab", "store")
    }


def test_a_nested_transaction_is_undone_with_the_outer_one(tmp_path):
    ledger = Ledger(tmp_path / "ledger.sqlite")
    ledger.create()
    with pytest.raises(Exception, match="FOREIGN KEY"), ledger.transaction():
        ledger.draws.add({"key": "1"})
        assert ledger.draws.get("key") == "1"
        ledger.forms.add(FormRow(trial=7, revision=0, run="run", key="key"))
    assert ledger.draws.get("key") is None
