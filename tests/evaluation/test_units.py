import numpy as np
import pytest

from pairlab.analysis.summary import summarize
from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.queue import due_trials
from pairlab.evaluation.results import study_facts, trial_table
from pairlab.evaluation.units import check_units_of_due_trials
from pairlab.naming import digest
from pairlab.store.folder import Study, working_on
from pairlab.training.runs import planned_runs
from tests.support.foreign import REAL, joints
from tests.support.paper import carry_out
from tests.support.rounds import bounds_of, enter_trial, made_up_checkpoint, round_text
from tests.support.studies import TINY, edit_study, write_study

STATISTICS = {
    "degrees": bounds_of(joints(0)),
    "percent": bounds_of([[-100] * 6, [100] * 6]),
    "unproved": bounds_of(np.random.default_rng(0).uniform(-80, 80, (50, 6))),
    "base": {},
}


def study_of(folder, statistics, stated=None, text=REAL):
    checkpoint = made_up_checkpoint(folder / "theirs", STATISTICS[statistics])
    with working_on(
        write_study(folder, round_text({"theirs": checkpoint}, 'pairs = "all"', text, stated))
    ) as study:
        return study


def summary_of(study):
    summary = summarize(trial_table(study, plan_trials(study)), study_facts(study))
    [policy] = summary["policies"]
    return policy["unit"], policy["overall"]["trials"], policy["overall"]["score"], summary["limits"][0]


def run_as_the_first_release_did(folder, statistics, text, trials=4):
    """It drove every checkpoint in degrees, under a name made of its id and its cameras."""
    study = study_of(folder, statistics, "degrees", text)
    for planned in plan_trials(study)[:trials]:
        assert planned.members == (digest(planned.checkpoint.manifest.id, {}),)
        enter_trial(study, planned, "none")
    return study_of(folder, statistics, None, text)


@pytest.mark.parametrize(
    ("statistics", "stated", "text", "unit"),
    [
        ("degrees", None, REAL, "degrees"),
        ("percent", None, REAL, "percent"),
        ("percent", "percent", REAL, "percent"),
        ("unproved", "degrees", REAL, "degrees"),
        ("unproved", "percent", REAL, "percent"),
        ("unproved", None, TINY, "degrees"),
    ],
)
def test_a_checkpoint_runs_in_its_proved_or_stated_unit(tmp_path, statistics, stated, text, unit):
    check_units_of_due_trials(study := study_of(tmp_path, statistics, stated, text))
    assert carry_out(tmp_path) == (0, 0, 4)
    found, *_, limit = summary_of(study)
    assert (found, "does not show its unit" in limit) == (unit, text == TINY)


@pytest.mark.parametrize(
    ("statistics", "stated", "text", "message"),
    [
        ("unproved", None, REAL, r'Add `unit = "degrees"` under \[policies\.theirs\]'),
        ("percent", "degrees", TINY, 'Change that to `unit = "percent"`'),
        ("degrees", "percent", TINY, 'Change that to `unit = "degrees"`'),
        ("base", None, TINY, "no statistics"),
        ("base", "degrees", REAL, "no statistics"),
    ],
)
def test_a_unit_that_is_unknown_or_wrong_is_refused(tmp_path, statistics, stated, text, message):
    with pytest.raises(UserError, match=message):
        check_units_of_due_trials(study_of(tmp_path, statistics, stated, text))


def test_stating_degrees_renames_nothing(tmp_path):
    assert carry_out(write_study(tmp_path / "trained", REAL)) == (6, 1, 4)
    before = planned_runs(Study(tmp_path / "trained"))[0].id
    edit_study(tmp_path / "trained", "steps = 20", 'steps = 20\nunit = "degrees"')
    assert (planned_runs(Study(tmp_path / "trained"))[0].id, carry_out(tmp_path / "trained")) == (
        before,
        (0, 0, 0),
    )
    run_as_the_first_release_did(tmp_path, "unproved", REAL, trials=3)
    assert carry_out(study_of(tmp_path, "unproved", "degrees").folder) == (0, 0, 1)


def test_a_policy_that_is_trained_here_cannot_be_in_percent(tmp_path):
    with pytest.raises(UserError, match="learns in degrees"):
        Study(write_study(tmp_path, TINY.replace("steps = 20", 'unit = "percent"')))


@pytest.mark.parametrize("text", [REAL, TINY], ids=["real", "simulated"])
@pytest.mark.parametrize("statistics", ["percent", "base"])
def test_a_finished_study_stays_whole_and_says_what_its_scores_are_worth(tmp_path, statistics, text):
    check_units_of_due_trials(study := run_as_the_first_release_did(tmp_path, statistics, text))
    *figures, limit = summary_of(study)
    assert (due_trials(study, plan_trials(study)), figures) == ([], ["degrees", 4, 0])
    assert limit.startswith("The scores of theirs mean little")


@pytest.mark.parametrize("text", [REAL, TINY], ids=["real", "simulated"])
def test_converted_trials_are_never_pooled_with_those_driven_as_degrees(tmp_path, text):
    study = run_as_the_first_release_did(tmp_path, "percent", text, trials=3)
    with pytest.raises(UserError, match=r'drove it as if in degrees\. Add `unit = "percent"`'):
        check_units_of_due_trials(study)
    assert carry_out(study_of(tmp_path, "percent", "percent", text).folder) == (0, 0, 4)
    for stated in "percent", None:
        assert summary_of(study_of(tmp_path, "percent", stated, text))[:3] == ("percent", 4, 1)
