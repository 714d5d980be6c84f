"""The scores and the gap of one entry, over its conditions and its training seeds."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pairlab.analysis.entries import SPLITS
from pairlab.analysis.intervals import (
    Interval,
    Numbers,
    Sample,
    gap_interval,
    pool,
    pool_groups,
    score_interval,
)
from pairlab.wording import Json


class Scored(NamedTuple):
    """Scored trials as arrays, which are far cheaper to slice than a table."""

    scene: np.ndarray
    unit: np.ndarray
    run: np.ndarray
    score: np.ndarray
    weight: np.ndarray
    look: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Scored":
        return cls(*(rows[column].to_numpy() for column in cls._fields))

    def where(self, kept: np.ndarray) -> "Scored":
        index = np.flatnonzero(kept)
        return Scored(*(column[index] for column in self))

    def means_by(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return group_means(keys, self.score, self.weight)

    def sample(self) -> Sample:
        _, means, totals = self.means_by(self.unit)
        return pool(means, totals, at_most=pool(self.score, self.weight).effective_size)


def group_means(
    keys: np.ndarray, values: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys (whole numbers from 0) in order, the mean value of each, and its total weight."""
    totals = np.bincount(keys, weights)
    present = np.flatnonzero(totals)
    return present, np.bincount(keys, weights * values)[present] / totals[present], totals[present]


def score_of(rows: pd.DataFrame, alpha: float) -> Json | None:
    """The mean score of these scored trials, with its interval; None where there are none."""
    return _score(Scored.of(rows), rows["labelled"].to_numpy(), alpha)


def _score(trials: Scored, labelled: np.ndarray, alpha: float) -> Json | None:
    if not len(labelled):
        return None
    _, by_seed, _ = trials.means_by(trials.run)
    score, low, high = _over_seeds(score_interval(trials.sample(), alpha), by_seed, alpha)
    return {
        "trials": len(labelled),
        "pairs": len(np.unique(trials.unit[labelled])) or None,
        "score": float(score),
        "low": max(float(low), 0.0),
        "high": min(float(high), 1.0),
    }


def gap_of(rows: pd.DataFrame, alpha: float) -> Json | None:
    """Seen minus novel, with its interval; None where either has no trials."""
    trials = Scored.of(rows)
    seen, novel = (trials.where(rows[split].to_numpy()) for split in ("seen", "novel"))
    if not (len(seen.score) and len(novel.score)):
        return None
    seen_seeds, seen_means, _ = seen.means_by(seen.run)
    novel_seeds, novel_means, _ = novel.means_by(novel.run)
    _, in_seen, in_novel = np.intersect1d(seen_seeds, novel_seeds, assume_unique=True, return_indices=True)
    by_seed = seen_means[in_seen] - novel_means[in_novel]
    gap, low, high = _over_seeds(gap_interval(seen.sample(), novel.sample(), alpha), by_seed, alpha)
    return {"estimate": float(gap), "low": max(float(low), -1.0), "high": min(float(high), 1.0)}


def scores_of(rows: pd.DataFrame, alpha: float) -> Json:
    """Overall, and for each split."""
    trials, labelled = Scored.of(rows), rows["labelled"].to_numpy()
    parts = {split: rows[split].to_numpy() for split in SPLITS}
    return {"overall": _score(trials, labelled, alpha)} | {
        split: _score(trials.where(kept), labelled[kept], alpha) for split, kept in parts.items()
    }


def scores_by(trials: Scored, keys: np.ndarray, alpha: float) -> dict[int, Json]:
    """What `score_of` gives for each key, in order and all at once. Keys below 0 are left out."""
    trials, keys = trials.where(keys >= 0), keys[keys >= 0]
    if not len(keys):
        return {}
    groups, distinct = pd.factorize(keys, sort=True)

    def parts(column: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each value of `column` within each group: the group, the mean score and the weight."""
        part, both = pd.factorize(column * len(distinct) + groups)
        return both % len(distinct), *trials.means_by(part)[1:]

    units, (run_groups, run_means, _) = parts(trials.unit), parts(trials.run)
    at_most = pool_groups(groups, trials.score, trials.weight).effective_size
    seeds = np.bincount(run_groups)
    squares = np.bincount(
        run_groups, (run_means - (np.bincount(run_groups, run_means) / seeds)[run_groups]) ** 2
    )
    score, low, high = _widened(score_interval(pool_groups(*units, at_most), alpha), squares, seeds, alpha)
    columns = np.bincount(groups), np.bincount(units[0]), score, low.clip(0), high.clip(max=1)
    return {
        key: dict(zip(("trials", "pairs", "score", "low", "high"), figures, strict=True))
        for key, *figures in zip(distinct.tolist(), *(column.tolist() for column in columns), strict=True)
    }


def _over_seeds(interval: Interval, by_seed: np.ndarray, alpha: float) -> Interval:
    """Widen an interval, so that it speaks of the training recipe and not of these runs alone."""
    if len(by_seed) < 2:
        return interval
    return _widened(interval, ((by_seed - by_seed.mean()) ** 2).sum(), len(by_seed), alpha)


def _widened(interval: Interval, squares: Numbers, seeds: Numbers, alpha: float) -> Interval:
    """By the t interval of the seeds' means, given the sum of their squared deviations."""
    degrees = np.maximum(seeds - 1, 1)
    reach = stdtrit(degrees, 1 - alpha / 2) * (np.sqrt(squares / degrees) / np.sqrt(seeds))
    estimate, low, high = interval
    return Interval(
        estimate, estimate - np.hypot(estimate - low, reach), estimate + np.hypot(high - estimate, reach)
    )
