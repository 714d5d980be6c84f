"""Which condition each episode of a source shows: by its own columns, by a sheet, or by a rule."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from pairlab.analysis.sheet.cells import Fit, Row, read_cells
from pairlab.analysis.sheet.header import fold, heading
from pairlab.design.matrix import MAX_FACTORS, Condition, Factor, Matrix
from pairlab.errors import UserError, suggest
from pairlab.store.datasets.columns import Columns
from pairlab.wording import counted, listed

Labels = dict[int, Condition]
"""By the episode's index in its source."""

SHIFT = "placement.shift"
_EPISODE_HEADINGS = ("episode", "episode_index", "episode_id", "ep")


def label_columns(matrix: Matrix) -> list[str]:
    """The columns of a dataset that hold a condition's levels, in its order."""
    return [f"placement.{key}" for key in matrix.factors]


def labels_in_columns(episodes: Sequence[Columns], matrix: Matrix) -> Labels:
    """An episode whose frames disagree, or leave a level blank, has none. Without a factor, all have one."""
    labels, keys = {}, label_columns(matrix)
    for index, columns in enumerate(episodes):
        levels = [set(columns[key].ravel().tolist()) if key in columns else set() for key in keys]
        if all(len(found) == 1 and found.isdisjoint(("", None)) for found in levels):
            labels[index] = Condition(*(str(found.pop()) for found in levels))
    return labels


def labels_by_rule(order: Sequence[Condition], *, per_pair: int, in_rounds: bool, episodes: int) -> Labels:
    """Each condition `per_pair` times running; or, in rounds, the whole order `per_pair` times."""
    if per_pair * len(order) != episodes:
        conditions = counted(len(order), "pair" if all(len(one) == 2 for one in order) else "condition")
        raise UserError(
            f"{per_pair} episodes for each of {conditions} make {per_pair * len(order)}, but the "
            f"dataset has {episodes}. Correct --per-pair or --order, or give the labels with --labels SHEET."
        )
    return {index: order[index % len(order) if in_rounds else index // per_pair] for index in range(episodes)}


def parse_order(text: str, matrix: Matrix) -> list[Condition]:
    """From `T1-G8,T2-G7`: the levels of each condition, in the order of the factors."""
    factors, order = list(matrix.factors.values()), []
    for name in filter(None, map(str.strip, text.split(","))):
        if len(readings := list(islice(_readings(name.split("-"), factors), 2))) != 1:
            hint = "Use --labels SHEET." if readings else _how_to_write(name.split("-"), factors)
            raise UserError(f"--order names {name!r}, which is not one of the study's {matrix.noun}s. {hint}")
        order.append(Condition(*readings[0]))
    return order


def _readings(parts: Sequence[str], factors: Sequence[Factor]) -> Iterator[tuple[str, ...]]:
    """Each way to take the parts as one level of each factor, since a level may hold a hyphen itself."""
    if not factors and not parts:
        yield ()
    for end in range(1, len(parts) + 1) if factors else ():
        for level in _levels_like("-".join(parts[:end]), factors[0]):
            yield from ((level, *rest) for rest in _readings(parts[end:], factors[1:]))


def _how_to_write(parts: Sequence[str], factors: Sequence[Factor]) -> str:
    for part, factor in zip(parts, factors, strict=True) if len(parts) == len(factors) else ():
        if not _levels_like(part, factor):
            return f"{part!r} is no level of {factor.name}. {suggest(part, factor.levels)}"
    names, example = (factor.name for factor in factors), (factor.levels[0] for factor in factors)
    return f"Write it as {'-'.join(names)}, such as {Condition(*example)}."


def labels_in_sheet(path: Path, matrix: Matrix, *, episodes: int) -> Labels:
    if not matrix.factors:
        raise UserError(f"The study has no factor, so its episodes need no labels. Leave {path} out.")
    try:
        return _read_sheet(path, matrix, episodes)
    except UserError as mistake:
        raise UserError(f"{path}: {mistake}") from None


def _read_sheet(path: Path, matrix: Matrix, episodes: int) -> Labels:
    headings = _headings(matrix)
    needed = listed(list(headings), MAX_FACTORS)

    def places(row: Row) -> dict[str, list[int]]:
        cells = list(map(heading, row))
        found = {
            role: [[n for n, cell in enumerate(cells) if cell == name] for name in names]
            or [[n for n, cell in enumerate(row) if cell == role]]
            for role, names in headings.items()
        }
        return {role: next(filter(None, each), []) for role, each in found.items()}

    cells = read_cells(path, lambda row: Fit(sum(map(bool, places(row).values()))))
    columns = places(cells.header)
    for role, found in columns.items():
        if len(found) != 1:
            raise UserError(f"It has {len(found)} columns named {role}. Give it one each of {needed}.")
    labels: Labels = {}
    for number, row in enumerate(cells.body, cells.first_row):
        episode, *levels = (
            cells.text(row[place]) if place < len(row) else "" for [place] in columns.values()
        )
        if not any(levels) or places(row) == columns:
            continue
        try:
            index = _episode(episode, episodes)
            condition = Condition(*map(_level, levels, matrix.factors.values()))
            if labels.setdefault(index, condition) != condition:
                raise ValueError(
                    f"labels episode {index} {condition}, and an earlier row {labels[index]}. Keep one."
                )
        except ValueError as mistake:
            raise UserError(f"Row {number} {mistake}") from None
    if not labels:
        raise UserError(f"It labels no episode. Give it a row for each, with its {needed}.")
    return labels


def _headings(matrix: Matrix) -> dict[str, list[str]]:
    """What each column may be called, best first. A heading that could mean two columns means neither."""
    keys = {"episode": ["episode"]} | {
        key: [heading(prefix + key) for prefix in ("", "placement.", "factor.")] for key in matrix.factors
    }
    others = {key: [heading(factor.name)] for key, factor in matrix.factors.items()}
    others["episode"] = list(_EPISODE_HEADINGS)
    as_key, as_other = (Counter(name for names in each.values() for name in names) for each in (keys, others))
    return {
        role: [name for name in keys[role] if as_key[name] == 1]
        + [name for name in others[role] if as_other[name] == 1 and name not in as_key]
        for role in keys
    }


def _episode(text: str, episodes: int) -> int:
    if not (number := re.fullmatch(r"(\d{1,9})([.,]00?)?", fold(text))) or int(number[1]) >= episodes:
        raise ValueError(
            f"names the episode {text!r:.40}. Give its index as LeRobot counts, from 0 to {episodes - 1}."
        )
    return int(number[1])


def _level(text: str, factor: Factor) -> str:
    if not text:
        raise ValueError(f"has no {factor.name}. Give a level of each factor, or leave them all empty.")
    if len(alike := _levels_like(text, factor)) != 1:
        raise ValueError(
            f"names {text!r:.40}, which is no level of {factor.name}. {suggest(text, factor.levels)}"
        )
    return alike[0]


def _levels_like(text: str, factor: Factor) -> list[str]:
    return [text] if text in factor.levels else [one for one in factor.levels if _plain(one) == _plain(text)]


def _plain(text: str) -> str:
    """A spreadsheet may save the level 2 as 2.0."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", fold(text))
