"""The table from above: where the levels stand, which pairs were demonstrated, and where scores are low."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from scipy.spatial.distance import pdist

from pairlab.analysis.entries import Entry
from pairlab.analysis.facts import Facts
from pairlab.report.figures.canvas import (
    BLANK,
    COLOURS,
    INK,
    SCORE_COLOURS,
    Chart,
    canvas,
    ink_on,
    legend_below,
    score_bar,
    shortened,
)

PLOT_INCHES = 3.3


def table_top(entries: Sequence[Entry], facts: Facts) -> Iterator[Chart]:
    """As seen from behind the arm: its left is the page's left."""
    matrix = facts.matrix
    if matrix is None or not matrix.has_positions or not entries:
        return
    factors = {"target": matrix.targets, "goal": matrix.goals}
    spots = {
        role: {level: (100 * y, 100 * x) for level, (x, y) in factor.positions.items()}
        for role, factor in factors.items()
    }
    everything = np.array([spot for role in spots.values() for spot in role.values()])
    pad = 0.1 * max(np.ptp(everything, axis=0).max(), 10)
    low, high = everything.min(axis=0) - pad, everything.max(axis=0) + pad
    inches_a_cm = PLOT_INCHES / (high - low).max()
    distances = pdist(everything)
    size = float(np.clip(72 * 0.8 * inches_a_cm * distances[distances > 0].min(initial=99), 5, 24))

    title = "The table top"
    figure, axes = canvas(title, max(inches_a_cm * (high - low)[1], 1.3) + 0.85)
    key = {}
    if len(facts.designs) == 1:
        carries = [
            (spots["target"][t], spots["goal"][g])
            for (t, g), count in facts.designs[0].demonstrations.items()
            if count
        ]
        axes.add_collection(
            LineCollection(
                carries, color=COLOURS[5], linewidth=0.7, alpha=min(0.6, 3 / len(carries) ** 0.5), zorder=1
            )
        )
        key["demonstrated"] = Line2D([], [], color=COLOURS[5], linewidth=0.7)
    scored = pd.concat([entry.scored[["target", "goal", "score"]] for entry in entries])
    # A goal that shares its spot with a target is drawn beside it.
    shared = set(spots["target"].values()) & set(spots["goal"].values())
    for (role, factor), marker, side in zip(factors.items(), "so", (1, -1), strict=True):
        scores = scored.groupby(role)["score"].mean().reindex(list(spots[role])).to_numpy()
        colours = SCORE_COLOURS.with_extremes(bad=BLANK)(scores)
        width = size / 2 if shared else size
        at = np.array(
            [(x + side * width / 144 / inches_a_cm * ((x, y) in shared), y) for x, y in spots[role].values()]
        )
        axes.scatter(*at.T, s=width**2, marker=marker, c=colours, edgecolors=INK, linewidths=0.5, zorder=2)
        letters = max(map(len, spots[role]))
        if (points := min(8, 1.35 * width / max(letters, 2))) >= 4.5:
            for level, (x, y), score in zip(spots[role], at, scores, strict=True):
                axes.text(
                    x,
                    y,
                    level,
                    size=points,
                    color=ink_on(score),
                    ha="center",
                    va="center_baseline",
                    in_layout=False,
                )
        key[shortened(factor.name, 16) if role == "target" else shortened(factor.name, 16) + " "] = Line2D(
            [], [], linestyle="", marker=marker, color=INK, markerfacecolor="white"
        )
    axes.set(
        xlim=(high[0], low[0]),
        ylim=(low[1], high[1]),
        xlabel="cm to the arm's left",
        ylabel="cm from its base",
    )
    axes.set_aspect("equal")
    score_bar(figure, axes)
    legend_below(figure, list(key.values()), list(key))
    caption = (
        "From above, with the arm below the picture. Each level has the mean score of all policies there."
    )
    yield Chart("table-top", title, caption, figure)
