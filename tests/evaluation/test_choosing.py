"""The trial queue of a plan that picks the best, on a real ledger."""

import shutil
from collections import Counter

import numpy as np
import pytest

from benchmarks.choosing import choose
from pairlab.analysis.choice import describe_choice
from pairlab.design.amendments import changes
from pairlab.errors import UserError
from pairlab.evaluation.blinding import is_blind
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.queue import due_trials
from pairlab.evaluation.results import study_facts, trial_table
from pairlab.evaluation.scores import Answer, add_score
from pairlab.evaluation.trials import Sitting
from pairlab.store.folder import Study, working_on
from pairlab.study.overview import render_overview
from pairlab.study.status import study_status
from pairlab.training.runs import current_checkpoints
from tests.support.rounds import bounds_of, enter_trial, made_up_checkpoint, round_text
from tests.support.studies import TINY, edit_study, write_study

NO_DESIGN = TINY[: TINY.index("[designs")] + TINY[TINY.index("[policies") :]
pytestmark = pytest.mark.slow
STEPS = (100, 200, 300)


def add_checkpoint(run, step):
    made = made_up_checkpoint(
        run / "checkpoints" / f"{step:06}" / str(step), bounds_of([[-50] * 6, [50] * 6])
    )
    made.rename(made.with_name("pretrained_model"))  # its first name has made its weights its own


def whole_run(tmp_path, plan="trials = 13", steps=STEPS, reference="outputs/act"):
    for step in steps:
        add_checkpoint(run := tmp_path / "outputs/act", step)
    (run / "checkpoints/last").symlink_to(f"{steps[-1]:06}")
    text = round_text({"act": reference}, f'aim = "best"\nscorer = "operator"\n{plan}', NO_DESIGN)
    with working_on(write_study(tmp_path, text)) as study:
        return study


def run_through(study, score=lambda planned: "0.5", most=1000):
    ran, planned_trials, sitting = [], plan_trials(study), Sitting(study)
    while len(ran) < most and (due := due_trials(study, planned_trials)):
        sitting.record_trial(due[0], (Answer(reached=score(due[0])), "console"), seconds=1)
        ran.append(due[0])
    return ran


def only(step):
    return lambda planned: "place" if planned.checkpoint.manifest.step == step else "none"


def counts(study):
    return next((stage.done, stage.total) for stage in study_status(study) if stage.command == "evaluate")


def choice_of(study):
    return describe_choice(trial_table(study, plan_trials(study)), study_facts(study))


def steps_of(study):
    return [one.manifest.step for one in current_checkpoints(study)]


@pytest.mark.parametrize("reference", ["outputs/act", "outputs/act/checkpoints"])
def test_a_runs_folder_is_all_its_checkpoints_but_only_for_this_aim(tmp_path, reference):
    assert steps_of(whole_run(tmp_path, reference=reference)) == list(STEPS)
    last = tmp_path / "outputs/act/checkpoints/last"
    last.unlink()
    shutil.copytree(last.with_name("000300"), last)
    assert steps_of(Study(tmp_path)) == list(STEPS)
    shutil.rmtree(last.with_name("000300"))
    assert steps_of(Study(tmp_path)) == [100, 200, None]
    edit_study(tmp_path, 'aim = "best"', "")
    assert [one.folder.parent for one in current_checkpoints(Study(tmp_path))] == [last]


def test_it_stops_once_it_is_sure_and_names_the_folder(tmp_path):
    study = whole_run(tmp_path, "trials = 100")
    assert "up to 100 trials in all" in render_overview(study.draws)
    ran = run_through(study, only(200), most=7)
    assert counts(study) == (7, 100) and is_blind(study, plan_trials(study))
    ran += run_through(study, only(200))
    assert len(ran) < 30 and counts(study) == (len(ran), len(ran))
    choice = choice_of(study)
    assert (choice["folder"], choice["verdict"]) == (
        "outputs/act/checkpoints/000200/pretrained_model",
        "best",
    )

    for trial, planned in enumerate(ran, 1):
        if planned.checkpoint.manifest.step != 200:
            add_score(study, trial, Answer(reached="place"), "review")
    assert counts(study) == (len(ran), 100), "new scores have opened the choice again"


def test_a_raised_budget_goes_on_as_if_it_had_been_there_from_the_start(tmp_path):
    first = run_through(before := whole_run(tmp_path / "raised"))
    assert counts(before) == (13, 13)
    edit_study(before.folder, "trials = 13", "trials = 20")
    with working_on(before.folder) as after:
        assert counts(after) == (13, 20)
        first += run_through(after)
    at_once = run_through(whole_run(tmp_path / "at once", "trials = 20"))
    assert [one.id for one in first] == [one.id for one in at_once]
    records = (study.draws.plan.record() for study in (before, after))
    assert changes(*records)[0] == "The budget went from 13 to 20 trials in all."


def test_voids_and_undo_repeat_the_same_trial_and_cost_no_budget(tmp_path):
    study = whole_run(tmp_path)
    planned_trials, ran = plan_trials(study), run_through(study, most=6)
    first, second = due_trials(study, planned_trials)
    enter_trial(study, first, "void")
    assert due_trials(study, planned_trials) == [second, first]
    trial = enter_trial(study, second, "place")
    add_score(study, trial, None, "console")
    assert due_trials(study, planned_trials) == [second, first]
    add_score(study, trial, Answer(reached="none"), "console")
    assert run_through(study, most=1)[0].id == first.id
    add_score(study, 2, Answer(reached="void"), "review")
    assert run_through(study)[0].id == ran[1].id
    assert counts(study) == (13, 13)


def test_a_checkpoint_that_comes_later_is_tried_or_else_named(tmp_path):
    run_through(whole_run(tmp_path))
    add_checkpoint(tmp_path / "outputs/act", 400)
    assert counts(Study(tmp_path)) == (13, 13)
    assert choice_of(Study(tmp_path))["untried"] == ["act (step 400)"]
    edit_study(tmp_path, "trials = 13", "trials = 60")
    with working_on(tmp_path) as study:
        run_through(study, only(400))
        assert choice_of(study)["step"] == 400


def test_a_checkpoint_that_is_named_twice_is_one_contender(tmp_path):
    whole_run(tmp_path)
    edit_study(tmp_path, "[plan]", '[policies.last]\ncheckpoint = "outputs/act/checkpoints/last"\n[plan]')
    with working_on(tmp_path) as study:
        last = current_checkpoints(study)[-1].manifest.id
        run_through(study, lambda one: "place" if one.checkpoint.manifest.id == last else "none")
        choice = choice_of(study)
    assert (choice["name"], len(choice["contenders"]), choice["untried"]) == ("act (step 300)", 3, [])


def test_the_queue_is_the_benchmarks_and_its_order_and_counts_tell_nothing(tmp_path):
    study, steps = whole_run(tmp_path, "trials = 81", steps=(1, 2, 3, 4)), [1, 2, 3, 4]
    scores = np.random.default_rng(1).binomial(2, [0.2, 0.55, 0.6, 0.4], (41, 4)) / 2
    ran = run_through(study, lambda one: f"{scores[one.block, one.checkpoint.manifest.step - 1]:g}")
    assert [one.block for one in ran] == [trial // 2 for trial in range(len(ran))]
    choice, expected = choice_of(study), choose(scores, 81)
    assert choice["step"] == steps[expected.leader]
    # Ties fall by each block's own order.
    tried = Counter(one.checkpoint.manifest.step for one in ran)
    assert [tried[step] for step in steps] == pytest.approx(expected.tally.trials, abs=8)
    assert tried[1] < tried[choice["step"]] / 3
    went_first = [n % 2 == 0 for n, one in enumerate(ran) if one.checkpoint.manifest.step == choice["step"]]
    assert 0.3 < np.mean(went_first) < 0.7


@pytest.mark.parametrize(
    ("plan", "steps", "words"),
    [
        ("sequential = true", STEPS, "Remove 'sequential'"),
        ("repeats = 2", STEPS, "Remove 'repeats'"),
        ('comparisons = [["a", "b"]]', STEPS, "Remove 'comparisons'"),
        ("[retraining]", STEPS, "Remove one of the two"),
        ("trials = 5", STEPS, "3 of them need at least 6"),
        ("", (100,), "at least two different checkpoints"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, plan, steps, words):
    with pytest.raises(UserError, match=words):
        run_through(whole_run(tmp_path, plan, steps))
