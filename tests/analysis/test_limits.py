from dataclasses import replace

import pytest

from pairlab.analysis.summary import summarize
from tests.analysis.studies import plan, reference_trials, study, with_mishaps


def stated(*arguments):
    return " ".join(summarize(*arguments)["limits"])


def test_a_bare_sheet():
    text = stated(reference_trials()[["policy", "score"]])
    assert all(
        limit in text for limit in ("name no conditions", "Only one training run", "No plan is on record")
    )
    assert "simulated" not in text


@pytest.mark.slow
def test_only_the_limits_that_apply_are_stated():
    trials, facts = study(2, policies=["act"], seeds=(0, 1))
    assert "simulated" in stated(trials, facts)
    assert not any(limit in stated(trials, facts) for limit in ("one training run", "plan", "no conditions"))
    assert "1 amendment" in stated(*with_mishaps(trials, facts))
    assert "not finished for act" in stated(trials[1:], facts)
    assert "not finished" not in stated(
        trials[1:], replace(facts, plan=plan(planned_trials=99, sequential=True))
    )
