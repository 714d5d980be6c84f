"""What a design covers and costs, as JSON and for the terminal."""

from collections.abc import Iterable, Mapping
from textwrap import fill
from typing import Any

from pairlab.design.graph import is_one_piece
from pairlab.design.matrix import Condition, Matrix
from pairlab.design.strategies import Design
from pairlab.design.variance import mean_effective_resistance, mean_posterior_variance

MAX_PAIRS_FOR_VARIANCE = 1_600
LINE_WIDTH = 100
_MARKS = {"demonstrated": "#", "novel": ".", "reserved": "r", "forbidden": "x"}


def describe(matrix: Matrix, design: Design, *, seconds_an_episode: float) -> dict[str, Any]:
    """Plain JSON values. Coverage is the share of all pairs, and a figure that does not apply is None."""
    targets, goals = {pair.target for pair in design.pairs}, {pair.goal for pair in design.pairs}
    unshown_targets = [level for level in matrix.targets.levels if level not in targets]
    unshown_goals = [level for level in matrix.goals.levels if level not in goals]
    connected = not unshown_targets and not unshown_goals and is_one_piece(design.pairs)
    demonstrations = len(design.pairs) * design.demonstrations
    has_variance = matrix.has_positions and len(design.pairs) <= MAX_PAIRS_FOR_VARIANCE
    variance = mean_posterior_variance(matrix, design.pairs) if has_variance else None
    resistance = mean_effective_resistance(matrix, design.pairs) if connected else None
    return {
        "pairs": [list(pair) for pair in design.pairs],
        "size": [len(matrix.targets.levels), len(matrix.goals.levels)],
        "coverage": round(len(design.pairs) / len(matrix.pairs), 6),
        "novel_pairs": len(matrix.testable) - len(design.pairs),
        "never_shown": {"targets": unshown_targets, "goals": unshown_goals},
        "connected": connected,
        "demonstrations_a_pair": design.demonstrations,
        "demonstrations": demonstrations,
        "recording_minutes": round(demonstrations * seconds_an_episode / 60, 2),
        "mean_posterior_variance": variance and round(variance, 6),
        "mean_effective_resistance": resistance and round(resistance, 6),
    }


def render(matrix: Matrix, description: Mapping[str, Any]) -> str:
    """The matrix with targets down and goals across, and under it the facts of `describe`. No markup."""
    facts = _facts(matrix, description)
    indent = max(map(len, facts)) + 2
    table = [
        fill(text, LINE_WIDTH, initial_indent=name.ljust(indent), subsequent_indent=" " * indent)
        for name, text in facts.items()
    ]
    return "\n".join([grid(matrix, description["pairs"]), "", *table])


def grid(matrix: Matrix, demonstrated: Iterable[Iterable[str]]) -> str:
    status = (
        dict.fromkeys(matrix.pairs, "novel")
        | dict.fromkeys(matrix.reserved, "reserved")
        | dict.fromkeys(matrix.forbidden, "forbidden")
        | {Condition(*pair): "demonstrated" for pair in demonstrated}
    )
    legend = [f"{mark} {name}" for name, mark in _MARKS.items() if name in status.values()]
    axes = f"{matrix.targets.name} down, {matrix.goals.name} across"
    return "\n".join([*_grid(matrix, status), "   ".join([*legend, f"({axes})"])])


def _grid(matrix: Matrix, status: Mapping[Condition, str]) -> Iterable[str]:
    """Goals that do not fit on a line continue in a further block."""
    margin = max(map(len, matrix.targets.levels)) + 1
    blocks: list[list[str]] = [[]]
    for goal in matrix.goals.levels:
        if blocks[-1] and margin + len(" ".join(["", *blocks[-1], goal])) > LINE_WIDTH:
            blocks.append([])
        blocks[-1].append(goal)
    for goals in blocks:
        yield " ".join([" " * margin, *goals])
        for target in matrix.targets.levels:
            marks = [f"{_MARKS[status[Condition(target, goal)]]:^{len(goal)}}" for goal in goals]
            yield " ".join([target.ljust(margin), *marks]).rstrip()
        yield ""


def _facts(matrix: Matrix, description: Mapping[str, Any]) -> dict[str, str]:
    unshown = description["never_shown"]
    minutes = description["recording_minutes"]
    time = f"{minutes / 60:,.1f} h" if minutes >= 120 else f"{max(minutes, 1):.0f} min"
    apart = "no: some levels are linked by no chain of demonstrated pairs"
    facts = {
        "Coverage": f"{len(description['pairs']):,} of {len(matrix.pairs):,} pairs "
        f"({description['coverage']:.1%}); {description['novel_pairs']:,} novel",
        "Demonstrations": "{demonstrations:,} ({demonstrations_a_pair} a pair)".format_map(description),
        "Recording time": f"about {time}",
        "Levels never shown": ", ".join(unshown["targets"] + unshown["goals"]) or "none",
        "Connected": "yes" if description["connected"] else apart,
    }
    for key in ("mean_posterior_variance", "mean_effective_resistance"):
        if description[key] is not None:
            facts[key.replace("_", " ").capitalize()] = f"{description[key]:.3f} (lower is better)"
    return facts
