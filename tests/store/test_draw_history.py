"""A design that is edited keeps what is recorded."""

import json
import sqlite3
from contextlib import closing

import pytest

from pairlab.dataset.demonstrations import missing_demonstrations
from pairlab.design.placement import PLACEMENT
from pairlab.store.folder import Study, working_on
from pairlab.store.identities import restatement
from pairlab.store.tables.edits import Rename
from pairlab.study.presets import preset_text
from tests.support.paper import carry_out
from tests.support.studies import edit_study, write_study

SIM = preset_text("sim")
NEW_LEVEL = "[goals.positions]\n", "[goals.positions]\nG10 = [0.10, -0.10]\n"


def recorded(folder, strategy="optimal", keys="pairs = 35", tables="forbidden = []"):
    design = f'[designs.one]\nstrategy = "{strategy}"\n{keys}\ndemonstrations = 1\nscatter = true\n'
    tables += '\n[policies.brief]\nrecipe = "act-positions"\n[plan]\ntrials = 2'
    carry_out(write_study(folder, f"{SIM[: SIM.index('[designs.l')]}{design}[pairs]\n{tables}\n"))
    return pairs(folder)


def pairs(folder):
    return set(Study(folder).draws.designs["one", None].pairs)


def cost(folder, old, new):
    """How many demonstrations the edit asks for, which is the same before and after a command keeps it."""
    edit_study(folder, old, new)
    foreseen = missing_demonstrations(Study(folder))
    with working_on(folder):
        assert missing_demonstrations(Study(folder)) == foreseen
    return len(foreseen)


def forbid(pair):
    return "forbidden = []", f"forbidden = [{json.dumps(pair)}]"


@pytest.mark.parametrize("has_history", [True, False])
@pytest.mark.parametrize("strategy", ["optimal", "random"])
def test_an_edit_costs_only_what_is_new_and_can_be_changed_back(tmp_path, strategy, has_history):
    first = recorded(tmp_path, strategy)
    for edit, expected in ((forbid(min(first)), 1), (NEW_LEVEL, 0), (("pairs = 35", "pairs = 45"), 10)):
        if not has_history:  # as in format 1
            with closing(sqlite3.connect(tmp_path / "ledger.sqlite")) as ledger, ledger:
                assert ledger.execute("""DELETE FROM draws WHERE value LIKE '{"inputs"%'""").rowcount
        assert cost(tmp_path, *edit) == expected
        assert len(pairs(tmp_path) & first) == 35 - (expected == 1)
        assert cost(tmp_path, *reversed(edit)) == 0
        assert pairs(tmp_path) == first


def test_edits_build_on_one_another(tmp_path):
    first = recorded(tmp_path)
    assert cost(tmp_path, *NEW_LEVEL) == 0
    assert cost(tmp_path, "pairs = 35", "pairs = 39") == 4
    grown = pairs(tmp_path)
    assert "G10" in {goal for _, goal in grown - first}
    assert cost(tmp_path, "demonstrations = 1", "demonstrations = 2") == 39 + 4
    assert (
        cost(tmp_path, "scatter = true", f"scatter = true\ncounts = {json.dumps([[*min(first), 3]])}") == 44
    )
    assert pairs(tmp_path) == grown
    carry_out(tmp_path)
    assert cost(tmp_path, "pairs = 39", "pairs = 20") == 0
    assert len({level for pair in pairs(tmp_path) for level in pair}) == 19


def test_a_renamed_level_keeps_its_recorded_pairs_when_the_design_grows(tmp_path):
    recorded(tmp_path)
    ledger, rename = Study(tmp_path).ledger, Rename(factor="target", old="T5", new="middle")
    restate = restatement(rename, Study(tmp_path).settings)
    for row in ledger.episodes.all():
        placement = restate(PLACEMENT.validate_json(row.placement))
        ledger.episodes.update(row._replace(placement=PLACEMENT.dump_json(placement).decode()))
    ledger.edits.add(rename)
    assert cost(tmp_path, "T5 =", "middle =") == 0
    assert cost(tmp_path, "pairs = 35", "pairs = 45") == 10


def test_another_seed_draws_anew(tmp_path):
    first = recorded(tmp_path)
    assert cost(tmp_path, "pairs = 35", "pairs = 35\nseed = 1") > 5
    assert pairs(tmp_path) == recorded(tmp_path / "other", keys="pairs = 35\nseed = 1") != first


@pytest.mark.parametrize("strategy", ["l", "diagonal", "l+diagonal"])
def test_a_shape_keeps_its_base_and_its_diagonal(tmp_path, strategy):
    first = recorded(tmp_path, strategy, keys="")
    assert 1 <= cost(tmp_path, *NEW_LEVEL) <= 2
    assert pairs(tmp_path) > first
    cost(tmp_path, *forbid(lost := min(first)))
    assert first - pairs(tmp_path) == {lost}


def test_the_reserve_stays_off_what_is_recorded(tmp_path):
    first = recorded(tmp_path, tables="forbidden = []\nreserve = 16")
    reserved = Study(tmp_path).draws.matrix.reserved
    assert cost(tmp_path, *forbid(min(first))) == 1
    assert Study(tmp_path).draws.matrix.reserved == reserved
    assert cost(tmp_path, "reserve = 16", "reserve = 30") <= 1


def test_kept_draws_are_read_without_listing_the_matrix(tmp_path, monkeypatch):
    first = recorded(tmp_path, "l+diagonal", keys="", tables="reserve = 4")
    monkeypatch.delattr("pairlab.design.matrix.Matrix.pairs")
    assert carry_out(tmp_path) == (0, 0, 0)
    assert pairs(tmp_path) == first
