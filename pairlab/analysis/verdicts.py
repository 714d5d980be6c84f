"""What an interval for a difference establishes, and how many more trials would settle one that does not."""

from collections.abc import Sequence
from math import ceil
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pairlab.analysis.facts import Facts, PlanFacts
from pairlab.analysis.looks import LATER_SHARE, anytime_level, level_after, sizes_at_looks
from pairlab.analysis.trials import BEST, FIXED, SEQUENTIAL

Verdict = Literal["higher", "lower", "equivalent", "undecided"]
POWER = 0.8


class Rules(NamedTuple):
    alpha: float
    margin: float
    """A difference smaller than this, on the scale 0 to 1, counts as none."""
    sequential: bool
    picks_best: bool = False
    share: float = 1.0
    """Of `alpha`, for a plan that may stop early. It is less after a look under a fixed plan."""

    @property
    def stops_early(self) -> bool:
        return self.sequential or self.picks_best

    def level(self, looks: np.ndarray) -> float:
        """What takes the place of `alpha` for trials that were first shown at these looks."""
        return self.level_at(sizes_at_looks(looks))

    def level_at(self, sizes: Sequence[int]) -> float:
        """The same, from the number of trials at each look."""
        if self.stops_early and sizes:
            return anytime_level(sizes[-1], self.share * self.alpha)
        return level_after(sizes, self.alpha)


def rules_of(facts: Facts, trials: pd.DataFrame) -> Rules:
    """The plan's, or else a plan's defaults for the kind of plan that the trials name."""
    kinds = set(trials["plan_kind"].dropna().unique()) if "plan_kind" in trials else set()
    if plan := facts.plan:
        rules = Rules(plan.alpha, plan.margin, plan.sequential, plan.picks_best)
    else:
        rules = Rules(PlanFacts.alpha, PlanFacts.margin, SEQUENTIAL in kinds, BEST in kinds)
    return rules._replace(share=LATER_SHARE) if rules.sequential and FIXED in kinds else rules


def judge(low: float, high: float, margin: float, *, significant: bool = True) -> Verdict:
    """A direction needs an interval clear of zero, and a `significant` test where there is one."""
    if significant and (low > 0 or high < 0):
        return "higher" if low > 0 else "lower"
    return "equivalent" if -margin < low and high < margin else "undecided"


def more_trials(
    estimate: float, low: float, high: float, looks: np.ndarray, rules: Rules, *, trials: int
) -> int:
    """How many more trials like these would most likely give a verdict, were the estimate the truth.

    They will come after this look, and so be judged at a stricter level.
    """
    to_zero = estimate - low if estimate > 0 else high - estimate
    to_margin = high - estimate if estimate > 0 else estimate - low
    room = max(abs(estimate) / max(to_zero, 1e-9), (rules.margin - abs(estimate)) / max(to_margin, 1e-9))
    now, growth = -ndtri(rules.level(looks) / 2), 4.0
    for _ in range(2):  # the next level depends a little on how many are added
        sizes = (*sizes_at_looks(looks), ceil(growth * len(looks)))
        then = rules.level_at(sizes)
        growth = max(((ndtri(POWER) - ndtri(then / 2)) / now / max(room, 1e-3)) ** 2, 1.5)
    return _round_up(trials * (growth - 1))


def _round_up(count: float) -> int:
    """To two figures, and at least to fives: it is a rough guide."""
    step = max(10 ** (int(np.log10(count)) - 1), 5)
    return int(np.ceil(count / step) * step)
