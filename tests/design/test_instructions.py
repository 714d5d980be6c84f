import sqlite3
from contextlib import closing

import pytest

from pairlab.design.instructions import instruction, named_factors
from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.errors import UserError
from pairlab.store.folder import Study, working_on
from tests.support.damage import finished_study
from tests.support.studies import edit_study, write_study

MATRIX = Matrix(Factor("cube", ("T1",)), others=(Factor("object", ("{red} cube",)),))
CONDITION = Condition("T1", "{red} cube")
TASK = '"Put the cube in the cup"'
WITH_BRACES = '"From {target} to {mug}"'


def test_a_field_names_a_factor_by_its_key_or_its_name():
    task = "Take the {object} from {target}, that is {cube} {{slowly}}"
    assert instruction(task, MATRIX, CONDITION) == "Take the {red} cube from T1, that is T1 {slowly}"
    assert named_factors(task, MATRIX) == ["object", "target", "target"]


@pytest.mark.parametrize(
    "field", ["{objekt}", "{goal}", "{}", "{0}", "{object.upper}", "{object!r}", "{object"]
)
def test_any_other_field_is_refused(field):
    with pytest.raises(UserError, match="For a brace itself"):
        named_factors(f"Take the {field}", MATRIX)


def test_a_study_fills_its_fields_and_refuses_an_unknown_one(tmp_path):
    edit_study(write_study(tmp_path), TASK, '"From {target} to {cup}"')
    with working_on(tmp_path) as study:
        assert study.settings.instruction(Condition("T2", "G1")) == "From T2 to G1"
    edit_study(tmp_path, "{cup}", "{mug}")
    with pytest.raises(UserError, match="names no factor"):
        Study(tmp_path)


def test_braces_that_an_older_study_was_recorded_with_stay_text(tmp_path):
    folder = finished_study(tmp_path / "study")
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE episodes SET conditions = replace(conditions, ?, ?)", (TASK, WITH_BRACES))
    edit_study(folder, TASK, WITH_BRACES)
    assert Study(folder).settings.instruction(Condition("T2", "G1")) == "From {target} to {mug}"


def test_fields_that_an_older_study_is_given_later_are_filled(tmp_path):
    folder = finished_study(tmp_path / "study")
    edit_study(folder, TASK, '"From {target} to {goal}"')
    assert Study(folder).settings.instruction(Condition("T2", "G1")) == "From T2 to G1"
