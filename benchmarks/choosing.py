"""The figures in docs/choosing.md, by seeded simulation: python -m benchmarks.choosing [RUNS]"""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pairlab.analysis.posterior import Posterior, Tally
from pairlab.analysis.top_two import is_settled, next_two

ALPHA, BUDGET, RUNS = 0.05, 175, 500
TEN = (0.1, 0.2, 0.3, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.8)
Rng = np.random.Generator


class Scenario(NamedTuple):
    scores: Sequence[float] | Callable[[Rng], np.ndarray]
    """The true ones, or how to draw them for each run."""
    shared: float = 0.0
    """The share of a trial's luck that comes from its placement, whichever checkpoint tries it."""
    halves: float = 0.0
    """The most that may be scored 0.5."""
    drift: float = 0.0
    """By how many standard deviations of luck the last placement is harder than the first."""


def training_curve(rng: Rng) -> np.ndarray:
    """Ten checkpoints of a run that levels off, each with a wobble of its own."""
    rising = rng.uniform(0.4, 0.9) * (1 - np.exp(-np.arange(1, 11) / rng.uniform(1, 5)))
    return np.clip(rising + rng.normal(0, 0.06, 10), 0.01, 0.99)


SCENARIOS = {
    "ten, 0.1 to 0.8": Scenario(TEN),
    "the same, unequal placements": Scenario(TEN, shared=0.5),
    "the same, partial scores": Scenario(TEN, halves=0.4),
    "the same, a drifting table": Scenario(TEN, drift=0.5),
    "0.3, 0.45, 0.55, 0.65, 0.8": Scenario((0.3, 0.45, 0.55, 0.65, 0.8)),
    "nine at 0.5, one at 0.7": Scenario((0.5,) * 9 + (0.7,)),
    "0.02, 0.05, 0.05, 0.1, 0.25": Scenario((0.02, 0.05, 0.05, 0.1, 0.25)),
    "0.7, 0.8, 0.85, 0.9, 0.97": Scenario((0.7, 0.8, 0.85, 0.9, 0.97)),
    "0.2, 0.4, 0.77, 0.8": Scenario((0.2, 0.4, 0.77, 0.8)),
    "0.5, 0.7": Scenario((0.5, 0.7)),
    "ten drawn from 0 to 1": Scenario(lambda rng: rng.random(10)),
    "ten along a training curve": Scenario(training_curve),
    "ten at 0.5": Scenario((0.5,) * 10),
    "three at 0.9": Scenario((0.9,) * 3),
    "two at 0.5": Scenario((0.5,) * 2),
}


def outcomes(rng: Rng, scenario: Scenario, placements: int) -> tuple[np.ndarray, np.ndarray]:
    """The true scores in a random order, and what each checkpoint would score on each placement."""
    truth = rng.permutation(scenario.scores(rng) if callable(scenario.scores) else scenario.scores)
    luck = np.sqrt(scenario.shared) * rng.normal(size=(placements, 1))
    luck = luck + np.sqrt(1 - scenario.shared) * rng.normal(size=(placements, len(truth)))
    luck += scenario.drift * np.linspace(-0.5, 0.5, placements)[:, None]
    half = np.minimum(scenario.halves, 2 * np.minimum(truth, 1 - truth))
    return truth, np.mean([luck < ndtri(truth + side * half / 2) for side in (-1, 1)], axis=0)


def choose(scores: np.ndarray, budget: int) -> Posterior:
    """Where the trial queue ends, if each checkpoint scores as its column says."""
    tally = Tally(*np.zeros((3, scores.shape[1])))
    for row in scores:
        posterior = Posterior(tally)
        if not (left := budget - int(tally.trials.sum())) or is_settled(posterior, ALPHA):
            return posterior
        two = np.array(sorted(next_two(posterior))[:left])
        tally = Tally(*np.add(tally, Tally.of(two, row[two], len(row))))
    return Posterior(tally)


def simulate(scenario: Scenario, runs: int, budget: int = BUDGET) -> pd.DataFrame:
    """One row a run."""
    rng, rows = np.random.default_rng(2027), []
    for _ in range(runs):
        truth, scores = outcomes(rng, scenario, (budget + 1) // 2)
        posterior = choose(scores, budget)
        pick, tally, sure = posterior.leader, posterior.tally, is_settled(posterior, ALPHA)
        score, low, high = posterior.score(pick, ALPHA)
        is_best = truth[pick] == truth.max()
        rows.append(
            {
                "right": is_best,
                "chance": posterior.chances[pick],
                "trials": tally.trials.sum(),
                "sure": sure,
                "sure_wrongly": sure and not (is_best and np.sum(truth == truth.max()) == 1),
                "bias": score - truth[pick],
                "plain_bias": tally.sums[pick] / tally.trials[pick] - truth[pick],
                "covered": low <= truth[pick] <= high,
            }
        )
    return pd.DataFrame(rows)


def even_shares(scenario: Scenario, runs: int, budget: int = BUDGET) -> float:
    """How often the highest mean is the best, if all try the same placements until the budget is spent."""
    rng, right = np.random.default_rng(2027), 0
    count = len(outcomes(rng, scenario, 1)[0])
    for _ in range(runs):
        truth, scores = outcomes(rng, scenario, -(-budget // count))
        scores.flat[budget:] = np.nan
        right += truth[np.nanmean(scores, axis=0).argmax()] == truth.max()
    return right / runs


def main(runs: int = RUNS) -> None:
    results = {}
    for name, scenario in SCENARIOS.items():
        in_depth = scenario == Scenario(TEN) or callable(scenario.scores)
        results[name] = simulate(scenario, 4 * runs if in_depth else runs)
        means = results[name].mean()
        shares = {"even": even_shares(scenario, 4 * runs), **means.drop("trials")}
        figures = "  ".join(f"{key} {100 * share:.1f}" for key, share in shares.items())
        print(f"{name}\n  trials {means['trials']:.0f}  {figures}", flush=True)
    print("\nThe first scenario in even shares")
    for budget in (350, 400):
        print(f"{budget} trials: {even_shares(Scenario(TEN), 4 * runs, budget):.1%}")
    print("\nThe stated chance and how often the pick was right, where the true scores are drawn")
    drawn = pd.concat(rows for name, rows in results.items() if callable(SCENARIOS[name].scores))
    bands = drawn.groupby(pd.cut(drawn["chance"], [0, 0.4, 0.6, 0.8, 0.975, 1]))
    print(bands[["chance", "right"]].mean().assign(runs=bands.size()).round(3).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
