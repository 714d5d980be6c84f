from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairlab.errors import UserError
from pairlab.evaluation.queue import due_trials
from pairlab.evaluation.rescoring import rescore
from pairlab.evaluation.scores import Answer, record_score
from pairlab.evaluation.trials import Sitting
from tests.support.rounds import enter_trial, last_word, made_up_round

PLACE = Answer(reached="place", scorer="Second")


def test_a_void_is_taken_back_until_the_trial_has_run_again(tmp_path):
    study, planned_trials = made_up_round(tmp_path)
    first, second = (enter_trial(study, planned, "void") for planned in planned_trials[:2])
    rescore(study, first, 1, PLACE, in_sitting=True)
    assert due_trials(study, planned_trials) == [*planned_trials[2:], planned_trials[1]]
    for planned in planned_trials[2:]:
        enter_trial(study, planned, "0")
    with pytest.raises(UserError, match="running it again right now"):
        rescore(study, second, 1, PLACE, in_sitting=True)
    rerun = enter_trial(study, planned_trials[1])
    with pytest.raises(UserError, match=f"run again as trial {rerun}"):
        rescore(study, second, 1, PLACE, in_sitting=False)
    assert not record_score(study, second, 1, None, "console")
    assert (last_word(study, first), last_word(study, second)) == ("place", "void")


def test_a_trial_that_the_rig_voided_cannot_be_scored(tmp_path):
    study, planned_trials = made_up_round(tmp_path)
    trial = Sitting(study).record_trial(planned_trials[0], (Answer(reached="void"), "rig"), seconds=1)
    with pytest.raises(UserError, match="The rig failed"):
        rescore(study, trial, 1, PLACE, in_sitting=False)


@pytest.mark.slow
def test_no_planned_trial_counts_twice_whatever_is_rescored_while_trials_run(tmp_path_factory):
    reached = st.sampled_from(["void", "place"])
    during_a_trial = st.lists(st.tuples(st.integers(0, 5), reached), max_size=3)

    @settings(max_examples=15)
    @given(st.lists(st.tuples(during_a_trial, reached), min_size=4, max_size=7))
    def check(steps):
        study, planned_trials = made_up_round(tmp_path_factory.mktemp("round"), 'pairs = [["T1", "G1"]]')
        for changes, score in steps:
            running = due_trials(study, planned_trials)[:1]
            for choice, changed in changes:
                trial = choice % study.ledger.trials.next_number()
                answer = Answer(reached=changed, note="A hand helped.", scorer="Second")
                with suppress(UserError):
                    rescore(study, trial, study.ledger.scores.revision(trial), answer, in_sitting=True)
            for planned in running:
                enter_trial(study, planned, score)
            assert set(Counter(study.ledger.trials.planned_ids(void=False)).values()) <= {1}

    check()
