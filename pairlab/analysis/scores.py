"""The scores and the gap of one entry, over its pairs and its training seeds."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pairlab.analysis.entries import SPLITS, by_split
from pairlab.analysis.intervals import Interval, Sample, gap_interval, pool, score_interval
from pairlab.wording import Json


class Scored(NamedTuple):
    """Scored trials as arrays, which are far cheaper to slice than a table."""

    scene: np.ndarray
    unit: np.ndarray
    run: np.ndarray
    score: np.ndarray
    weight: np.ndarray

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
    if rows.empty:
        return None
    trials = Scored.of(rows)
    _, by_seed, _ = trials.means_by(trials.run)
    score, low, high = _over_seeds(score_interval(trials.sample(), alpha), by_seed, alpha)
    return {
        "trials": len(rows),
        "pairs": len(np.unique(trials.unit[rows["labelled"].to_numpy()])) or None,
        "score": float(score),
        "low": max(float(low), 0.0),
        "high": min(float(high), 1.0),
    }


def gap_of(rows: pd.DataFrame, alpha: float) -> Json | None:
    """Seen minus novel, with its interval; None where either has no trials."""
    trials = Scored.of(rows)
    seen, novel = (trials.where(rows[split].to_numpy()) for split in SPLITS)
    if not (len(seen.score) and len(novel.score)):
        return None
    seen_seeds, seen_means, _ = seen.means_by(seen.run)
    novel_seeds, novel_means, _ = novel.means_by(novel.run)
    _, in_seen, in_novel = np.intersect1d(seen_seeds, novel_seeds, assume_unique=True, return_indices=True)
    by_seed = seen_means[in_seen] - novel_means[in_novel]
    gap, low, high = _over_seeds(gap_interval(seen.sample(), novel.sample(), alpha), by_seed, alpha)
    return {"estimate": float(gap), "low": max(float(low), -1.0), "high": min(float(high), 1.0)}


def scores_of(rows: pd.DataFrame, alpha: float) -> Json:
    """Overall, seen and novel."""
    return {"overall": score_of(rows, alpha)} | {
        split: score_of(part, alpha) for split, part in by_split(rows)
    }


def completed(rows: pd.DataFrame) -> np.ndarray:
    """Whether each trial did the whole task: by its stage, or else by a full score."""
    placed = rows["stage"].isin(["place"]).to_numpy(bool)
    return np.where(rows["stage"].notna(), placed, rows["score"] >= 1)


def _over_seeds(interval: Interval, by_seed: np.ndarray, alpha: float) -> Interval:
    """Widen an interval over pairs, so that it speaks of the training recipe and not of these runs alone."""
    if len(by_seed) < 2:
        return interval
    error = by_seed.std(ddof=1) / np.sqrt(len(by_seed))
    reach = stdtrit(len(by_seed) - 1, 1 - alpha / 2) * error
    estimate, low, high = interval
    return Interval(
        estimate, estimate - np.hypot(estimate - low, reach), estimate + np.hypot(high - estimate, reach)
    )
