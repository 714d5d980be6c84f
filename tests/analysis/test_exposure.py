import math
from collections import Counter

import pytest
from statsmodels.formula.api import ols

from pairlab.analysis.entries import split_into_entries
from pairlab.analysis.exposure import confounding_of, with_exposure
from tests.analysis.studies import reference_facts, reference_trials, study


def exposed(trials, facts):
    return with_exposure(split_into_entries(trials, facts)[-1], facts)


def test_the_reference_split_is_confounded_and_one_seen_pair_matches():
    result = confounding_of(exposed(reference_trials(), reference_facts()), 0.05)
    assert (result["confounded"], result["seen_exposure"], result["novel_exposure"]) == (True, 37, 16)
    assert result["matched_gap"] == {
        "estimate": pytest.approx(-12.5 / 18),
        "low": None,
        "high": None,
        "seen_pairs": 1,
        "novel_pairs": 6,
    }


def test_no_matched_gap_where_no_exposure_is_shared():
    assert (
        confounding_of(exposed(reference_trials().query("target != 'T7'"), reference_facts()), 0.05)[
            "matched_gap"
        ]
        is None
    )


def test_the_matched_gap_is_a_regression_with_one_intercept_for_each_exposure():
    rows = exposed(*study(repeats=2))
    fit = ols("score ~ seen + C(exposure)", rows[["score", "seen", "exposure"]]).fit()
    assert confounding_of(rows, 0.05)["matched_gap"]["estimate"] == pytest.approx(fit.params["seen[T.True]"])


def test_each_seed_is_measured_against_its_own_draw():
    trials, facts = study(4, designs=("l", "random"), seeds=(0, 1))
    targets, goals = facts.matrix.targets.positions, facts.matrix.goals.positions
    for row in exposed(trials, facts).itertuples():
        shown = facts.designs[1 + row.seed].demonstrations
        levels = Counter(level for pair in shown for level in pair)
        assert row.exposure == 4 * (levels[row.target] + levels[row.goal])
        distances = [
            math.dist(targets[row.target] + goals[row.goal], targets[t] + goals[g]) for t, g in shown
        ]
        assert row.nearest == pytest.approx(min(distances))


@pytest.mark.parametrize("change", [{"split": "seen"}, {"target": "elsewhere"}])
def test_trials_that_contradict_the_design_are_not_measured_against_it(change):
    assert exposed(reference_trials().assign(**change), reference_facts()) is None
