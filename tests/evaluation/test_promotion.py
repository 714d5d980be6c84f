import shutil
from itertools import cycle

import pytest

from deployments.commands.status import show_status
from deployments.printing import print_results
from pairlab.errors import UserError
from pairlab.evaluation.best import best_checkpoints, retraining_facts
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.promotion import judge_candidates
from pairlab.evaluation.reporting import write_study_report
from pairlab.evaluation.results import trial_table
from pairlab.evaluation.scores import Answer, add_score
from pairlab.store.folder import Study
from tests.support.paper import EIGHT_PAIRS, carry_out
from tests.support.studies import edit_study, write_study

STUDY = EIGHT_PAIRS.replace("seconds = 2", "seconds = 2\nrepeats = 3") + "[retraining]\n"


def best_steps(folder):
    judge_candidates(Study(folder))
    [(best, _)] = best_checkpoints(Study(folder))
    return best.manifest.step


@pytest.mark.parametrize(
    ("old", "new", "best"),
    [(["none"], ["place"], 21), (["place"], ["none"], 20), (["lift"], ["lift"] * 23 + ["place"], 20)],
    ids=["better", "worse", "ahead by one trial"],
)
def test_best_moves_only_when_a_comparison_supports_it(tmp_path, old, new, best):
    stages = cycle(old)
    carry_out(write_study(tmp_path, STUDY), lambda _: next(stages))
    assert best_steps(tmp_path) == 20
    edit_study(tmp_path, "steps = 20", "steps = 21")
    stages = cycle(new)
    assert carry_out(tmp_path, lambda _: next(stages)) == (0, 1, 24)
    assert best_steps(tmp_path) == best_steps(tmp_path) == best
    study = Study(tmp_path)
    assert len(study.ledger.read("SELECT * FROM best")) == 2
    assert set(trial_table(study, plan_trials(study))["step"]) == {21}


def test_a_real_arm_tries_the_best_again_beside_its_candidate_and_only_once(tmp_path):
    carry_out(write_study(tmp_path, STUDY.replace('"sim"', '"so101"')), lambda _: "none")
    assert best_steps(tmp_path) == 20
    edit_study(tmp_path, "steps = 20", "steps = 21")
    assert carry_out(tmp_path, lambda planned: "none" if planned.checkpoint.comparator else "place") == (
        0,
        1,
        48,
    )
    assert best_steps(tmp_path) == 21
    assert carry_out(tmp_path) == (0, 0, 0)


def test_no_candidate_wins_because_the_best_was_deleted(tmp_path):
    carry_out(write_study(tmp_path, STUDY))
    assert best_steps(tmp_path) == 20
    shutil.rmtree(tmp_path / "runs")
    edit_study(tmp_path, "steps = 20", "steps = 21")
    with pytest.raises(UserError, match="Restore it"):
        carry_out(tmp_path, lambda _: "none")


@pytest.mark.slow
def test_a_rejected_candidate_is_shown_beside_the_best_in_the_report_and_in_status(tmp_path, capsys):
    carry_out(write_study(tmp_path, STUDY))
    best_steps(tmp_path)
    edit_study(tmp_path, "steps = 20", "steps = 21")
    show_status(tmp_path, as_json=False)
    assert "is the first best, with a score of 100.0% in 24 trials" in capsys.readouterr().out
    carry_out(tmp_path, lambda _: "none", trials=3)
    show_status(tmp_path, as_json=False)
    assert "is best until the plan has been run for runs/" in capsys.readouterr().out
    carry_out(tmp_path, lambda _: "none")
    assert best_steps(tmp_path) == 20
    [(best, why)] = best_checkpoints(study := Study(tmp_path))
    report = write_study_report(study)
    [decision] = report.summary["retraining"]
    assert tmp_path / decision["best"] == best.folder and decision["best"] in report.summary["answer"][0]
    assert (tmp_path / decision["decision"]["candidate"]["folder"]).is_dir()
    assert "scored 0.0% against 100.0% in 24 trials each" in why
    show_status(tmp_path, as_json=False)
    assert why in capsys.readouterr().out
    print_results(report.summary, report.page)
    assert decision["best"] in capsys.readouterr().out and why in report.page.read_text()


@pytest.mark.slow
def test_the_short_answer_gives_the_bests_score_and_says_when_scores_changed_since(tmp_path, monkeypatch):
    monkeypatch.setattr("pairlab.report.write.build_sections", lambda *_: [])
    carry_out(write_study(tmp_path, STUDY), lambda _: "lift")
    best_steps(tmp_path)
    edit_study(tmp_path, "steps = 20", "steps = 21")
    stages = cycle(["lift"] * 23 + ["place"])
    carry_out(tmp_path, lambda _: next(stages))
    best_steps(tmp_path)
    report = write_study_report(study := Study(tmp_path))
    first, second = report.summary["answer"][:2]
    assert first.endswith(
        "It scored 50%. The newly trained checkpoint scored 52%, but that lead may be luck."
    )
    assert (
        second.startswith("The scores that follow") and "tested against the best" in report.page.read_text()
    )
    add_score(study, 48, Answer(reached="none"), "review")
    assert write_study_report(study).summary["answer"][1].startswith("Scores were added or changed after")


def test_a_rescore_judges_the_candidate_again_as_the_same_retraining(tmp_path):
    carry_out(write_study(tmp_path, STUDY.replace('"sim"', '"so101"')), lambda _: "none")
    best_steps(tmp_path)
    edit_study(tmp_path, "steps = 20", "steps = 21")
    carry_out(tmp_path, lambda planned: "none" if planned.checkpoint.comparator else "place")
    assert best_steps(tmp_path) == 21
    study = Study(tmp_path)
    for reached, best in (("void", 21), ("none", 20), ("place", 21)):
        with study.ledger.transaction():
            for trial in trial_table(study, plan_trials(study))["trial"]:
                add_score(study, int(trial), Answer(reached=reached), "review")
        assert best_steps(tmp_path) == best
        assert retraining_facts(study)[0]["decision"]["difference"]["retraining"] == 1
    assert study.ledger.best.count("brief") == 4 and carry_out(tmp_path) == (0, 0, 0)
