"""Whether a candidate has shown itself better than the best so far. See docs/statistics.md."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pairlab.analysis.comparisons import compare_all
from pairlab.analysis.entries import split_into_entries
from pairlab.analysis.facts import Facts, PlanFacts
from pairlab.wording import Json

HALF_SPENT_AFTER = 8
"""Retrainings. Fewer would favour the first ones, and more the later ones."""


def share_of_alpha(retraining: int) -> float:
    """For a policy's first retraining, its second, and so on. The shares of all add up to 1."""
    return HALF_SPENT_AFTER / ((HALF_SPENT_AFTER + retraining - 1) * (HALF_SPENT_AFTER + retraining))


def strongest_candidate(
    trials: pd.DataFrame, plan: PlanFacts, candidates: Sequence[str], best: str, retraining: int
) -> Json:
    """Its comparison with `best`, which is `higher` if it is promoted. Each checkpoint is a `policy` here."""
    # Only a win promotes, so one side of the two-sided test is all that is spent.
    alpha = 2 * plan.alpha * share_of_alpha(retraining)
    facts = Facts(plan=replace(plan, alpha=alpha, comparisons=[(one, best) for one in candidates], family=0))
    # The plan is run to its end and judged once, whatever was seen on the way.
    tested = trials[trials["policy"].isin([best, *candidates])].assign(look=1)
    comparisons = compare_all(split_into_entries(tested, facts), facts)
    return max(comparisons, key=lambda each: (each["verdict"] == "higher", each["estimate"]))
