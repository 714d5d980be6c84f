"""How much of each tested pair a policy was shown: its levels' demonstrations, and its nearest neighbour."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from pairlab.analysis.entries import Entry, by_split
from pairlab.analysis.facts import DesignFacts, Facts
from pairlab.analysis.scores import gap_of
from pairlab.design.matrix import Condition, Matrix
from pairlab.wording import Json

CONFOUNDED_RATIO = 1.2
"""Of the seen pairs' exposure to the novel pairs', either way."""


def designs_of(entry: Entry, facts: Facts) -> list[DesignFacts]:
    """One, or one a seed. A sheet names no design, so it takes the only one that is given."""
    own = [checkpoint for checkpoint in facts.checkpoints if checkpoint.policy == entry.policy]
    names = {design.name for design in facts.designs}
    if entry.design in names:
        return [design for design in facts.designs if design.name == entry.design]
    return list(facts.designs) if len(names) == 1 and not own else []


def with_exposure(entry: Entry, facts: Facts) -> pd.DataFrame | None:
    """The scored trials with `exposure`, `unshown` and `nearest` columns; None where no design fits them.

    `exposure` counts the demonstrations of the pair's target and of its goal, and `unshown` says that one of
    them had none. `nearest` is in metres, and NaN where levels have no positions.
    """
    if facts.matrix is None or entry.scored.empty:
        return None
    parts = [
        _expose(rows, design.demonstrations, facts.matrix) if design else None
        for design, rows in _runs(entry, designs_of(entry, facts))
    ]
    return None if any(part is None for part in parts) else pd.concat(parts)


def confounding_of(rows: pd.DataFrame, alpha: float) -> Json | None:
    """Whether seen and novel pairs differ in exposure, and the gap among those that do not."""
    seen, novel = rows[rows["seen"]], rows[rows["novel"]]
    if seen.empty or novel.empty:
        return None
    less, more = sorted([seen["exposure"].mean(), novel["exposure"].mean()])
    sizes = [rows["exposure"].map(part["exposure"].value_counts()) for part in (seen, novel)]
    weight = np.where(rows["seen"], sizes[1], sizes[0]) / (sizes[0] + sizes[1])
    matched = rows.assign(weight=weight).dropna(subset="weight")
    return {
        "confounded": bool(more > CONFOUNDED_RATIO * less),
        "seen_exposure": float(seen["exposure"].mean()),
        "novel_exposure": float(novel["exposure"].mean()),
        "novel_pairs_with_unshown_level": int(novel.loc[novel["unshown"], "unit"].nunique()),
        "matched_gap": _matched_gap(matched, alpha),
    }


def _matched_gap(matched: pd.DataFrame, alpha: float) -> Json | None:
    """One pair says nothing of how pairs differ, so it gets no interval."""
    gap = gap_of(matched, alpha)
    pairs = {f"{split}_pairs": int(rows["unit"].nunique()) for split, rows in by_split(matched)}
    return gap and gap | pairs | ({"low": None, "high": None} if min(pairs.values()) < 2 else {})


def places(rows: pd.DataFrame, matrix: Matrix) -> np.ndarray:
    """Each row's target x, y and goal x, y in metres; NaN for a level without a position."""
    return np.hstack(
        [
            pd.DataFrame.from_dict(dict(factor.positions), orient="index", columns=["x", "y"], dtype=float)
            .reindex(rows[role])
            .to_numpy()
            for role, factor in (("target", matrix.targets), ("goal", matrix.goals))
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
    shown = {pair: count for pair, count in demonstrations.items() if count}
    pairs = rows.drop_duplicates("unit").set_index("unit")[["target", "goal"]]
    known = pairs["target"].isin(matrix.targets.levels) & pairs["goal"].isin(matrix.goals.levels)
    pairs["demonstrated"] = [pair in shown for pair in zip(pairs["target"], pairs["goal"], strict=True)]
    demonstrated = rows["unit"].map(pairs["demonstrated"])
    if not (shown and known.all()) or np.where(demonstrated, rows["novel"], rows["seen"]).any():
        return None
    taught = pd.DataFrame(list(shown), columns=["target", "goal"]).assign(count=list(shown.values()))
    counts = np.array(
        [pairs[role].map(taught.groupby(role)["count"].sum()).fillna(0) for role in ("target", "goal")]
    )
    nearest = (
        KDTree(places(taught, matrix)).query(places(pairs, matrix))[0] if matrix.has_positions else np.nan
    )
    added = {"exposure": counts.sum(axis=0), "unshown": counts.min(axis=0) == 0, "nearest": nearest}
    return rows.join(pd.DataFrame(added, index=pairs.index), on="unit")
