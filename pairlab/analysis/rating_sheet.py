"""Ratings of a study's trials, from a sheet. See docs/raters.md."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from math import isnan
from pathlib import Path
from typing import NamedTuple

from pairlab.analysis.sheet.cells import Cells, Fit, Row, read_cells
from pairlab.analysis.sheet.header import fold
from pairlab.analysis.sheet.values import readers
from pairlab.analysis.trials import RATING_PREFIX
from pairlab.design.rubric import StageSettings
from pairlab.errors import UserError, suggest
from pairlab.naming import folded_name

_HEADINGS = {
    "trial": r"trials?([ _-]?(number|no|id))?",
    "stage": r"stages?|(stage[ _-])?reached",
    "score": r"scores?|ratings?",
    "rater": r"raters?([ _-]name)?|rated[ _-]by",
    "note": r"notes?|comments?",
    "scored_at": r"scored_at",
}
_REMARK = r" ?(\(.*\)|\[.*\]|[?#:*])?"
_CANNOT_RATE = ("void", "cannot be rated")
Opinion = tuple[str | None, float | None]
"""A stage, if one was named, and the score. Neither, for a clip that could not be rated."""


class SheetRating(NamedTuple):
    row: int
    trial: int
    rater: str
    stage: str | None
    score: float | None
    note: str | None


def read_ratings(path: Path, stages: Mapping[str, StageSettings], rater: str | None) -> list[SheetRating]:
    """One for each rater and trial. `stages` are by any name, and `rater` stands for rows that name none."""
    found: dict[tuple[str, int], SheetRating] = {}
    try:
        for one in _ratings(read_cells(path, _fit), stages, rater):
            if rater and folded_name(one.rater) != folded_name(rater):
                raise UserError(
                    f"Row {one.row} is by {one.rater!r:.60}, and --rater names {rater!r}. Leave out --rater."
                )
            earlier = found.setdefault((folded_name(one.rater), one.trial), one)
            if (earlier.stage, earlier.score) != (one.stage, one.score):
                raise UserError(
                    f"Rows {earlier.row} and {one.row} rate trial {one.trial} differently. Keep one of them, "
                    "or name their raters in a column `rater`."
                )
        if not found:
            raise UserError("It holds no rating. Give a stage or a score beside each trial's number.")
    except UserError as error:
        raise UserError(f"{path}: {error} Nothing was stored.") from None
    return list(found.values())


def _role(cell: object) -> str | None:
    text = fold(str(cell))
    if text.startswith(RATING_PREFIX):
        return RATING_PREFIX + str(cell).partition(".")[2].strip()
    return next(
        (role for role, names in _HEADINGS.items() if re.fullmatch(f"({names}){_REMARK}", text)), None
    )


def _fit(row: Row) -> Fit:
    roles = set(map(_role, row)) - {None}
    return Fit(("trial" in roles) + bool(roles - {"trial", "rater", "note"}), len(roles))


def _columns(header: Row) -> dict[str, int]:
    """The index of each role's column. Beside a column `rating.NAME`, the others are the operator's."""
    roles = [(role, index) for index, cell in enumerate(header) if (role := _role(cell))]
    if any(role.startswith(RATING_PREFIX) for role, _ in roles):
        roles = [(role, index) for role, index in roles if role == "trial" or role.startswith(RATING_PREFIX)]
    columns: dict[str, int] = {}
    for role, index in roles:
        if (first := columns.setdefault(role, index)) != index:
            raise UserError(f"The columns {header[first]!r} and {header[index]!r} are alike. Remove one.")
    if "scored_at" in columns:
        raise UserError(
            "It is a report's trials.csv, whose stages and scores are the first ones. Put the ratings in a "
            "column `rating.NAME`, with the rater's name."
        )
    if "trial" not in columns or not columns.keys() - {"trial", "rater", "note"}:
        raise UserError("It needs a header with the columns `trial`, and `stage` or `score`.")
    return columns


def _ratings(cells: Cells, stages: Mapping[str, StageSettings], rater: str | None) -> Iterator[SheetRating]:
    columns, read = _columns(cells.header), readers({})
    by_name = {fold(name): stage for name, stage in stages.items()}
    named = [role for role in columns if role.startswith(RATING_PREFIX)]

    @cache
    def opinion(text: str, *, may_be_score: bool) -> Opinion:
        if stage := by_name.get(fold(text)):
            return stage.name, stage.score
        if fold(text) in _CANNOT_RATE:
            return None, None
        with suppress(ValueError):
            if may_be_score and isinstance(score := read["score"](text), float) and not isnan(score):
                return None, score
        what = "no stage of this study" + " and no score from 0 to 1" * may_be_score
        raise ValueError(f"{text!r:.60} is {what}. {suggest(text, (one.name for one in stages.values()))}")

    for number, row in enumerate(cells.body, cells.first_row):
        texts = {role: cells.text(row[index]) if index < len(row) else "" for role, index in columns.items()}
        given = {role: text for role, text in texts.items() if text and role in ("stage", "score", *named)}
        if not given or _role(texts["trial"]) == "trial":
            continue
        try:
            if cells.is_text and any(map(cells.text, row[len(cells.header) :])):
                raise ValueError('there are more cells than in the header. Quote a cell such as "0,5".')
            trial = _trial(texts["trial"])
            opinions = {role: opinion(text, may_be_score=role != "stage") for role, text in given.items()}
            if len({opinions[role][1] for role in ("stage", "score") if role in opinions}) > 1:
                raise ValueError(
                    f"the study does not score {given['stage']} as {given['score']}. Give only one."
                )
            if not (named or texts.get("rater") or rater):
                raise ValueError("no rater is named. Add --rater NAME, or a column `rater`.")
        except ValueError as error:
            raise UserError(f"In row {number}, {error}") from None
        for role in list(opinions) if named else ["stage" if "stage" in opinions else "score"]:
            name = role.removeprefix(RATING_PREFIX) if named else texts.get("rater") or str(rater)
            yield SheetRating(number, trial, name, *opinions[role], texts.get("note") or None)


def _trial(text: str) -> int:
    """Also as Review heads it: "Trial 12"."""
    if not (match := re.fullmatch(r"(?:trial)? ?#?(\d{1,18})(?:[.,]0{1,2})?", fold(text))):
        raise ValueError(f"the trial {text!r:.60} is not a trial's number in plain digits.")
    return int(match[1])
