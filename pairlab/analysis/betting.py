"""A test of paired differences that stays valid however often one looks. See docs/statistics.md."""

import numpy as np

STAKES = np.arange(0.05, 1, 0.1)
SHARES = STAKES**3 * (1 - STAKES) ** 2 / np.sum(STAKES**3 * (1 - STAKES) ** 2)
"""Of the starting wealth, for each stake: most goes where the differences that people test pay best."""
HALVINGS = 16


def log_wealth(differences: np.ndarray, above: float = 0.0) -> np.ndarray:
    """After each block along the last axis, from betting that the mean difference exceeds `above`."""
    returns = (differences - above) / (1 + above)
    by_stake = np.cumsum(np.log1p(returns[..., None] * STAKES), axis=-2)
    richest = by_stake.max(axis=-1)
    return richest + np.log(np.exp(by_stake - richest[..., None]) @ SHARES)


def anytime_p(differences: np.ndarray) -> np.ndarray:
    """The two-sided p-value after each block. It never rises."""
    best = np.maximum(log_wealth(differences), log_wealth(-differences))
    return np.minimum(2 * np.exp(-np.maximum.accumulate(np.maximum(best, 0), axis=-1)), 1)


def anytime_interval(differences: np.ndarray, alpha: float) -> tuple[float, float]:
    """The mean differences that no look so far has ruled out, and the estimate with them."""
    return _lower_bound(differences, alpha), -_lower_bound(-differences, alpha)


def _lower_bound(differences: np.ndarray, alpha: float) -> float:
    ruled_out, kept = -1.0, 1.0
    for _ in range(HALVINGS):
        middle = (ruled_out + kept) / 2
        if log_wealth(differences, middle).max() >= np.log(2 / alpha):
            ruled_out = middle
        else:
            kept = middle
    # The first halving tries zero, so a bound of exactly zero means that zero is ruled out.
    return min(ruled_out or kept / 2, float(differences.mean()))
