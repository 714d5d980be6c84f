import re

import pytest

from pairlab.analysis.summary import summarize
from pairlab.analysis.terms import Glossary
from tests.analysis.studies import factor_study, reference_facts, reference_trials, study

TERMS = r"\b(seen|novel|gap|points?|interval|margin|p|Holm|paired|pairs?|seeds?|split|established)\b"


def test_the_reference_study():
    assert summarize(reference_trials(), reference_facts())["answer"] == [
        "Over all trials, π0.5 leads with a score of 68%, ahead of ACT (17%) and SmolVLA (12%).",
        "π0.5 clearly beats ACT and SmolVLA.",
        "On combinations of cube and cup that were never demonstrated, the trials cannot tell yet whether "
        "ACT (3% against 38%), SmolVLA (6% against 21%) and π0.5 (69% against 67%) do worse than on "
        "demonstrated ones.",
    ]


def test_one_policy_gets_its_score_and_how_sure_that_is():
    assert summarize(reference_trials()[["policy", "score"]][60:])["answer"] == [
        "In 30 trials, π0.5 scores 68%. Its true score is probably between 52% and 81%."
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "made",
    [
        lambda: factor_study((), repeats=9),
        lambda: factor_study((4, 3, 3, 2), held_out=["T2"]),
        lambda: study(9, list("abcdefgh")),
        lambda: study(4, designs=("l", "random")),
    ],
    ids=["no factor", "four factors", "eight policies", "two designs"],
)
def test_it_is_short_and_holds_no_term_of_the_method(made):
    answer = summarize(*made())["answer"]
    assert 2 <= len(answer) <= 7 and not re.findall(TERMS, " ".join(answer))
    assert "simulator" in answer[-1]


def test_an_open_lead_is_told_plainly_where_one_policy_has_a_trial_more():
    trials = reference_trials()[:60]
    answer = summarize(trials.drop(trials["score"].idxmax()))["answer"]
    assert answer[1] == "The trials cannot tell yet whether ACT really beats SmolVLA."


def test_kappa_is_explained_and_a_policy_may_be_called_candidate():
    [told] = Glossary(summarize(reference_trials())).explain("candidate leads. Kappa is 0.87.")
    assert told.startswith("Kappa: how far two raters agree")
