"""Whether a candidate has shown itself better than the best so far. See docs/statistics.md."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pairlab.analysis.comparisons import compare_all
from pairlab.analysis.entries import split_into_entries
from pairlab.analysis.facts import Facts, PlanFacts
from pairlab.wording import Json


def promotion_level(retraining: int, alpha: float) -> float:
    """For a policy's first retraining, its second, and so on. All together spend `alpha`."""
    share = _unspent(retraining - 1) - _unspent(retraining)
    return 2 * alpha * share  # the test has two sides, and only one promotes


def _unspent(retrainings: int) -> float:
    """Half goes in the first eight, and some is always left."""
    return (20 / (20 + retrainings)) ** 2


def strongest_candidate(
    trials: pd.DataFrame, plan: PlanFacts, candidates: Sequence[str], best: str, retraining: int
) -> Json:
    """Its comparison with `best`, which is `higher` if it is promoted. Each checkpoint is a `policy` here."""
    alpha = promotion_level(retraining, plan.alpha)
    facts = Facts(plan=replace(plan, alpha=alpha, comparisons=[(one, best) for one in candidates], family=0))
    # The plan is run to its end and judged once, whatever was seen on the way.
    tested = trials[trials["policy"].isin([best, *candidates])].assign(look=1)
    comparisons = compare_all(split_into_entries(tested, facts), facts)
    return max(comparisons, key=lambda each: (each["verdict"] == "higher", each["estimate"]))
