"""Which two checkpoints try the next placement, and when the choice is made. See docs/choosing.md."""

from typing import Literal

import numpy as np

from pairlab.analysis.posterior import Posterior
from pairlab.design.settings import MIN_TRIALS_A_CONTENDER

Verdict = Literal["best", "equivalent", "undecided"]


def next_two(posterior: Posterior) -> tuple[int, int]:
    """The leader, and the challenger whose chance is highest for the trials that it has had.

    Until each has had its first few trials, the two that have had the fewest.
    """
    trials = posterior.tally.trials
    if trials.min() < MIN_TRIALS_A_CONTENDER:
        first, second = np.argsort(trials, kind="stable")[:2]
        return int(first), int(second)
    claims = posterior.chances / (trials + 1)
    claims[posterior.leader] = -1
    return posterior.leader, int(claims.argmax())


def verdict_on(posterior: Posterior, alpha: float, margin: float) -> Verdict:
    """Whether the leader is surely the best, or surely within the margin of the best of the others.

    Each way of being wrong gets half of `alpha`, like each end of an interval.
    """
    trials = posterior.tally.trials
    if len(trials) < 2 or trials.min() < MIN_TRIALS_A_CONTENDER:
        return "undecided"
    if posterior.chances[posterior.leader] >= 1 - alpha / 2:
        return "best"
    close = posterior.lead_above(-margin) >= 1 - alpha / 2 and posterior.lead_above(margin) <= alpha / 2
    return "equivalent" if close else "undecided"
