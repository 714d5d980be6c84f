from pairlab.analysis.summary import summarize
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.results import study_facts, trial_table
from pairlab.store.folder import Study
from tests.support.paper import EIGHT_PAIRS, carry_out
from tests.support.studies import write_study

STUDY = EIGHT_PAIRS + (
    '[designs.drawn]\nstrategy = "random"\npairs = 3\ndemonstrations = 1\nredraw = true\n'
    '[pairs]\nreserved = [["T3", "G2"], ["T4", "G2"]]\n[training]\nseeds = [0, 1, 2]\n'
)


def test_each_run_is_split_by_its_own_draw_and_designs_meet_on_pairs_novel_to_all(tmp_path):
    carry_out(
        write_study(tmp_path, STUDY), lambda planned: "place" if planned.checkpoint.design == "l" else "none"
    )
    study = Study(tmp_path)
    trials = trial_table(study, plan_trials(study))
    assert len(trials) == 2 * 3 * 8
    for (design, seed), seen in trials[trials["split"] == "seen"].groupby(["design", "seed"]):
        drawn = study.draws.designs[study.draws.design_key(design, seed)]
        assert set(zip(seen["target"], seen["goal"], strict=True)) == set(drawn.pairs)
    shown = {pair for design in study.draws.designs.values() for pair in design.pairs}
    [comparison] = summarize(trials, study_facts(study))["comparisons"]
    assert (comparison["pairs"], comparison["estimate"]) == (8 - len(shown), 1)


def test_the_limits_say_in_what_the_runs_are_not_matched(tmp_path):
    carry_out(write_study(tmp_path, EIGHT_PAIRS + '[policies.long]\nrecipe = "act-positions"\nsteps = 4000'))
    study = Study(tmp_path)
    summary = summarize(trial_table(study, plan_trials(study)), study_facts(study))
    assert "The runs are not matched in steps (20 to 4,000)." in summary["limits"]
