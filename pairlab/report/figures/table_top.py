"""The table from above: where the levels stand, which carries were demonstrated, and where scores are low."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from scipy.spatial.distance import pdist

from pairlab.analysis.entries import Entry
from pairlab.analysis.facts import DesignFacts, Facts
from pairlab.analysis.training_sets import distinct_training_sets
from pairlab.analysis.trials import ROLES
from pairlab.design.matrix import Factor
from pairlab.report.figures.canvas import (
    BLANK,
    COLOURS,
    INK,
    SCORE_COLOURS,
    SMALLEST_TEXT,
    TEXT,
    Chart,
    canvas,
    ink_on,
    legend_below,
    score_bar,
)

PLOT_INCHES = 2.3


def table_top(entries: Sequence[Entry], facts: Facts) -> Iterator[Chart]:
    """As seen from behind the arm: its left is the page's left."""
    factors = {key: one for key, one in facts.matrix.factors.items() if key in ROLES} if facts.matrix else {}
    if not (entries and factors and all(factor.positions for factor in factors.values())):
        return
    spots = {role: _spots(factor) for role, factor in factors.items()}
    everything = np.vstack(list(spots.values()))
    pad = 0.08 * max(np.ptp(everything, axis=0).max(), 10)
    low, high = everything.min(axis=0) - pad, everything.max(axis=0) + pad
    points_a_cm = 72 * PLOT_INCHES / (high - low).max()
    distances = pdist(everything)
    size = float(np.clip(0.8 * points_a_cm * distances[distances > 0].min(initial=np.inf), 4, 18))
    if (distances == 0).any():  # a spot that is both a target and a goal shows the two side by side
        size /= 1.6
        for role, own in spots.items():
            own["left"] += (1 if role == "target" else -1) * size / points_a_cm / 2

    title = "The table top"
    figure, axes = canvas(max(points_a_cm / 72 * (high - low)[1], 0.7) + 0.5)
    scored = pd.concat([entry.scored[[*factors, "score"]] for entry in entries])
    handles = [
        _levels(axes, own, scored.groupby(role)["score"].mean(), "s" if role == "target" else "o", size)
        for role, own in spots.items()
    ]
    labels = [factor.name for factor in factors.values()]
    designs = [design for draws in distinct_training_sets(facts).values() for design in draws]
    if len(designs) == 1 and len(spots) == 2:
        handles.append(_carries(axes, designs[0], spots["target"], spots["goal"]))
        labels.append("demonstrated")
    axes.set(xlim=(high[0], low[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set(xlabel="cm to the arm's left", ylabel="cm ahead")
    score_bar(figure, axes)
    legend_below(figure, handles, labels)
    caption = "From above, with the arm at the bottom. Each level has the mean score of all policies there."
    yield Chart("table-top", title, caption, figure)


def _spots(factor: Factor) -> pd.DataFrame:
    """In centimetres."""
    spots = pd.DataFrame(list(factor.positions.values()), list(factor.positions), ["ahead", "left"], float)
    return 100 * spots[["left", "ahead"]]


def _levels(axes: Axes, spots: pd.DataFrame, scores: pd.Series, marker: str, size: float) -> Line2D:
    """`size` is a marker's, in points. Returns the marker for a legend."""
    scores = scores.reindex(spots.index)
    colours = SCORE_COLOURS.with_extremes(bad=BLANK)(scores.to_numpy())
    axes.scatter(
        spots["left"],
        spots["ahead"],
        size**2,
        colours,
        marker=marker,
        edgecolors=INK,
        linewidths=0.5,
        zorder=2,
    )
    text_size = min(TEXT, 1.35 * size / max(2, *map(len, spots.index)))
    for level, left, ahead in spots.itertuples() if text_size >= SMALLEST_TEXT else ():
        axes.text(
            left, ahead, level, size=text_size, color=ink_on(scores[level]), ha="center", va="center_baseline"
        )
    return Line2D([], [], linestyle="", marker=marker, color=INK, markerfacecolor="white")


def _carries(axes: Axes, design: DesignFacts, targets: pd.DataFrame, goals: pd.DataFrame) -> Line2D:
    carries = dict.fromkeys(condition[:2] for condition, count in design.demonstrations.items() if count)
    pairs = [(target, goal) for target, goal in carries if target in targets.index and goal in goals.index]
    lines = [(targets.loc[target].to_numpy(), goals.loc[goal].to_numpy()) for target, goal in pairs]
    faintness = 3 / np.sqrt(max(len(pairs), 25))
    axes.add_collection(LineCollection(lines, color=COLOURS[5], linewidth=0.7, alpha=faintness, zorder=1))
    return Line2D([], [], color=COLOURS[5], linewidth=0.7)
