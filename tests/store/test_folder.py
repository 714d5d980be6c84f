import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from pairlab.errors import UserError
from pairlab.store.folder import Study, working_on
from pairlab.store.ledger import FORMAT_VERSION
from pairlab.study.status import study_status
from tests.support.damage import contents, finished_study
from tests.support.studies import write_study


def test_opening_a_study_writes_nothing(tmp_path):
    before = contents(write_study(tmp_path))
    assert len(Study(tmp_path).draws.plan.placements) == 4
    assert contents(tmp_path) == before


def test_a_newer_format_is_refused_untouched(tmp_path):
    with working_on(write_study(tmp_path)) as study, closing(sqlite3.connect(study.ledger.path)) as ledger:
        ledger.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = contents(tmp_path)
    with pytest.raises(UserError, match="Upgrade pairlab"), working_on(tmp_path):
        pass
    assert contents(tmp_path) == before


@pytest.mark.parametrize("content", [b"not a database" * 100, b""], ids=["garbage", "empty"])
def test_a_damaged_ledger_is_refused(tmp_path, content):
    (write_study(tmp_path) / "ledger.sqlite").write_bytes(content)
    with pytest.raises(UserError, match="backup"):
        Study(tmp_path)


def test_a_second_process_is_kept_out_but_a_nested_flow_is_not(tmp_path):
    enter = "import sys; from pairlab.store.folder import *; working_on(sys.argv[1]).__enter__()"
    with working_on(write_study(tmp_path)):
        with working_on(tmp_path):
            pass
        second = subprocess.run([sys.executable, "-c", enter, tmp_path], capture_output=True, text=True)
    assert "Another pairlab command is working on" in second.stderr


def test_a_ledger_with_any_page_zeroed_is_refused_and_not_misread(tmp_path):
    ledger = finished_study(tmp_path / "study") / "ledger.sqlite"
    sound, expected = ledger.read_bytes(), study_status(Study(ledger.parent))
    for start in range(0, len(sound), 4096):
        ledger.write_bytes(sound[:start] + bytes(4096) + sound[start + 4096 :])
        with suppress(UserError):
            assert study_status(Study(ledger.parent)) == expected
        with pytest.raises(UserError, match="backup"):
            Study(ledger.parent).ledger.check()
    ledger.write_bytes(sound.replace(b"rig.kind", bytes(8)))
    with pytest.raises(UserError, match="episodes is partly zeroed"):
        Study(ledger.parent).ledger.check()
