"""What a design covers and costs, as JSON and for the terminal."""

from collections.abc import Iterable, Mapping
from math import prod
from textwrap import fill
from typing import Any

from pairlab.design.graph import is_one_piece
from pairlab.design.matrix import Condition, Matrix
from pairlab.design.strategies import Design
from pairlab.design.variance import (
    mean_effective_resistance,
    mean_posterior_variance,
    mean_prediction_variance,
)
from pairlab.wording import counted

LINE_WIDTH = 100
MAX_CONDITIONS_LISTED = 200
_MARKS = {"demonstrated": "#", "novel": ".", "held out": "h", "reserved": "r", "forbidden": "x"}
_PLURALS = {"target": "targets", "goal": "goals"}


def describe(matrix: Matrix, design: Design, *, seconds_an_episode: float) -> dict[str, Any]:
    """Plain JSON values. Coverage is the share of all conditions. A figure that does not apply is None."""
    unshown = {
        _PLURALS.get(key, key): [level for level in factor.levels if (side, level) not in design.levels]
        for side, (key, factor) in enumerate(matrix.factors.items())
    }
    of_shown_levels = prod(len(set(levels)) for levels in zip(*design.pairs, strict=True)) - sum(
        design.levels.issuperset(enumerate(pair)) for pair in matrix.forbidden
    )
    demonstrations = sum(design.counts.values())
    return {
        "pairs": [list(pair) for pair in design.pairs],
        "factors": list(matrix.factors),
        "size": list(matrix.shape),
        "coverage": round(len(design.pairs) / matrix.size, 6),
        "novel_pairs": of_shown_levels - len(design.pairs),
        "new_level_pairs": matrix.size - len(matrix.forbidden) - of_shown_levels,
        "never_shown": unshown,
        "demonstrations_a_pair": design.demonstrations,
        "counts": list(design.counts.values()),
        "demonstrations": demonstrations,
        "recording_minutes": round(demonstrations * seconds_an_episode / 60, 2),
    } | _measures(matrix.without_held_out(), design)


def _measures(matrix: Matrix, design: Design) -> dict[str, Any]:
    pairs, count = design.pairs, len(matrix.factors)
    connected = len(design.levels) == sum(matrix.shape) and is_one_piece(matrix, pairs)
    figures = {
        "mean_posterior_variance": mean_posterior_variance(matrix, pairs),
        "mean_effective_resistance": mean_effective_resistance(matrix, pairs)
        if connected and count == 2
        else None,
        "mean_prediction_variance": mean_prediction_variance(matrix, pairs) if connected and count else None,
    }
    return {"connected": connected} | {key: figure and round(figure, 6) for key, figure in figures.items()}


def render(matrix: Matrix, description: Mapping[str, Any]) -> str:
    """The design's `grid`, and under it the facts of `describe`. No markup."""
    facts = _facts(matrix, description)
    indent = max(map(len, facts)) + 2
    table = [
        fill(text, LINE_WIDTH, initial_indent=name.ljust(indent), subsequent_indent=" " * indent)
        for name, text in facts.items()
    ]
    return "\n".join([grid(matrix, description["pairs"]), "", *table])


def grid(matrix: Matrix, demonstrated: Iterable[Iterable[str]]) -> str:
    """With two factors, the first down and the second across. With any other number, a row a condition."""
    shown = [Condition(*pair) for pair in demonstrated]
    if len(matrix.factors) != 2:
        return (
            "\n".join(_rows(matrix, shown)) if matrix.factors else "No factor varies: there is one condition."
        )
    status = (
        dict.fromkeys(matrix.pairs, "novel")
        | dict.fromkeys(matrix.reserved, "reserved")
        | dict.fromkeys(filter(matrix.is_held_out, matrix.pairs), "held out")
        | dict.fromkeys(matrix.forbidden, "forbidden")
        | dict.fromkeys(shown, "demonstrated")
    )
    legend = [f"{mark} {name}" for name, mark in _MARKS.items() if name in status.values()]
    down, across = matrix.factors.values()
    return "\n".join(
        [*_grid(matrix, status), "   ".join([*legend, f"({down.name} down, {across.name} across)"])]
    )


def _rows(matrix: Matrix, shown: list[Condition]) -> Iterable[str]:
    rows = [tuple(factor.name for factor in matrix.factors.values()), *shown[:MAX_CONDITIONS_LISTED]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    if len(shown) > MAX_CONDITIONS_LISTED:
        yield f"and {len(shown) - MAX_CONDITIONS_LISTED:,} more"


def _grid(matrix: Matrix, status: Mapping[Condition, str]) -> Iterable[str]:
    """Columns that do not fit on a line continue in a further block."""
    down, across = matrix.factors.values()
    margin = max(map(len, down.levels)) + 1
    blocks: list[list[str]] = [[]]
    for column in across.levels:
        if blocks[-1] and margin + len(" ".join(["", *blocks[-1], column])) > LINE_WIDTH:
            blocks.append([])
        blocks[-1].append(column)
    for columns in blocks:
        yield " ".join([" " * margin, *columns])
        for row in down.levels:
            marks = [f"{_MARKS[status[Condition(row, column)]]:^{len(column)}}" for column in columns]
            yield " ".join([row.ljust(margin), *marks]).rstrip()
        yield ""


def _facts(matrix: Matrix, description: Mapping[str, Any]) -> dict[str, str]:
    noun, minutes, new = matrix.noun, description["recording_minutes"], description["new_level_pairs"]
    time = f"{minutes / 60:,.1f} h" if minutes >= 120 else f"{max(minutes, 1):.0f} min"
    each = " to ".join(map(str, sorted({min(description["counts"]), max(description["counts"])})))
    cost = {
        "Demonstrations": f"{description['demonstrations']:,} ({each} a {noun})",
        "Recording time": f"about {time}",
    }
    if not matrix.factors:
        return cost
    unshown = [
        f"{level} (held out)" if level in factor.held_out else level
        for key, factor in matrix.factors.items()
        for level in description["never_shown"][_PLURALS.get(key, key)]
    ]
    apart = (
        "no: some levels are linked by no chain of demonstrated pairs"
        if noun == "pair"
        else "no: the demonstrated conditions cannot tell the effects of all levels apart"
    )
    facts = {
        "Coverage": f"{len(description['pairs']):,} of {counted(matrix.size, noun)} "
        f"({description['coverage']:.1%}); {description['novel_pairs']:,} novel"
        + (f", {new:,} with a new level" if new else ""),
        **cost,
        "Levels never shown": ", ".join(unshown) or "none",
        "Connected": "yes" if description["connected"] else apart,
    }
    additive = "mean_effective_resistance" if noun == "pair" else "mean_prediction_variance"
    for key in ("mean_posterior_variance", additive):
        if description[key] is not None:
            facts[key.replace("_", " ").capitalize()] = f"{description[key]:.3f} (lower is better)"
    return facts
