"""An entry's scores by level, by pair of levels, and by pairs of levels never demonstrated together."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from pairlab.analysis.entries import Entry, by_split
from pairlab.analysis.facts import DesignFacts
from pairlab.analysis.scores import Scored, scores_by
from pairlab.analysis.trials import column_of
from pairlab.design.matrix import MAX_LEVELS
from pairlab.wording import Json

MIN_FACTORS_FOR_PAIRS = 3
"""With fewer, a pair of levels is the whole condition."""


def by_level(entry: Entry, training_sets: Sequence[DesignFacts], alpha: float) -> Json:
    """`by_factor` and `by_factor_pair`, over all trials whatever their split."""
    factors, trials, codes = entry.matrix.factors, Scored.of(entry.scored), _codes(entry)
    by_factor = {
        key: [
            {"level": factors[key].levels[code]} | score
            for code, score in scores_by(trials, codes[key], alpha).items()
        ]
        for key in codes
    }
    demonstrated = [
        condition
        for one in training_sets
        for condition, count in one.demonstrations.items()
        if count and len(condition) == len(factors)
    ]

    def cells(a: str, b: str) -> list[Json]:
        first, second = (list(factors).index(key) for key in (a, b))
        together = {(condition[first], condition[second]) for condition in demonstrated}
        keys = np.where(np.minimum(codes[a], codes[b]) < 0, -1, codes[a] * MAX_LEVELS + codes[b])
        scores = {
            (factors[a].levels[key // MAX_LEVELS], factors[b].levels[key % MAX_LEVELS]): score
            for key, score in scores_by(trials, keys, alpha).items()
        }
        return [
            {"levels": list(levels), "demonstrated": levels in together if together else None} | score
            for levels, score in scores.items()
        ]

    pairs = combinations(codes, 2) if len(factors) >= MIN_FACTORS_FOR_PAIRS else ()
    return {
        "by_factor": by_factor,
        "by_factor_pair": [{"factors": [a, b], "cells": cells(a, b)} for a, b in pairs],
    }


def by_unseen_pairs(entry: Entry, exposed: pd.DataFrame | None, alpha: float) -> list[Json]:
    """Seen conditions first, then novel ones by their count. New levels are left out."""
    if exposed is None or len(entry.matrix.factors) < MIN_FACTORS_FOR_PAIRS:
        return []
    return [
        {"split": split, "unseen_pairs": count} | score
        for split, rows in by_split(exposed, ("seen", "novel"))
        for count, score in scores_by(Scored.of(rows), rows["unseen_pairs"].to_numpy(), alpha).items()
    ]


def _codes(entry: Entry) -> dict[str, np.ndarray]:
    """Each scored trial's place among each factor's levels, or -1. A factor with too many is left out."""
    conditions, row = entry.conditions, entry.condition_of_trial
    return {
        key: np.append(pd.Index(factor.levels).get_indexer(conditions[column_of(key)]), -1)[row]
        for key, factor in entry.matrix.factors.items()
        if len(factor.levels) <= MAX_LEVELS
    }
