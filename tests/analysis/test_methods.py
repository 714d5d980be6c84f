from pairlab.analysis.summary import summarize
from tests.analysis.studies import reference_trials, study, with_mishaps


def test_a_study_is_described_from_its_facts():
    text = summarize(*with_mishaps(*study(3, seeds=(0, 1))))["methods"]
    for part in (
        "We evaluated act and smolvla in simulation, in 16 to 18 trials each on 9 pairs.",
        "of cube (3 levels) and cup (3 levels).",
        "Each policy was trained on 16 demonstrations for 800 steps with 2 seeds.",
        "grasp 0.5",
        "We left out 1 void trial",
        "sign-flip test over pairs",
        "The significance level was 0.05.",
    ):
        assert part in text


def test_it_claims_nothing_that_a_bare_sheet_does_not_show():
    text = summarize(reference_trials()[["policy", "score"]])["methods"]
    assert "Yates's test" in text and "Holm's correction for 3 comparisons" in text
    assert not any(word in text for word in ("real arm", "simul", "trained", "novel", "paired", "stage"))
