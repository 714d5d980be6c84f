"""Which pair each episode of a source shows: by its own columns, by a sheet, or by a rule."""

import re
from collections.abc import Sequence
from pathlib import Path

from pairlab.analysis.sheet.cells import Fit, Row, read_cells
from pairlab.analysis.sheet.header import fold, heading
from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.errors import UserError, suggest
from pairlab.store.datasets.columns import Columns

Labels = dict[int, Condition]
"""By the episode's index in its source."""

TARGET, GOAL, SHIFT = "placement.target", "placement.goal", "placement.shift"
_EPISODE_HEADINGS = ("episode", "episode_index", "episode_id", "ep")


def labels_in_columns(episodes: Sequence[Columns]) -> Labels:
    """An episode whose frames disagree, or leave a label blank, has none."""
    labels = {}
    for index, columns in enumerate(episodes):
        pairs = set(zip(columns.get(TARGET, ()), columns.get(GOAL, ()), strict=False))
        if len(pairs) == 1 and all(pair := pairs.pop()):
            labels[index] = Condition(*map(str, pair))
    return labels


def labels_by_rule(order: Sequence[Condition], *, per_pair: int, in_rounds: bool, episodes: int) -> Labels:
    """Each pair `per_pair` times running; or, in rounds, the whole order `per_pair` times."""
    if per_pair * len(order) != episodes:
        raise UserError(
            f"{per_pair} episodes for each of {len(order)} pairs make {per_pair * len(order)}, but the "
            f"dataset has {episodes}. Correct --per-pair or --order, or give the labels with --labels SHEET."
        )
    return {index: order[index % len(order) if in_rounds else index // per_pair] for index in range(episodes)}


def parse_order(text: str, matrix: Matrix) -> list[Condition]:
    """From `T1-G8,T2-G7`."""
    named: dict[str, list[Condition]] = {}
    for pair in matrix.pairs:
        named.setdefault(fold(str(pair)), []).append(pair)
    order = []
    for name in filter(None, map(str.strip, text.split(","))):
        if len(pairs := named.get(fold(name), [])) != 1:
            hint = "Use --labels SHEET." if pairs else suggest(name, map(str, matrix.pairs))
            raise UserError(f"--order names {name!r}, which is not one of the study's pairs. {hint}")
        order += pairs
    return order


def labels_in_sheet(path: Path, matrix: Matrix, *, episodes: int) -> Labels:
    try:
        return _read_sheet(path, matrix, episodes)
    except UserError as mistake:
        raise UserError(f"{path}: {mistake}") from None


def _read_sheet(path: Path, matrix: Matrix, episodes: int) -> Labels:
    headings = {
        "episode": _EPISODE_HEADINGS,
        "target": ("target", TARGET, heading(matrix.targets.name)),
        "goal": ("goal", GOAL, heading(matrix.goals.name)),
    }

    def places(row: Row) -> dict[str, list[int]]:
        cells = list(map(heading, row))
        found = {
            role: [[n for n, cell in enumerate(cells) if cell == name] for name in names]
            for role, names in headings.items()
        }
        return {role: next(filter(None, each), []) for role, each in found.items()}

    cells = read_cells(path, lambda row: Fit(sum(map(bool, places(row).values()))))
    columns = places(cells.header)
    for role, found in columns.items():
        if len(found) != 1:
            raise UserError(
                f"It has {len(found)} columns named {role}. Give it one each of episode, target and goal."
            )
    labels: Labels = {}
    for number, row in enumerate(cells.body, cells.first_row):
        episode, *levels = (
            cells.text(row[place]) if place < len(row) else "" for [place] in columns.values()
        )
        if not any(levels) or places(row) == columns:
            continue
        try:
            index = _episode(episode, episodes)
            pair = Condition(*map(_level, levels, (matrix.targets, matrix.goals)))
            if labels.setdefault(index, pair) != pair:
                raise ValueError(
                    f"labels episode {index} {pair}, and an earlier row {labels[index]}. Keep one."
                )
        except ValueError as mistake:
            raise UserError(f"Row {number} {mistake}") from None
    if not labels:
        raise UserError("It labels no episode. Give it a row for each, with its episode, target and goal.")
    return labels


def _episode(text: str, episodes: int) -> int:
    if not (number := re.fullmatch(r"(\d{1,9})([.,]00?)?", fold(text))) or int(number[1]) >= episodes:
        raise ValueError(
            f"names the episode {text!r:.40}. Give its index as LeRobot counts, from 0 to {episodes - 1}."
        )
    return int(number[1])


def _level(text: str, factor: Factor) -> str:
    if text in factor.levels:
        return text
    if not text:
        raise ValueError(f"has no {factor.name}. Give both ends of the pair, or leave both empty.")
    if len(alike := [level for level in factor.levels if fold(level) == fold(text)]) != 1:
        raise ValueError(
            f"names {text!r:.40}, which is no level of {factor.name}. {suggest(text, factor.levels)}"
        )
    return alike[0]
