import pytest
from scipy.stats import chisquare

from pairlab.analysis.raters import describe_raters
from pairlab.errors import UserError
from pairlab.evaluation.blinding import refuse_while_blind
from pairlab.evaluation.rating_queue import RatingQueue
from pairlab.evaluation.rating_sheets import import_ratings
from pairlab.evaluation.ratings import CANNOT_RATE, rated_scores, rating_facts
from pairlab.evaluation.results import study_facts, trial_table
from pairlab.evaluation.scores import Answer, add_score
from pairlab.evaluation.trials import Sitting
from pairlab.store.folder import Study
from tests.support.review import film_trials
from tests.support.rounds import made_up_round
from tests.support.studies import edit_study


def entered(folder, count=None):
    study, planned_trials = made_up_round(folder)
    sitting = Sitting(study)
    with study.ledger.transaction():
        for planned in planned_trials[:count]:
            sitting.record_trial(planned, (Answer(reached="lift"), "console"), seconds=1)
    return study, planned_trials


@pytest.fixture
def study(tmp_path):
    return entered(tmp_path, 4)[0]


def store(study, text, rater=None):
    (path := study.folder / "ratings.csv").write_text(text)
    return import_ratings(study, path, rater)


@pytest.mark.slow
def test_a_sheet_is_stored_once_and_changes_no_trial(study):
    before, text = study.ledger.trials.all(), "trial,stage,note\n1,Place,\n2,none,dark\n3,void,\n4,,\n"
    assert store(study, text, "B") == {"B": {"new": 3}}
    assert store(study, text, " b ") == {"B": {"there already": 3}}
    again = "trial,stage,score,scored_at,rating.B\n1,lift,0.5,today,1.0\n2,lift,0.5,today,0.5\n"
    assert store(study, again) == {"B": {"there already": 1, "changed": 1}}
    store(study, "Second look\n\nRated by;Trial #;Score (0-1)\nC;Trial 1;0,5\nc;2;100%\n")
    assert rated_scores(study) == {"B": {1: 1, 2: 0.5}, "C": {1: 0.5, 2: 1}}
    assert study.ledger.trials.all() == before and study.ledger.ratings.count() == 6
    with pytest.raises(UserError, match="has not ended"):
        refuse_while_blind(study)


@pytest.mark.slow
def test_a_sheet_with_a_fault_stores_nothing(study):
    for text, rater, said in [
        ("trial,stage\n1,lift\n9,lift", "B", "Row 3 rates trial 9"),
        (
            "trial,stage\n1,lift\n2,lifts",
            "B",
            "In row 3, 'lifts' is no stage of this study. Did you mean 'lift'",
        ),
        ("trial,stage\n1,1", "B", "'1' is no stage"),
        ("trial,score\n1,1\n2,5", "B", "no score from 0 to 1"),
        ("trial,score\n1,0,5", "B", "more cells"),
        ("trial,score\n1,1\n,1", "B", "not a trial's number"),
        ("trial,score\n1,1\n1,0", "B", "Rows 2 and 3 rate trial 1 differently"),
        ("trial,stage,score\n1,place,0", "B", "does not score place as 0"),
        ("trial,score,rating\n1,1,0", "B", "are alike"),
        ("trial,score\n1,1", None, "no rater is named"),
        ("trial,score\n1,1", " ", "cannot name a rater"),
        ("trial,score,rater\n1,1,C", "B", "Leave out --rater"),
        ("trial,score,scored_at\n1,1,today", "B", "a report's trials.csv"),
        ("policy,score\na,1", "B", "needs a header"),
        ("trial,score\n1,", "B", "holds no rating"),
    ]:
        with pytest.raises(UserError, match=said):
            store(study, text, rater)
    assert study.ledger.ratings.count() == 0


@pytest.mark.slow
def test_a_rating_follows_its_stage_through_a_rename(study):
    store(study, "trial,stage\n1,place", "B")
    stages = 'stages = [{ name = "none", score = 0 }, { name = "done", score = 0.8, was = ["lift"] }]'
    edit_study(study.folder, "[plan]", f"[plan]\n{stages}")
    with pytest.raises(UserError, match="no stage 'place', which is given in 1 rating"):
        rated_scores(Study(study.folder))
    edit_study(study.folder, '["lift"]', '["lift", "place"]')
    assert rated_scores(renamed := Study(study.folder)) == {"B": {1: 0.8}}
    assert store(renamed, "trial,stage\n1,place", "B") == {"B": {"there already": 1}}


@pytest.mark.slow
def test_ratings_outlast_new_scores_and_voids(tmp_path, monkeypatch):
    study, planned_trials = entered(tmp_path)
    store(study, "trial,score\n1,1\n2,0\n3,0.5\n4,void", "B")
    monkeypatch.setattr("pairlab.evaluation.scores.now", lambda: "2999-01-01T00:00:00+00:00")
    add_score(study, 1, Answer(reached="place"), "review")
    add_score(study, 2, Answer(reached="void"), "review")
    Sitting(study).record_trial(planned_trials[1], (Answer(reached="lift"), "console"), seconds=1)
    [rater] = describe_raters(trial_table(study, planned_trials), study_facts(study))
    assert (rater["trials"], rater["disagreements"], rater["rescored"]) == (2, [], 1)
    assert rater["unrated"] == [{"trial": "4", "note": None}]
    assert trial_table(study, planned_trials).set_index("trial").loc["2", "rating.B"] == 0


@pytest.mark.slow
def test_the_queue_is_a_random_order_of_what_counts_and_resumes(tmp_path):
    study, planned_trials = entered(tmp_path, 6)
    film_trials(study, planned_trials, range(1, 6))
    add_score(study, 5, Answer(reached="void"), "review")
    firsts = [RatingQueue(study, "B", str(key)).waiting()[0].trial for key in range(40)]
    assert set(firsts) == {1, 2, 3, 4} and chisquare([firsts.count(n) for n in range(1, 5)]).pvalue > 0.01
    queue = RatingQueue(study, "B", "key")
    first, second, third, fourth = queue.waiting()
    assert queue.unfilmed == 1
    assert queue.rate(first.alias, "place") and not queue.rate(first.alias, "none")
    queue.rate(second.alias, CANNOT_RATE, "too dark")
    queue.rate(third.alias, "0.5")
    queue.undo(third.alias)
    resumed = RatingQueue(study, "b", "key")
    resumed.undo(first.alias)  # by now the rater may have read a report
    assert resumed.waiting() == [third, fourth] and len(RatingQueue(study, "C", "key").waiting()) == 4
    assert rated_scores(study) == {"B": {first.trial: 1}}
    assert rating_facts(study)["B"][str(second.trial)].note == "too dark"
