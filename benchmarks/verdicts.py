"""Seeded error rates when people look again, retrain or stop early: python -m benchmarks.verdicts"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.statistics import ALPHA, RUNS, blocks_of, draw_chances, draw_scores, holds
from pairlab.analysis.betting import anytime_p
from pairlab.analysis.differences import noise_of, paired_difference, seed_noise
from pairlab.analysis.gaps import judged_gap
from pairlab.analysis.intervals import Sample, gap_interval, score_interval
from pairlab.analysis.looks import anytime_level, level_after
from pairlab.analysis.promotion import promotion_level
from pairlab.analysis.scores import Scored, gap_of, score_of
from pairlab.analysis.verdicts import Rules, judge
from pairlab.design.matrix import Factor, Matrix
from pairlab.design.plan import make_plan
from pairlab.design.settings import DesignSettings, PlanSettings
from pairlab.design.strategies import draw_design

LOOKS = tuple(range(10, 190, 5))
"""The trials on each side, at each of 36 looks."""


def gaps_found(seen: float, novel: float, sizes: Sequence[int], *, plain: bool = False) -> np.ndarray:
    """For each run and each look, whether it finds a gap. Each trial is on a pair of its own."""
    rng, counts = np.random.default_rng(0), np.array(sizes)
    added = np.broadcast_to(np.diff([0, *sizes]), (5 * RUNS, len(sizes)))
    samples = [Sample(rng.binomial(added, mean).cumsum(axis=1) / counts, counts) for mean in (seen, novel)]
    levels = [ALPHA if plain else level_after(sizes[: look + 1], ALPHA) for look in range(len(sizes))]
    gap = gap_interval(*samples, np.array(levels))
    return (gap.low > 0) | (gap.high < 0)


def ever(found: np.ndarray) -> np.ndarray:
    """The share of runs with a finding so far, at each look."""
    return np.maximum.accumulate(found, axis=1).mean(axis=0)


def trials_for_power(seen: float, novel: float) -> dict[str, int]:
    """The fewest on each side that find this gap in four runs of five."""
    counts = range(11, 200)
    return {
        "fixed": next(n for n in counts if ever(gaps_found(seen, novel, [n]))[-1] >= 0.8),
        "one addition to 10": next(n for n in counts if ever(gaps_found(seen, novel, [10, n]))[-1] >= 0.8),
        "a look every 5": LOOKS[np.argmax(ever(gaps_found(seen, novel, LOOKS)) >= 0.8)],
    }


@cache
def wins(won: int, lost: int, placements: int, level: float) -> bool:
    """Whether the first policy is called the winner, with one all-or-nothing trial each a placement."""
    differences = np.repeat([1.0, -1.0, 0.0], [won, lost, placements - won - lost])
    _, low, high, p = paired_difference(differences, np.ones(placements), np.arange(placements), [], level)
    return judge(low, high, 0.15, significant=p <= level) == "higher"


def winners_over_looks(sizes: Sequence[int] = LOOKS, runs: int = RUNS) -> np.ndarray:
    """Between two equal policies."""
    a, b = blocks_of(np.random.default_rng(0), [0.5, 0.5], sizes[-1], 0.0, runs)
    won, lost = ((x > y).cumsum(axis=1)[:, np.array(sizes) - 1].tolist() for x, y in ((a, b), (b, a)))
    levels = [level_after(sizes[: look + 1], ALPHA) for look in range(len(sizes))]
    return ever(
        np.array(
            [
                [
                    wins(max(w, x), min(w, x), n, level)
                    for w, x, n, level in zip(*run, sizes, levels, strict=True)
                ]
                for run in zip(won, lost, strict=True)
            ]
        )
    )


def following_the_advice(seen: float, novel: float, runs: int = 1000, most: int = 2000) -> float:
    """From 10 + 10 trials, add as many as each report asks for. How often it ends with a gap."""
    rng, found = np.random.default_rng(0), 0
    for _ in range(runs):
        looks, scores, added = np.empty(0, int), np.empty(0), 20
        while added and len(looks) + added <= most:
            looks = np.append(looks, np.full(added + added % 2, looks.max(initial=0) + 1))
            is_seen = np.arange(len(looks)) % 2 == 0
            scores = np.append(scores, draw_scores(rng, np.where(is_seen, seen, novel)[len(scores) :]))
            gap = judged_gap(_rows(np.arange(len(looks)), is_seen, scores, looks), Rules(ALPHA, 0.15, False))
            added = gap["more_trials"]
        found += gap["verdict"] in ("higher", "lower")
    return found / runs


def _rows(unit: np.ndarray, seen: np.ndarray, score: np.ndarray, look: object = 1) -> pd.DataFrame:
    columns = {"scene": unit, "unit": unit, "seen": seen, "novel": ~seen, "score": score, "look": look}
    return pd.DataFrame(columns | {"run": 0, "weight": 1.0, "labelled": True})


def one_run_winners(seeds: int, pairs: int = 81, repeats: int = 3, runs: int = RUNS) -> tuple[float, float]:
    """One run against several of the same recipe, with its own noise and without. Runs vary by 0.1."""
    rng, called = np.random.default_rng(0), []
    unit = np.tile(np.arange(pairs), seeds + 1)
    run, weights = np.repeat(np.arange(seeds + 1), pairs), np.full(pairs, repeats)
    for _ in range(runs):
        chances = np.clip(draw_chances(rng, 0.5, 0.1, (1, pairs)) + rng.normal(0, 0.1, (seeds + 1, 1)), 0, 1)
        scores = rng.binomial(repeats, chances) / repeats
        trials = Scored(unit, unit, run, scores.ravel(), np.ones(len(run)), np.ones(len(run)))
        noises = (
            seed_noise(trials.where(run > 0), trials.where(run == 0)),
            [noise_of(scores[1:].mean(axis=1))],
        )
        apart = scores[1:].mean(axis=0) - scores[0]
        results = (paired_difference(apart, weights, np.arange(pairs), one, ALPHA) for one in noises)
        called.append([p <= ALPHA and (low > 0 or high < 0) for _, low, high, p in results])
    return tuple(np.mean(called, axis=0).tolist())


def promotions(
    new: float, old: float, retrainings: Sequence[int], *, plain: bool = False, placements: int = 81
) -> tuple[float, float]:
    """How often any of them promotes: with the best tried again each time, and with its trials reused."""
    rng, shares = np.random.default_rng(0), []
    levels = [ALPHA if plain else promotion_level(number, ALPHA) for number in retrainings]
    for tries in (len(levels), 1):
        best = rng.random((RUNS, tries, placements)) < old
        candidate = rng.random((RUNS, len(levels), placements)) < new
        won, lost = ((x > y).sum(axis=-1).tolist() for x, y in ((candidate, best), (best, candidate)))
        promoted = [
            any(wins(w, x, placements, level) for w, x, level in zip(*run, levels, strict=True))
            for run in zip(won, lost, strict=True)
        ]
        shares.append(float(np.mean(promoted)))
    return shares[0], shares[1]


def coverage_at_the_stop(
    better: float, worse: float, most: int = 100, runs: int = RUNS
) -> tuple[float, float]:
    """The lower of the two scores' coverages when a sequential plan ends, at its level and at alpha."""
    scores = blocks_of(np.random.default_rng(0), [better, worse], most, 0.0, runs)
    stopped = anytime_p(scores[0] - scores[1]) <= ALPHA
    blocks = np.where(stopped.any(axis=1), stopped.argmax(axis=1) + 1, most)
    samples = [Sample(one.cumsum(axis=1)[np.arange(runs), blocks - 1] / blocks, blocks) for one in scores]
    return tuple(
        min(
            holds(score_interval(one, level), true)
            for one, true in zip(samples, (better, worse), strict=True)
        )
        for level in (np.array([anytime_level(count, ALPHA) for count in blocks]), ALPHA)
    )


def factor_coverage(shape: Sequence[int], plan: PlanSettings, runs: int = 2000) -> dict[str, float]:
    """The lowest over nine scenarios, on the `optimal` design and the plan that pairlab draws.

    Each level and each condition shifts the log odds. The truth is the mean over all of a split's conditions.
    """
    factors = tuple(Factor(f"f{n}", tuple(map(str, range(size)))) for n, size in enumerate(shape))
    matrix = Matrix(others=factors)
    design = draw_design(matrix, DesignSettings(strategy="optimal"))
    levels = np.array([list(map(int, one)) for one in matrix.pairs])
    seen = np.array([one in design.pairs for one in matrix.pairs])
    tried = np.array(
        [matrix.pairs.index(one.condition) for one in make_plan(matrix, [design], plan).placements]
    )
    rng, rows, shares = np.random.default_rng(0), _rows(tried, seen[tried], np.zeros(len(tried))), []
    for (on_seen, on_novel), spread in (
        (a, b) for a in ((1, 1), (1.5, -0.5), (0, -2)) for b in (0.3, 0.7, 1.2)
    ):
        held = []
        for _ in range(runs):
            odds = sum(
                rng.normal(0, spread, size)[column] for size, column in zip(shape, levels.T, strict=True)
            )
            chance = expit(odds + rng.normal(0, spread, len(seen)) + np.where(seen, on_seen, on_novel))
            rows["score"] = draw_scores(rng, chance[tried])
            truths = chance[seen].mean(), chance[~seen].mean()
            figures = (
                score_of(rows[rows["seen"]], ALPHA),
                score_of(rows[rows["novel"]], ALPHA),
                gap_of(rows, ALPHA),
            )
            held.append(
                [
                    f["low"] <= t <= f["high"]
                    for f, t in zip(figures, (*truths, truths[0] - truths[1]), strict=True)
                ]
            )
        shares.append(np.mean(held, axis=0))
    return dict(zip(("seen", "novel", "gap"), np.min(shares, axis=0).round(3).tolist(), strict=True))


def main() -> None:
    for score in (0.5, 0.68):
        valid, plain = (ever(gaps_found(score, score, LOOKS, plain=one))[[0, 6, 35]] for one in (False, True))
        print(f"No gap at {score}, 1, 7 and 36 looks: found in {valid.round(3)}; plainly {plain.round(3)}")
    print(f"Two equal policies, after 1, 7 and 36 looks: winners {winners_over_looks()[[0, 6, 35]].round(3)}")
    print(f"No gap, adding what each report asks for: found in {following_the_advice(0.5, 0.5, RUNS):.3f}")
    print(f"A gap of 0.3, adding what each report asks for: found in {following_the_advice(0.65, 0.35):.3f}")
    for seen, novel in ((0.65, 0.35), (0.8, 0.5), (0.95, 0.65)):
        print(f"Trials a side for 80% power at {seen} and {novel}: {trials_for_power(seen, novel)}")
    for seeds in (2, 3, 6):
        for repeats in (1, 3):
            winners = one_run_winners(seeds, repeats=repeats)
            print(
                f"One run against {seeds} seeds, 81 x {repeats}: winners, and without its own noise: "
                f"{winners}"
            )
    for new, old, numbers in (
        (0.6, 0.6, range(1, 31)),
        (0.55, 0.6, range(1, 31)),
        *((0.85, 0.6, [number]) for number in (1, 10, 30)),
    ):
        valid, plain = (promotions(new, old, numbers, plain=one) for one in (False, True))
        print(f"{new} against {old} at retrainings {numbers}: promoted in {valid}; plainly {plain}")
    for better, worse in ((0.5, 0.5), (0.68, 0.5), (0.9, 0.6), (0.68, 0.17)):
        print(
            f"Coverage at a sequential stop, {better} and {worse}, and plainly: "
            f"{coverage_at_the_stop(better, worse)}"
        )
    for shape in ((3, 4, 3), (3, 4, 3, 2), (4, 4, 4, 4)):
        for plan in (PlanSettings(), PlanSettings(repeats=3)):
            print(f"Coverage for {shape}, {plan.repeats or 1} a condition: {factor_coverage(shape, plan)}")


if __name__ == "__main__":
    main()
