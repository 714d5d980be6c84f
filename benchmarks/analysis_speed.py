"""The analysis beside the usual library calls, in CPU seconds: python -m benchmarks.analysis_speed"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import permutation_test
from statsmodels.api import OLS, add_constant

from pairlab.analysis.differences import sign_flip_p
from pairlab.analysis.entries import split_into_entries
from pairlab.analysis.facts import Facts
from pairlab.analysis.scores import gap_of
from pairlab.analysis.summary import summarize
from pairlab.report.write import write_report


def made_up_sheet(trials: int, policies: int, levels: int) -> pd.DataFrame:
    turn, policy = np.divmod(np.arange(trials), policies)
    target, goal = np.divmod(turn % levels**2, levels)
    split = np.where((target + goal) % 3, "novel", "seen")
    score = np.random.default_rng(0).choice([0, 0.5, 1], trials)
    return pd.DataFrame({"policy": policy, "target": target, "goal": goal, "split": split, "score": score})


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def time_whole(trials: int, policies: int, levels: int) -> None:
    sheet = made_up_sheet(trials, policies, levels)
    with tempfile.TemporaryDirectory() as folder:
        report = seconds(lambda: write_report(sheet, Facts(), Path(folder)), repeats=1)
    summary = seconds(lambda: summarize(sheet))
    print(
        f"{trials} trials, {policies} policies, {levels} levels: summary {summary:.2f}, report {report:.1f}"
    )


def time_gap(trials: int) -> None:
    rows = split_into_entries(made_up_sheet(trials, 1, 30), Facts())[0].scored
    score, design, pairs = rows["score"].to_numpy(), add_constant(rows["seen"].to_numpy(float)), rows["unit"]
    ours = seconds(lambda: gap_of(rows, 0.05))
    theirs = seconds(
        lambda: OLS(score, design).fit(cov_type="cluster", cov_kwds={"groups": pairs}).conf_int()
    )
    print(f"gap interval, {trials} trials: {ours:.4f}, statsmodels' cluster-robust regression {theirs:.4f}")


def time_test(pairs: int) -> None:
    totals = np.random.default_rng(0).normal(size=pairs)
    ours = seconds(lambda: sign_flip_p(totals))
    theirs = seconds(lambda: permutation_test([totals], np.sum, permutation_type="samples", vectorized=True))
    print(f"sign-flip test, {pairs} pairs: {ours:.5f}, SciPy's permutation test {theirs:.4f}")


if __name__ == "__main__":
    for size in ((243, 3, 9), (10_000, 3, 30), (100_000, 3, 30), (100_000, 30, 30)):
        time_whole(*size)
    for count in (1000, 100_000):
        time_gap(count)
    for count in (10, 26, 900):
        time_test(count)
