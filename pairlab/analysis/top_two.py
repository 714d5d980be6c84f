"""Which two checkpoints try the next placement, and when the choice is made. See docs/choosing.md."""

import numpy as np

from pairlab.analysis.posterior import Posterior
from pairlab.design.settings import MIN_TRIALS_A_CONTENDER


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


def is_settled(posterior: Posterior, alpha: float) -> bool:
    """Whether the leader is the best but for half of `alpha`, the share that one end of an interval gets."""
    trials = posterior.tally.trials
    all_tried = len(trials) > 1 and trials.min() >= MIN_TRIALS_A_CONTENDER
    return bool(all_tried and posterior.chances[posterior.leader] >= 1 - alpha / 2)
