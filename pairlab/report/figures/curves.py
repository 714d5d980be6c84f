"""Figures with one line a policy: stages, geometry, training and sittings."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from pairlab.analysis.facts import Facts
from pairlab.analysis.words import SPLIT_NAMES, splits_to_show, unit_noun
from pairlab.report.figures.canvas import (
    LETTER,
    Chart,
    canvas,
    house_style,
    legend_below,
    look,
    render,
    score_axis,
    shortened,
)
from pairlab.wording import Json

HEIGHT = 1.95
CENTIMETRES = 100


def funnel(summary: Json) -> Iterator[Chart]:
    def shares(policy: Json) -> list[Json]:
        reached = policy["funnel"]["reached"].values() if policy["funnel"] else []
        return [
            {"at": index, "score": share, "low": share, "high": share} for index, share in enumerate(reached)
        ]

    title = "How far trials got"
    for figure, axes in _lines(summary, shares, "stage", "trials that reached it"):
        reached = next(policy["funnel"]["reached"] for policy in summary["policies"] if policy["funnel"])
        stages = [shortened(stage, 18) for stage in reached]
        upright = len(stages) * max(map(len, stages)) > 45
        axes.set_xticks(range(len(stages)), stages, rotation=90 if upright else 0)
        figure.set_figheight(figure.get_figheight() + LETTER * max(map(len, stages)) * upright)
        yield Chart(
            "stage-funnel",
            title,
            "The steepest drop is the stage at which a policy most often fails.",
            figure,
        )


def geometry(summary: Json) -> Iterator[Chart]:
    bands = "Trials are pooled into bands of about equal size; bars are intervals."
    for key, title, label, scale, caption in (
        ("distance", "Score against transport distance", "from target to goal, cm", CENTIMETRES, bands),
        (
            "direction",
            "Score against transport direction",
            "direction of the carry, degrees",
            1,
            "0° is away from the arm, 90° to its left and −90° to its right.",
        ),
        (
            "nearest",
            "Score against the nearest demonstration",
            f"to the nearest demonstrated {summary['noun']}, cm",
            CENTIMETRES,
            f"The distance combines those of all factors. Seen {summary['noun']}s stand at zero.",
        ),
    ):

        def scaled(policy: Json, key: str = key, scale: int = scale) -> list[Json]:
            return [band | {"at": scale * band["at"]} for band in policy[f"by_{key}"]]

        for figure, _ in _lines(summary, scaled, label):
            yield Chart(f"score-by-{key}", title, caption, figure)


def unseen_pairs(summary: Json) -> Iterator[Chart]:
    def scores(policy: Json) -> list[Json]:
        return [
            one | {"at": one["unseen_pairs"]} for one in policy["by_unseen_pairs"] if one["split"] == "novel"
        ]

    title = "Novel score against unseen pairs"
    for figure, axes in _lines(summary, scores, "pairs of levels never shown together"):
        _whole_numbers(axes)
        caption = (
            "Novel conditions only. A falling line means that a policy needs to have seen levels together."
        )
        yield Chart("by-unseen-pairs", title, caption, figure)


def steps(summary: Json) -> Iterator[Chart]:
    splits = splits_to_show(summary)
    unsplit = any(not any(policy[split] for split in splits) for policy in summary["policies"])
    for part in [*splits, *["overall"] * unsplit]:

        def scores(policy: Json, part: str = part) -> list[Json]:
            return [each[part] | {"at": each["step"]} for each in policy["by_step"] if each[part]]

        title = f"{SPLIT_NAMES.get(part, part).capitalize()} score against training steps"
        for figure, axes in _lines(summary, scores, "training steps"):
            _whole_numbers(axes)
            yield Chart(
                f"{part.replace('_', '-')}-score-by-steps",
                title,
                "Each checkpoint that was tested, with its interval.",
                figure,
            )


def demonstrations(summary: Json, facts: Facts) -> Iterator[Chart]:
    entries = [one for one in summary["policies"] if one["novel_to_all"] and one["demonstrations"]]
    several_policies = len({one["policy"] for one in entries}) > 1
    lines: dict[str, list[Json]] = {}
    for one in sorted(entries, key=lambda one: -one["demonstrations"]):
        name = one["strategy"] or one["design"]
        point = one["novel_to_all"] | {"at": one["demonstrations"]}
        policy = facts.display_names.get(one["policy"], one["policy"])
        lines.setdefault(f"{policy} ({name})" if several_policies else name, []).append(point)
    if all(points[0]["at"] == points[-1]["at"] for points in lines.values()):
        return
    simulated = "simulated " if summary["simulated"] else ""
    title, by_strategy = (
        "Novel score against demonstrations",
        {"policies": [{"name": name} for name in lines]},
    )
    for figure, _ in _lines(
        by_strategy, lambda one: lines[one["name"]], "demonstrations", f"{simulated}task score"
    ):
        caption = (
            f"On the {summary['noun']}s that no design showed. Bars are intervals over those and the seeds."
        )
        yield Chart("score-by-demonstrations", title, caption, figure)


def drift(summary: Json) -> Iterator[Chart]:
    def scores(policy: Json) -> list[Json]:
        return [each | {"at": each["sitting"]} for each in policy["by_sitting"]]

    title = "Drift over the sittings"
    for figure, axes in _lines(summary, scores, "sitting"):
        _whole_numbers(axes)
        unit = unit_noun(summary)
        caption = f"Where all policies move together, suspect the rig, the light or that sitting's {unit}s."
        yield Chart("drift", title, caption, figure)


def losses(summary: Json, facts: Facts) -> Iterator[Chart]:
    title = "Training loss"
    figure, axes = canvas(HEIGHT)
    handles = {}
    for index, policy in enumerate(summary["policies"]):
        own = [
            c
            for c in facts.checkpoints
            if c.losses and (c.policy, c.design) == (policy["policy"], policy["design"])
        ]
        longest = {each.seed: each.losses for each in sorted(own, key=lambda each: len(each.losses))}
        for curve in longest.values():
            line = axes.plot(*zip(*curve, strict=True), linewidth=1, markevery=[-1], **look(index))
            handles[policy["name"]] = line[0]
    if handles:
        _loss_axes(axes)
        legend_below(figure, list(handles.values()), list(handles))
        yield Chart(
            "training-loss",
            title,
            "One line a run. Losses of different model families are not comparable.",
            figure,
        )


def loss_image(title: str, curve: Sequence[tuple[int, float]]) -> bytes:
    """One run's loss, as PNG."""
    with house_style():
        figure, axes = canvas(HEIGHT)
        axes.plot(*zip(*curve, strict=True), linewidth=1, markevery=[-1], **look(0))
        _loss_axes(axes)
        return render(figure, title)["png"]


def _loss_axes(axes: Axes) -> None:
    axes.set(xlabel="training steps", ylabel="loss", yscale="log")
    axes.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=12))
    axes.yaxis.grid(True)
    _whole_numbers(axes)


def _lines(
    summary: Json,
    points_of: Callable[[Json], Sequence[Json]],
    across: str,
    up: str = "task score",
) -> Iterator[tuple[Figure, Axes]]:
    """One figure, or none where no policy has two points to join."""
    curves = [(index, policy["name"], points_of(policy)) for index, policy in enumerate(summary["policies"])]
    curves = [curve for curve in curves if curve[2]]
    if all(len(points) < 2 for _, _, points in curves):
        return
    figure, axes = canvas(HEIGHT)
    extent = np.ptp([point["at"] for _, _, points in curves for point in points])
    nudges = (np.arange(len(curves)) - (len(curves) - 1) / 2) * extent * min(0.015, 0.08 / len(curves))
    handles = []
    for (index, _, points), nudge in zip(curves, nudges, strict=True):
        at, score, low, high = (
            np.array([point[key] for point in points]) for key in ("at", "score", "low", "high")
        )
        axes.vlines(at + nudge, low, high, color=look(index)["color"], linewidth=1, alpha=0.5)
        handles += axes.plot(at + nudge, score, **look(index))
    axes.set(xlabel=across, ylabel=up)
    axes.locator_params("x", nbins=6)
    score_axis(axes.yaxis)
    legend_below(figure, handles, [name for _, name, _ in curves])
    yield figure, axes


def _whole_numbers(axes: Axes) -> None:
    axes.xaxis.set(major_locator=MaxNLocator(4, integer=True), major_formatter="{x:,.0f}")
