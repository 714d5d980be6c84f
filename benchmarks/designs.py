"""The figures in docs/designs.md and docs/sheets.md. Run `OMP_NUM_THREADS=1 python -m benchmarks.designs`."""

import json
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, sqrt
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import PAIRLAB, measure
from deployments.commands.design import labels_only
from pairlab.analysis.forecast import FORECAST_CORRELATION, FORECAST_SCORE, forecast
from pairlab.analysis.intervals import gap_interval, pool
from pairlab.analysis.sheet import read_sheet
from pairlab.design.describe import describe
from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.design.plan import Plan, make_plan
from pairlab.design.settings import DesignSettings, PlanSettings
from pairlab.design.strategies import Design, draw_design
from pairlab.design.variance import mean_posterior_variance

REFERENCE_DIAGONAL = [Condition(f"T{t}", f"G{g}") for t, g in enumerate([5, 9, 7, 6, 8, 4, 3, 2, 1], start=1)]
REFERENCE = DesignSettings(strategy="l+diagonal", base=Condition("T5", "G8"), diagonal=REFERENCE_DIAGONAL)
REFERENCE_TRIALS = "T1-G8 T5-G2 T7-G3 T6-G8 T9-G5 T4-G9 T2-G7 T3-G1 T8-G6 T1-G9"
SEEDS = range(10)
RUNS = 20_000
SHEET_ROWS = 100_000


def table(size: int, *, positions: bool) -> Matrix:
    """Two grids with 5 cm steps; at size 9, the simulated table."""
    across = ceil(sqrt(size))
    factors = []
    for prefix, left in (("T", 0.05 * across - 0.01), ("G", -0.05)):
        at = {
            f"{prefix}{i + 1}": (0.25 - 0.05 * (i // across), left - 0.05 * (i % across)) for i in range(size)
        }
        factors.append(Factor(prefix, tuple(at), at if positions else {}))
    return Matrix(*factors)


def timed[Result](work: Callable[[], Result]) -> tuple[Result, float]:
    """The result, and the CPU seconds that it took."""
    start = time.process_time()
    return work(), time.process_time() - start


def quality() -> None:
    print(f"Median (worst) over {len(SEEDS)} seeds: variance with positions, resistance with labels")
    for size in (9, 30):
        for positions, figure in ((True, "mean_posterior_variance"), (False, "mean_effective_resistance")):
            matrix = table(size, positions=positions)
            contenders = {"reference": [REFERENCE]} if size == 9 else {}
            for strategy in ("l+diagonal", "random", "optimal"):
                contenders[strategy] = [DesignSettings(strategy=strategy, seed=seed) for seed in SEEDS]
            for name, variants in contenders.items():
                designs, seconds = zip(
                    *(timed(partial(draw_design, matrix, one)) for one in variants), strict=True
                )
                figures = [
                    describe(matrix, design, seconds_an_episode=0)[figure] or np.inf for design in designs
                ]
                print(
                    f"  {size} x {size} {figure:26} {name:11} {len(designs[0].pairs)} pairs  "
                    f"{np.median(figures):.3f} ({max(figures):.3f})  {np.median(seconds) * 1000:.0f} ms"
                )
    _, seconds = timed(
        partial(draw_design, table(40, positions=True), DesignSettings(strategy="optimal", pairs=800))
    )
    print(f"  At the limit, optimal with 800 pairs of 40 x 40: {seconds:.1f} s")


def more_factors() -> None:
    print(f"Mean prediction variance with labels: median (worst) over {len(SEEDS)} seeds")
    for size, count in (("3x4x3x2", 12), ("4x4x4x4x4", 20)):
        matrix = labels_only(size)
        for strategy in ("l", "random", "optimal"):
            keys = [{}] if strategy == "l" else [{"pairs": count, "seed": seed} for seed in SEEDS]
            variants = [DesignSettings(strategy=strategy, **one) for one in keys]
            designs, seconds = zip(
                *(timed(partial(draw_design, matrix, one)) for one in variants), strict=True
            )
            figures = [
                describe(matrix, design, seconds_an_episode=0)["mean_prediction_variance"] or np.inf
                for design in designs
            ]
            print(
                f"  {size:9} {strategy:7} {len(designs[0].pairs)} conditions  "
                f"{np.median(figures):.3f} ({max(figures):.3f})  {np.median(seconds):.2f} s"
            )
    for count in (37, 200, 1600):
        options = ["--strategy", "optimal", "--size", "x".join("5" * 8), "--pairs", count, "--json"]
        cost = measure([PAIRLAB, "design", *options])
        print(
            f"  `pairlab design`, optimal with {count} conditions of 5^8: "
            f"{json.loads(cost.output)['mean_prediction_variance']:.3f}  "
            f"{cost.seconds:.1f} s, {cost.gigabytes:.2f} GB"
        )


def textbook_exchange(matrix: Matrix, start: Sequence[Condition]) -> list[Condition]:
    """Replace each pair in turn by the best other, solving the model anew, until nothing improves."""
    pairs, before = list(start), None
    while pairs != before:
        before = list(pairs)
        for index in range(len(pairs)):
            rest = pairs[:index] + pairs[index + 1 :]
            others = [pair for pair in matrix.pairs if pair not in rest]
            pairs[index] = min(
                others, key=lambda pair: round(mean_posterior_variance(matrix, [*rest, pair]), 9)
            )
    return pairs


def search() -> None:
    matrix = table(9, positions=True)
    start = draw_design(matrix, DesignSettings(strategy="random")).pairs
    print("25 pairs of the simulated table")
    for name, work in {
        "textbook exchange": lambda: textbook_exchange(matrix, start),
        "optimal": lambda: draw_design(matrix, DesignSettings(strategy="optimal")).pairs,
    }.items():
        pairs, seconds = timed(work)
        print(f"  {name:18} variance {mean_posterior_variance(matrix, pairs):.3f}  {seconds:.2f} s")


def simulated_gap(plan: Plan, design: Design) -> tuple[float, float]:
    """The gap interval's mean width and its coverage, where pairs differ in difficulty and no gap exists."""
    rng = np.random.default_rng(0)
    tally = Counter(placement.condition for placement in plan.placements)
    concentration = 1 / FORECAST_CORRELATION - 1
    samples = []
    for seen in (True, False):
        trials = np.array([count for pair, count in tally.items() if (pair in design.pairs) == seen])
        chances = rng.beta(
            FORECAST_SCORE * concentration, (1 - FORECAST_SCORE) * concentration, (RUNS, len(trials))
        )
        scores = (rng.random((RUNS, trials.sum())) < chances.repeat(trials, axis=1)).astype(float)
        means = np.add.reduceat(scores, trials.cumsum() - trials, axis=1) / trials
        samples.append(pool(means, trials, at_most=pool(scores, np.ones(trials.sum())).effective_size))
    gap = gap_interval(*samples)
    return float(np.mean(gap.high - gap.low)), float(np.mean((gap.low <= 0) & (gap.high >= 0)))


def plans() -> None:
    matrix = table(9, positions=True)
    design = draw_design(matrix, REFERENCE)
    print(f"Width of the gap's 95% interval, {RUNS:,} simulated evaluations with all-or-nothing scores")
    for name, settings in {
        "reference": PlanSettings(pairs=[pair.split("-") for pair in REFERENCE_TRIALS.split()], repeats=3),
        "trials = 15": PlanSettings(trials=15),
        "trials = 30": PlanSettings(trials=30),
        "24 pairs x 5": PlanSettings(pairs=24, repeats=5),
    }.items():
        plan = make_plan(matrix, [design], settings)
        told, (width, coverage) = forecast(plan, [design]), simulated_gap(plan, design)
        print(
            f"  {name:13} {told['trials']:3} trials on {told['seen_pairs']} + {told['novel_pairs']} pairs: "
            f"forecast {told['gap_width']:.3f}, simulated {width:.3f}, coverage {coverage:.1%}"
        )


def sheets() -> None:
    rng = np.random.default_rng(0)
    policy, target, goal = rng.integers(0, (8, 30, 30), (SHEET_ROWS, 3)).T
    names = {"policy": policy, "target": target, "goal": goal}
    trials = pd.DataFrame({role: [f"{role} {n}" for n in numbers] for role, numbers in names.items()}).assign(
        split=np.where((target + goal) % 3, "novel", "seen"), score=rng.integers(0, 3, SHEET_ROWS) / 2
    )
    print(f"{SHEET_ROWS:,} trials in five columns; pandas only loads them, and checks nothing")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, write, load in (
            ("csv", trials.to_csv, pd.read_csv),
            ("parquet", trials.to_parquet, pd.read_parquet),
            ("xlsx", trials.to_excel, pd.read_excel),
        ):
            path = Path(folder, f"trials.{suffix}")
            write(path, index=False)
            ours, theirs = (timed(partial(reader, path))[1] for reader in (read_sheet, load))
            print(f"  {suffix:8} read_sheet {ours:.2f} s, pandas {theirs:.2f} s")


if __name__ == "__main__":
    quality()
    more_factors()
    search()
    plans()
    sheets()
