"""How much of each tested condition a policy was shown: its levels, their pairs and its nearest neighbour."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from pairlab.analysis.entries import Entry, by_split
from pairlab.analysis.factors import columns_of, conditions_in
from pairlab.analysis.facts import DesignFacts, Facts
from pairlab.analysis.new_levels import standing
from pairlab.analysis.scores import gap_of
from pairlab.analysis.training_sets import training_sets_of
from pairlab.analysis.trials import column_of
from pairlab.design.matrix import Condition, Matrix
from pairlab.wording import Json

CONFOUNDED_RATIO = 1.2
"""Of the seen trials' exposure to the novel trials', either way."""


def with_exposure(entry: Entry, facts: Facts) -> pd.DataFrame | None:
    """The scored trials with what their run was shown; None where no training set fits them.

    `exposure` sums the demonstrations of each of the condition's levels, `unshown` says that one had none,
    and `standing.KEY` says which. `unseen_pairs` counts the pairs of its levels that were never demonstrated
    together. `nearest` is in metres, and NaN unless every factor has positions.
    """
    if facts.matrix is None or facts.matrix.factors.keys() != entry.matrix.factors.keys():
        return None
    parts = [
        _expose(rows, design.demonstrations, facts.matrix) if design else None
        for design, rows in _runs(entry, training_sets_of(entry, facts))
    ]
    return None if entry.scored.empty or any(part is None for part in parts) else pd.concat(parts)


def confounding_of(rows: pd.DataFrame, alpha: float) -> Json | None:
    """Whether seen and novel conditions differ in exposure, and the gap among those that do not."""
    seen, novel = rows[rows["seen"]], rows[rows["novel"]]
    if seen.empty or novel.empty:
        return None
    less, more = sorted([seen["exposure"].mean(), novel["exposure"].mean()])
    sizes = [rows["exposure"].map(part["exposure"].value_counts()) for part in (seen, novel)]
    weight = np.where(rows["seen"], sizes[1], sizes[0]) / (sizes[0] + sizes[1])
    matched = rows.assign(weight=weight)[rows["seen"] | rows["novel"]].dropna(subset="weight")
    return {
        "confounded": bool(more > CONFOUNDED_RATIO * less),
        "seen_exposure": float(seen["exposure"].mean()),
        "novel_exposure": float(novel["exposure"].mean()),
        "novel_pairs_with_unshown_level": int(novel.loc[novel["unshown"], "unit"].nunique()),
        "matched_gap": _matched_gap(matched, alpha),
    }


def _matched_gap(matched: pd.DataFrame, alpha: float) -> Json | None:
    """One condition says nothing of how they differ, so it gets no interval."""
    gap = gap_of(matched, alpha)
    pairs = {
        f"{split}_pairs": int(rows["unit"].nunique()) for split, rows in by_split(matched, ("seen", "novel"))
    }
    return gap and gap | pairs | ({"low": None, "high": None} if min(pairs.values()) < 2 else {})


def places(rows: pd.DataFrame, matrix: Matrix, keys: Iterable[str]) -> np.ndarray:
    """Each row's x and y in metres, for each of these factors in turn; NaN for a level without a position."""
    return np.hstack(
        [
            pd.DataFrame.from_dict(dict(matrix.factors[key].positions), "index", float, ["x", "y"])
            .reindex(rows[column_of(key)])
            .to_numpy()
            for key in keys
        ]
    )


def _runs(entry: Entry, designs: list[DesignFacts]) -> Iterator[tuple[DesignFacts | None, pd.DataFrame]]:
    by_seed = {design.seed: design for design in designs}
    if set(by_seed) <= {None}:
        yield by_seed.get(None), entry.scored
    else:
        yield from ((by_seed.get(seed), rows) for seed, rows in entry.scored.groupby("seed", dropna=False))


def _expose(
    rows: pd.DataFrame, demonstrations: Mapping[Condition, int], matrix: Matrix
) -> pd.DataFrame | None:
    factors, columns = matrix.factors, columns_of(matrix)
    shown = {condition: count for condition, count in demonstrations.items() if count}
    tested = rows.drop_duplicates("unit").set_index("unit")[columns]
    conditions = list(conditions_in(tested, matrix))
    known = all(tested[column_of(key)].isin(factor.levels).all() for key, factor in factors.items())
    demonstrated = rows["unit"].map(pd.Series([one in shown for one in conditions], tested.index))
    if not (shown and known) or np.where(demonstrated, rows["novel"] | rows["new_level"], rows["seen"]).any():
        return None
    added = pd.DataFrame(
        {"exposure": 0.0, "unshown": False, "unseen_pairs": 0, "nearest": np.nan}, tested.index
    )
    for index, (key, factor) in enumerate(factors.items()):
        counts: Counter[str] = Counter()
        for condition, count in shown.items():
            counts[condition[index]] += count
        exposure = np.array([counts[one[index]] for one in conditions])
        added["exposure"] += exposure
        added["unshown"] |= exposure == 0
        standings = {level: standing(level, counts, factor) for level in factor.levels}
        added[f"standing.{key}"] = [standings[one[index]] for one in conditions]
    for a, b in combinations(range(len(factors)), 2):
        together = {(one[a], one[b]) for one in shown}
        added["unseen_pairs"] += np.array([(one[a], one[b]) not in together for one in conditions])
    if factors and all(factor.positions for factor in factors.values()):
        taught = places(pd.DataFrame(list(shown), columns=columns), matrix, factors)
        if len(taught := taught[np.isfinite(taught).all(axis=1)]):  # trained elsewhere, on other levels too
            added["nearest"] = KDTree(taught).query(places(tested, matrix, factors))[0]
    return rows.join(added, on="unit")
