"""What people do to a round while it runs and after, and what its report then says."""

import json

import pytest

from deployments.commands.stages import run_report
from pairlab.analysis.sheet import read_sheet
from pairlab.analysis.summary import summarize
from pairlab.errors import UserError
from pairlab.evaluation.blinding import refuse_while_blind, unblinding
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.queue import due_trials
from pairlab.evaluation.reporting import write_study_report
from pairlab.evaluation.scores import Answer, record_score
from pairlab.evaluation.trials import Sitting
from pairlab.store.folder import Study, working_on
from tests.support.paper import EIGHT_PAIRS, carry_out
from tests.support.studies import edit_study, write_study

pytestmark = pytest.mark.slow
POLICY_A, POLICY_B, POLICY_C = (
    f'[policies.{name}]\nrecipe = "act-positions"\nsteps = {n}\n' for n, name in enumerate("abc", 1)
)
STUDY = (
    EIGHT_PAIRS[: EIGHT_PAIRS.index("[policies.")]
    + POLICY_A
    + POLICY_B
    + POLICY_C
    + '[plan]\nscorer = "operator"\ntrials = 8\n'
)


@pytest.fixture(autouse=True)
def without_figures(monkeypatch):
    monkeypatch.setattr("pairlab.report.write.build_sections", lambda *_: [])


def trained(folder, text=STUDY):
    carry_out(write_study(folder, text), trials=0)
    return folder


def score(folder, trials=None, **taught):
    """Policy a always succeeds, and the others never."""
    with working_on(folder) as study:
        sitting = Sitting(study, lambda: taught)
        for planned in due_trials(study, plan_trials(study))[:trials]:
            answer = Answer(reached="place" if planned.checkpoint.policy == "a" else "none")
            sitting.record_trial(planned, (answer, "console"), seconds=1)


def report(folder):
    with working_on(folder) as study:
        return write_study_report(study).summary


def said(summary):
    return " ".join(summary["findings"] + summary["limits"])


def changes(summary):
    return [change for one in summary["plan"]["amendments"] for change in one["changes"]]


def test_no_report_before_the_round_ends_unless_that_is_put_on_record(tmp_path):
    score(trained(tmp_path), 5)
    with pytest.raises(UserError, match="--unblind"):
        report(tmp_path)
    with pytest.raises(UserError, match="--unblind"):
        run_report(tmp_path, early=False)
    assert not (tmp_path / ".server").exists()
    with unblinding(tmp_path):
        assert report(tmp_path)["plan"]["unblinded_after"] == 5
    score(tmp_path)
    summary = report(tmp_path)
    assert "unblinded early, after 5 scored trials" in said(summary)
    assert summary["answer"][-2].startswith("Results were shown before the last trial.")
    assert {policy["looks"] for policy in summary["policies"]} == {2}


def test_a_simulated_round_that_has_only_reused_trials_can_be_unblinded(tmp_path):
    score(trained(tmp_path, STUDY.replace(POLICY_C, "")))
    edit_study(tmp_path, "[plan]", POLICY_C + "[plan]")
    carry_out(tmp_path, trials=0)
    with unblinding(tmp_path):
        assert report(tmp_path)["plan"]["unblinded_after"] == 16


def test_a_round_stays_blind_when_all_policies_but_one_are_taken_out(tmp_path):
    score(trained(tmp_path), 5)
    edit_study(tmp_path, POLICY_B + POLICY_C, "")
    with pytest.raises(UserError, match="--unblind"):
        report(tmp_path)
    score(tmp_path)
    assert changes(report(tmp_path)) == ["2 checkpoints of b and c were taken out of the round."]
    edit_study(tmp_path, "[plan]", POLICY_B + "[plan]")
    score(tmp_path)
    assert report(tmp_path)["plan"]["unblinded_after"] in (9, 10)


@pytest.mark.parametrize("edit", [(POLICY_C, ""), ("[plan]", '[plan]\ncomparisons = [["a", "b"]]')])
def test_taking_a_comparison_out_is_an_amendment_and_does_not_ease_the_others(tmp_path, edit):
    score(trained(tmp_path))
    before = report(tmp_path)
    edit_study(tmp_path, *edit)
    after = report(tmp_path)
    assert after["comparisons"] == before["comparisons"][:1]
    assert after["comparisons"][0]["p_adjusted"] == 3 * 2 / 2**8
    assert not changes(before) and "The plan was changed after results had been seen" in said(after)


def test_renaming_a_policy_is_no_amendment(tmp_path):
    score(trained(tmp_path))
    edit_study(tmp_path, "policies.c", "policies.d")
    assert not changes(report(tmp_path))


def test_what_changes_at_the_table_within_a_round_is_an_amendment(tmp_path):
    score(trained(tmp_path, STUDY.replace('"sim"', '"so101"')), 3, home=[0] * 6, rest=[0] * 6)
    edit_study(tmp_path, "[plan]", "[rig.guards]\nspeed = 100\ncountdown = 5\n[plan]")
    score(tmp_path, 3, home=[0] * 6, rest=[1] * 6)
    score(tmp_path, home=[1] * 6)
    edit_study(tmp_path, "speed = 100", "speed = 200")  # no trial ran with this
    summary = report(tmp_path)
    assert [(one["after_trials"], *one["changes"]) for one in summary["plan"]["amendments"]] == [
        (3, "The guards' speed limit went from 280 to 100 degrees a second."),
        (6, "The start pose was taught again."),
    ]


def test_a_late_rescore_is_called_that_and_not_an_early_unblinding(tmp_path):
    with working_on(trained(tmp_path)) as study:
        Sitting(study).record_trial(plan_trials(study)[0], (Answer(reached="void"), "rig"), seconds=1)
    score(tmp_path)
    with unblinding(tmp_path):
        report(tmp_path)
    study = Study(tmp_path)
    assert record_score(study, 2, 1, Answer(reached="lift"), "review")
    assert record_score(study, 3, 1, Answer(reached=study.ledger.trials.get(3).stage, note="slow"), "review")
    summary = report(tmp_path)
    assert (summary["plan"]["unblinded_after"], summary["plan"]["rescored"]) == (None, 1)
    assert "1 score was changed after a report" in said(summary) and "unblinded early" not in said(summary)


def test_trials_that_the_simulator_scored_are_not_counted_among_the_operators(tmp_path):
    score(trained(tmp_path, STUDY.replace('"operator"', '"simulator"')))
    report(tmp_path)
    edit_study(tmp_path, '"simulator"', '"operator"')
    score(tmp_path, 2)
    with unblinding(tmp_path):
        summary = report(tmp_path)
    assert (summary["plan"]["unblinded_after"], summary["plan"]["uncounted"]) == (2, 24)
    assert "The plan was changed after" not in said(summary)


def test_a_report_that_fails_unblinds_nothing_and_is_no_look(tmp_path):
    score(trained(tmp_path), 5)
    (tmp_path / "report").mkdir()
    (tmp_path / "report/index.html").write_text("mine")
    with pytest.raises(UserError, match=r"index\.html"), unblinding(tmp_path):
        report(tmp_path)
    edit_study(tmp_path, "trials = 8", "trials = -8")
    with pytest.raises(UserError, match="trials"):
        run_report(tmp_path, early=True)
    edit_study(tmp_path, "trials = -8", "trials = 8")
    with pytest.raises(UserError, match="--unblind"):
        refuse_while_blind(Study(tmp_path))
    (tmp_path / "report/index.html").unlink()
    score(tmp_path)
    summary = report(tmp_path)
    assert (summary["plan"]["unblinded_after"], summary["policies"][0]["looks"]) == (None, 1)


@pytest.mark.parametrize(
    ("scorer", "first", "is_reported", "looks"),
    [
        ("simulator", None, True, 2),
        ("simulator", None, False, 1),
        ("operator", None, True, 2),
        ("operator", None, False, 2),
        ("operator", 4, False, 1),
    ],
)
def test_trials_added_after_results_were_seen_are_a_second_look(tmp_path, scorer, first, is_reported, looks):
    score(trained(tmp_path, STUDY.replace("operator", scorer)), first)
    if is_reported:
        assert report(tmp_path) == report(tmp_path)
    edit_study(tmp_path, "trials = 8", "trials = 16")
    score(tmp_path)
    summary = report(tmp_path)
    assert {one["looks"] for one in summary["comparisons"]} == {looks}
    assert (summary["comparisons"][0]["alpha"] < 0.01) == ("look number 2" in said(summary)) == (looks == 2)
    assert summary["plan"]["unblinded_after"] is None
    assert json.loads((tmp_path / "report/summary.json").read_text())["alpha"] == 0.05


@pytest.mark.parametrize(("before", "level"), [("", 0.01), ("sequential = true", 0.05)])
def test_a_plan_that_turns_sequential_after_a_look_has_less_to_spend(tmp_path, before, level):
    score(trained(tmp_path, STUDY + before), 3 if before else None)
    with unblinding(tmp_path):
        assert "without being told which ran" in report(tmp_path)["methods"]
    write_study(tmp_path, STUDY.replace("trials = 8", "trials = 20\nsequential = true"))
    for _ in range(3):
        score(tmp_path)
    with unblinding(tmp_path):
        summary = report(tmp_path)
    assert summary["comparisons"][0]["alpha"] == pytest.approx(level)
    assert summarize(read_sheet(tmp_path / "report/trials.csv"))["comparisons"] == summary["comparisons"]
