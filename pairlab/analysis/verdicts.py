"""What an interval for a difference establishes, and how many more trials would settle one that does not."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pairlab.analysis.facts import Facts, PlanFacts
from pairlab.analysis.trials import BEST, SEQUENTIAL

Verdict = Literal["higher", "lower", "equivalent", "undecided"]
POWER = 0.8


class Rules(NamedTuple):
    alpha: float
    margin: float
    """A difference smaller than this, on the scale 0 to 1, counts as none."""
    sequential: bool
    picks_best: bool = False


def rules_of(facts: Facts, trials: pd.DataFrame) -> Rules:
    """The plan's, or else a plan's defaults for the kind of plan that the trials name."""
    if plan := facts.plan:
        return Rules(plan.alpha, plan.margin, plan.sequential, plan.picks_best)
    kinds = set(trials["plan_kind"].dropna().unique()) if "plan_kind" in trials else set()
    return Rules(PlanFacts.alpha, PlanFacts.margin, SEQUENTIAL in kinds, BEST in kinds)


def judge(low: float, high: float, margin: float, *, significant: bool = True) -> Verdict:
    """A direction needs an interval clear of zero, and a `significant` test where there is one."""
    if significant and (low > 0 or high < 0):
        return "higher" if low > 0 else "lower"
    return "equivalent" if -margin < low and high < margin else "undecided"


def more_trials(estimate: float, low: float, high: float, trials: int, rules: Rules) -> int:
    """How many more trials like these would most likely give a verdict, were the estimate the truth."""
    to_zero = estimate - low if estimate > 0 else high - estimate
    to_margin = high - estimate if estimate > 0 else estimate - low
    room = max(abs(estimate) / max(to_zero, 1e-9), (rules.margin - abs(estimate)) / max(to_margin, 1e-9))
    growth = ((1 + ndtri(POWER) / ndtri(1 - rules.alpha / 2)) / max(room, 1e-3)) ** 2
    return _round_up(trials * max(growth - 1, 0.5))


def _round_up(count: float) -> int:
    """To two figures, and at least to fives: it is a rough guide."""
    step = max(10 ** (int(np.log10(count)) - 1), 5)
    return int(np.ceil(count / step) * step)
