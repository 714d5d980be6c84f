from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairlab.evaluation.planned import planned_names
from pairlab.evaluation.queue import count_scored, due_trials
from pairlab.evaluation.scores import Answer, open_question, record_score
from tests.support.rounds import enter_trial, last_word, made_up_round


def test_of_answers_from_both_sides_at_once_one_counts(tmp_path):
    study, planned_trials = made_up_round(tmp_path)
    trial, answers = enter_trial(study, planned_trials[0]), [("0", "console"), ("place", "prefect")] * 4
    with ThreadPoolExecutor(8) as sides:
        counted = list(
            sides.map(lambda a: record_score(study, trial, 0, Answer(reached=a[0]), a[1]), answers)
        )
    assert sum(counted) == study.ledger.scores.revision(trial) == 1
    assert last_word(study, trial) == answers[counted.index(True)][0]


def test_a_trial_stands_at_the_last_answer_that_knew_its_revision(tmp_path):
    study, planned_trials = made_up_round(tmp_path)

    @given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["lift", "0.5", "void", None])), max_size=4))
    def check(answers):
        trial, expected, revision = enter_trial(study, planned_trials[0]), None, 0
        for named, reached in answers:
            counted = record_score(study, trial, named, reached and Answer(reached=reached), "console")
            assert counted == (named == revision)
            expected, revision = (reached, revision + 1) if counted else (expected, revision)
        assert last_word(study, trial) == expected

    check()


def test_an_undone_score_is_asked_for_again_and_a_void_trial_goes_to_the_back(tmp_path):
    study, planned_trials = made_up_round(tmp_path)
    names, trial = {planned.id for planned in planned_trials}, enter_trial(study, planned_trials[0], "place")
    assert (open_question(study, names), count_scored(study, planned_names(study))) == (None, (1, 8))
    record_score(study, trial, 1, None, "console")
    question = open_question(study, names)
    assert (question.trial, question.revision, count_scored(study, planned_names(study))) == (
        trial,
        2,
        (0, 8),
    )
    record_score(study, trial, 2, Answer(reached="void"), "console")
    assert due_trials(study, planned_trials) == [*planned_trials[1:], planned_trials[0]]


@pytest.mark.slow
def test_a_sequential_plan_stops_once_it_is_decided(tmp_path):
    study, planned_trials = made_up_round(tmp_path, 'pairs = "all"\nsequential = true\ntrials = 60')
    while due := due_trials(study, planned_trials):
        assert len({planned.block for planned in due}) == 1
        enter_trial(study, due[0], "1" if due[0].checkpoint.policy == "a" else "0")
    done, total = count_scored(study, planned_names(study))
    assert 2 < done < total and done % 2 == 0
