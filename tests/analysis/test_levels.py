from itertools import combinations

import pandas as pd
import pytest

from pairlab.analysis.entries import split_into_entries
from pairlab.analysis.factors import columns_of
from pairlab.analysis.scores import score_of
from pairlab.analysis.summary import summarize
from pairlab.analysis.trials import column_of
from tests.analysis.studies import factor_study, reference_trials


@pytest.mark.parametrize("seeds", [(0,), (0, 1, 2)])
def test_each_level_and_pair_of_levels_scores_as_its_own_trials_do(seeds):
    trials, facts = factor_study((4, 3, 3, 2), ["act"], seeds, held_out=["T2"])
    trials = trials.sample(frac=0.8, random_state=0)  # so that conditions have unequal shares
    (policy,), (entry,) = summarize(trials, facts)["policies"], split_into_entries(trials, facts)

    def check(score, **levels):
        chosen = entry.scored[[column_of(key) for key in levels]].eq(list(levels.values())).all(axis=1)
        expected = score_of(entry.scored[chosen], 0.05)
        assert {key: score[key] for key in expected} == pytest.approx(expected)

    for key, factor in facts.matrix.factors.items():
        assert tuple(one["level"] for one in policy["by_factor"][key]) == factor.levels
        for one in policy["by_factor"][key]:
            check(one, **{key: one["level"]})
    pairs = policy["by_factor_pair"]
    assert [tuple(pair["factors"]) for pair in pairs] == list(combinations(facts.matrix.factors, 2))
    taught = [facts.matrix.levels_of(one).items() for one in facts.designs[0].demonstrations]
    for pair in pairs:
        assert sum(cell["trials"] for cell in pair["cells"]) == len(trials)
        for cell in pair["cells"]:
            check(cell, **(levels := dict(zip(pair["factors"], cell["levels"], strict=True))))
            assert cell["demonstrated"] == any(levels.items() <= one for one in taught)


@pytest.mark.parametrize("sizes", [(5, 4, 4), (5,) * 8])
def test_scores_by_the_pairs_of_levels_that_were_never_demonstrated_together(sizes):
    trials, facts = factor_study(sizes, ["act"], held_out=["T2"])

    def pairs_in(condition):
        return set(combinations(enumerate(condition), 2))

    together = set().union(*map(pairs_in, facts.designs[0].demonstrations))
    trials["apart"] = [len(pairs_in(one) - together) for one in trials[columns_of(facts.matrix)].to_numpy()]
    expected = trials[trials["split"] != "new level"].groupby(["split", "apart"])["score"].mean()
    found = summarize(trials, facts)["policies"][0]["by_unseen_pairs"]
    assert len(found) > 2 and (found[0]["split"], found[0]["unseen_pairs"]) == ("seen", 0)
    assert {(one["split"], one["unseen_pairs"]): one["score"] for one in found} == pytest.approx(
        expected.to_dict()
    )


def test_two_factors_have_scores_by_level_alone():
    policy = summarize(reference_trials())["policies"][0]
    assert (list(policy["by_factor"]), policy["by_factor_pair"]) == (["target", "goal"], [])


def test_a_column_of_identifiers_gets_no_score_for_each():
    trials = pd.DataFrame({"policy": "a", "score": 1, "factor.id": range(101), "factor.light": "day"})
    assert list(summarize(trials)["policies"][0]["by_factor"]) == ["light"]
