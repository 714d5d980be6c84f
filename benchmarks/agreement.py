"""How often the intervals for raters' agreement hold the truth: python -m benchmarks.agreement"""

from itertools import product

import numpy as np

from pairlab.analysis.agreement import share_agreeing, weighted_kappa

RUNS, ALPHA = 2000, 0.05
SIZES = (10, 1), (30, 1), (4, 20), (9, 10), (30, 3), (81, 3)
"""Conditions, and rated trials of each."""
SCORE_SHARES = {
    "balanced": (0.35, 0.3, 0.35),
    "mostly successes": (0.05, 0.05, 0.9),
    "pass or fail": (0.4, 0, 0.6),
}
SLIPS = 0.03, 0.15, 0.5, 1.0
"""How often the second rater draws a score afresh."""
CLUSTERING = 0.001, 0.3
"""The correlation within a condition, of scores and of slips."""


def rated_trials(rng, size, shares, slip, clustering):
    """The first scores, the second ones, and the conditions."""
    (conditions, each), concentration = size, 1 / clustering - 1
    units = np.repeat(np.arange(conditions), each)
    own = rng.dirichlet(np.array(shares) * concentration + 1e-9, conditions).cumsum(axis=1)[units]
    first = (rng.random((len(units), 1)) > own[:, :2]).sum(axis=1) / 2
    slips = rng.beta(slip * concentration, (1 - slip) * concentration + 1e-9, conditions)[units]
    afresh = rng.choice([0, 0.5, 1], len(units), p=shares)
    return first, np.where(rng.random(len(units)) < slips, afresh, first), units


def measure(rng, size, shares, slip, clustering):
    """Coverage and mean width for the share agreeing, and then for kappa where it can be computed."""
    truths = 1 - slip * (1 - np.dot(shares, shares)), 1 - slip
    runs = [rated_trials(rng, size, shares, slip, clustering) for _ in range(RUNS)]
    for statistic, truth in zip((share_agreeing, weighted_kappa), truths, strict=True):
        _, low, high = np.array([one for run in runs if (one := statistic(*run, ALPHA))]).T
        yield from (np.mean((low <= truth) & (truth <= high)), np.mean(high - low))


def main():
    rng = np.random.default_rng(0)
    print("| conditions x trials | share: lowest, mean coverage | width | kappa: lowest, mean | width |")
    for size in SIZES:
        cases = product(SCORE_SHARES.values(), SLIPS, CLUSTERING)
        share, share_width, kappa, kappa_width = np.array([list(measure(rng, size, *one)) for one in cases]).T
        print(
            f"| {size[0]} x {size[1]} | {share.min():.1%}, {share.mean():.1%} | {share_width.mean():.2f} "
            f"| {kappa.min():.1%}, {kappa.mean():.1%} | {kappa_width.mean():.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
