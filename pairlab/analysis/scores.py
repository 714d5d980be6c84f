"""The scores and the gap of one entry, over its pairs and its training seeds."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pairlab.analysis.entries import by_split
from pairlab.analysis.intervals import Interval, Sample, gap_interval, pool, score_interval
from pairlab.analysis.wording import Json


def group_means(
    keys: np.ndarray, values: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys in order, the mean value of each, and its total weight."""
    weights = np.ones(len(keys)) if weights is None else weights
    distinct, index = np.unique(keys, return_inverse=True)
    totals = np.bincount(index, weights)
    return distinct, np.bincount(index, weights * values) / totals, totals


def sample_of(rows: pd.DataFrame) -> Sample:
    """Of scored trials, which count alike unless they have a `weight` column."""
    scores, weights = rows["score"].to_numpy(), _weights(rows)
    _, means, totals = group_means(rows["unit"].to_numpy(), scores, weights)
    return pool(means, totals, at_most=pool(scores, weights).worth)


def score_of(rows: pd.DataFrame, alpha: float) -> Json | None:
    """The mean score of these scored trials, with its interval; None where there are none."""
    if rows.empty:
        return None
    score, low, high = _over_seeds(score_interval(sample_of(rows), alpha), _seed_means(rows), alpha)
    labelled = rows["labelled"].to_numpy()
    return {
        "trials": len(rows),
        "pairs": len(np.unique(rows["unit"].to_numpy()[labelled])) or None,
        "score": float(score),
        "low": max(float(low), 0.0),
        "high": min(float(high), 1.0),
    }


def gap_of(rows: pd.DataFrame, alpha: float) -> Json | None:
    """Seen minus novel, with its interval; None where either has no trials."""
    seen, novel = (part for _, part in by_split(rows))
    if seen.empty or novel.empty:
        return None
    by_seed = _seed_means(seen), _seed_means(novel)
    gaps = {seed: score - by_seed[1][seed] for seed, score in by_seed[0].items() if seed in by_seed[1]}
    gap, low, high = _over_seeds(gap_interval(sample_of(seen), sample_of(novel), alpha), gaps, alpha)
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


def _weights(rows: pd.DataFrame) -> np.ndarray:
    return rows["weight"].to_numpy() if "weight" in rows else np.ones(len(rows))


def _seed_means(rows: pd.DataFrame) -> dict[int, float]:
    seeds, means, _ = group_means(rows["run"].to_numpy(), rows["score"].to_numpy(), _weights(rows))
    return dict(zip(seeds, means, strict=True))


def _over_seeds(interval: Interval, by_seed: dict[int, float], alpha: float) -> Interval:
    """Widen an interval over pairs, so that it speaks of the training recipe and not of these runs alone."""
    if len(by_seed) < 2:
        return interval
    error = np.std(list(by_seed.values()), ddof=1) / np.sqrt(len(by_seed))
    reach = stdtrit(len(by_seed) - 1, 1 - alpha / 2) * error
    estimate, low, high = interval
    return Interval(
        estimate, estimate - np.hypot(estimate - low, reach), estimate + np.hypot(high - estimate, reach)
    )
