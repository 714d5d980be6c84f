"""Figures with one row a policy: scores, gaps, seeds and times."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pairlab.analysis.words import SPLIT_NAMES, splits_to_show
from pairlab.report.figures.canvas import (
    BLANK,
    COLOURS,
    INK,
    SPLIT_LOOKS,
    Chart,
    canvas,
    legend_below,
    score_axis,
    wrapped,
)
from pairlab.wording import Json, level, points


def seen_against_novel(summary: Json) -> Iterator[Chart]:
    policies = [policy for policy in summary["policies"] if policy["overall"]]
    if not policies:
        return
    parts = splits_to_show(summary)
    title = f"Seen against novel {summary['noun']}s" if {"seen", "novel"} <= set(parts) else "Task scores"
    unsplit = [None if any(policy[part] for part in parts) else policy["overall"] for policy in policies]
    series = {part: [policy[part] for policy in policies] for part in parts} | (
        {"overall": unsplit} if any(unsplit) else {}
    )
    figure, axes = _rows(policies, "task score")
    handles = [
        intervals(axes, scores, "score", offset, SPLIT_LOOKS[part])
        for (part, scores), offset in zip(series.items(), _offsets(len(series)), strict=True)
    ]
    score_axis(axes.xaxis)
    if parts:
        legend_below(figure, handles, [SPLIT_NAMES.get(part, "split unknown") for part in series])
    yield Chart(
        "seen-vs-novel",
        title,
        f"Mean scores with their {level(summary['alpha'])} intervals.",
        figure,
    )


def gaps(summary: Json) -> Iterator[Chart]:
    policies = [policy for policy in summary["policies"] if policy["gap"]]
    if not policies:
        return
    title = "The gap"
    figure, axes = _rows(policies, "seen minus novel, in points")
    matched = [policy["confounding"] and policy["confounding"]["matched_gap"] for policy in policies]
    matched = [gap if gap and gap["low"] is not None else None for gap in matched]
    offsets = _offsets(1 + any(matched))
    handles = {
        "gap": intervals(axes, [p["gap"] for p in policies], "estimate", offsets[0], SPLIT_LOOKS["overall"])
    }
    if any(matched):
        hollow = {"color": COLOURS[2], "marker": "o", "markerfacecolor": "white"}
        handles["at equal exposure"] = intervals(axes, matched, "estimate", offsets[1], hollow)
    handles["margin"] = axes.axvspan(-summary["margin"], summary["margin"], color="#e3e7ec", zorder=0)
    axes.axvline(0, color=INK, linewidth=0.8, zorder=1)
    axes.xaxis.set_major_formatter(lambda gap, _: points(gap, 0))
    axes.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
    legend_below(figure, list(handles.values()), list(handles))
    caption = "An interval clear of zero shows a gap, and one inside the margin rules it out."
    if any(matched):
        caption += " Equal exposure allows for how often each part was demonstrated."
    yield Chart("gaps", title, caption, figure)


def seeds(summary: Json) -> Iterator[Chart]:
    policies = [policy for policy in summary["policies"] if len(policy["by_seed"]) > 1]
    if not policies:
        return
    title = "Each training seed"
    figure, axes = _rows(policies, "task score")
    parts = [part for part in splits_to_show(summary) if any(policy[part] for policy in policies)] or [
        "overall"
    ]
    handles = []
    for part, offset in zip(parts, _offsets(len(parts)), strict=True):
        dots = np.array(
            [(s[part], row + offset) for row, p in enumerate(policies) for s in p["by_seed"]], dtype=float
        )
        handles += axes.plot(*dots.T, linestyle="", alpha=0.75, **SPLIT_LOOKS[part])
    score_axis(axes.xaxis)
    legend_below(figure, handles, [SPLIT_NAMES.get(part, part) for part in parts])
    yield Chart("seeds", title, "One mark for each run, at its last checkpoint.", figure)


def times(summary: Json) -> Iterator[Chart]:
    policies = [policy for policy in summary["policies"] if policy["seconds_to_success"]]
    if not policies:
        return
    title = "Time to success"
    figure, axes = _rows(policies, "seconds")
    rows, spreads = range(len(policies)), [policy["seconds_to_success"] for policy in policies]
    for ends, width in ((("shortest", "longest"), 1.2), (("lower_quartile", "upper_quartile"), 7)):
        starts, stops = ([spread[end] for spread in spreads] for end in ends)
        axes.hlines(rows, starts, stops, color=COLOURS[0], linewidth=width)
    axes.plot([spread["median"] for spread in spreads], rows, "o", color=INK, markerfacecolor="white")
    axes.set_xlim(0, 1.05 * max(spread["longest"] for spread in spreads) or 1)
    axes.xaxis.grid(True)
    yield Chart(
        "time-to-success", title, "Completed trials only: the median, the middle half and the range.", figure
    )


def _rows(policies: Sequence[Json], label: str) -> tuple[Figure, Axes]:
    return labelled_rows([policy["name"] for policy in policies], label)


def labelled_rows(names: Sequence[str], label: str, inches: float = 0.36) -> tuple[Figure, Axes]:
    """An empty figure with one row, of that height, for each name."""
    figure, axes = canvas(0.5 + inches * len(names))
    axes.set_yticks(range(len(names)), [wrapped(name) for name in names])
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=label)
    axes.hlines(
        np.arange(0.5, len(names) - 1), 0, 1, color=BLANK, transform=axes.get_yaxis_transform(), zorder=0.5
    )
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return figure, axes


def _offsets(count: int) -> np.ndarray:
    return min(0.3, 0.75 / count) * (np.arange(count) - (count - 1) / 2)


def intervals(
    axes: Axes, values: Sequence[Json | None], key: str, offset: float, look: dict[str, Any]
) -> Artist:
    """A mark and a bar in each row that has a value. Returns the mark for a legend."""
    known = [
        (row + offset, value[key], value["low"], value["high"]) for row, value in enumerate(values) if value
    ]
    rows, middles, lows, highs = zip(*known, strict=True)
    axes.hlines(rows, lows, highs, color=look["color"])
    return axes.plot(middles, rows, linestyle="", **look)[0]
