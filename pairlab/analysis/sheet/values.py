"""What the text of one cell means. Each reader raises ValueError with the rest of a sentence about it."""

import re
from collections.abc import Callable, Mapping
from math import isfinite, isnan, nan

from pairlab.analysis.sheet.header import fold
from pairlab.analysis.trials import COLUMNS, NEW_LEVEL, NOVEL, SEEN
from pairlab.errors import UserError, suggest
from pairlab.stages import DEFAULT_SCORES

Reader = Callable[[str], object]

_SPLITS = (
    {"seen": SEEN}
    | dict.fromkeys(("novel", "unseen", "new"), NOVEL)
    | dict.fromkeys(("new level", "new_level", "new-level"), NEW_LEVEL)
    | {"unknown": None}
)
_TRUTHS = dict.fromkeys(("true", "yes", "y", "x", "1", "void"), True) | dict.fromkeys(
    ("false", "no", "n", "0"), False
)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,'\s_])\d{3}(\1\d{3})*")
# Three digits after a mark may be thousands, so they are not taken for decimals.
_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,18})([.,](0{1,2}|0{4,}))?")


def parse_score_map(text: str) -> dict[str, float]:
    """`S=1,F=0` as a dict. A code with nothing after its `=` marks an unscored trial, and gives NaN."""
    scores: dict[str, float] = {}
    for entry in filter(str.strip, text.split(",")):
        code, _, value = (part.strip() for part in entry.rpartition("="))
        score = _number(value) if value else nan
        if not code or score is None or not (isnan(score) or 0 <= score <= 1):
            raise UserError(
                f"--score-map cannot use {entry.strip()!r}. Give each code a score from 0 to 1, "
                "as in S=1,P=0.5,F=0."
            )
        if _code(code) in map(_code, scores):
            raise UserError(f"--score-map names {code!r} twice. Give it one score.")
        scores[code] = score
    return scores


def readers(score_map: Mapping[str, float]) -> dict[str, Reader]:
    """For each role, what turns the text of a filled cell into its value."""
    by_type: dict[str, Reader] = {"string": str, "Int64": _whole_number, "float64": _measure}
    return {role: by_type.get(kind, str) for role, kind in COLUMNS.items()} | {
        "score": _score_reader(score_map),
        "split": _word_reader(_SPLITS),
        "stage": _word_reader({stage: stage for stage in DEFAULT_SCORES}),
        "void": _word_reader(_TRUTHS),
        "step": _step,
        "seconds": _seconds,
    }


def _number(text: str) -> float | None:
    if not _NUMBER.fullmatch(text):
        text = fold(text).replace(",", ".").replace("−", "-")
        if not _NUMBER.fullmatch(text):
            return None
    return number if isfinite(number := float(text)) else None


def _measure(text: str) -> float:
    if (number := _number(text)) is None:
        raise ValueError("is not a number. Fix it, or leave the cell empty.")
    return number


def _seconds(text: str) -> float:
    if (seconds := _measure(text)) < 0:
        raise ValueError("is below zero. Fix it, or leave the cell empty.")
    return seconds


def _whole_number(text: str) -> int:
    if not (match := _WHOLE_NUMBER.fullmatch(text)):
        raise ValueError("is not a whole number in plain digits. Fix it, or leave the cell empty.")
    return int(match[1])


def _step(text: str) -> int:
    return _whole_number(re.sub(r"\D", "", text) if _THOUSANDS.fullmatch(text) else text)


def _word_reader(meanings: Mapping[str, object]) -> Reader:
    def read(text: str) -> object:
        if fold(text) not in meanings:
            raise ValueError(f"is unknown. {suggest(text, meanings)}")
        return meanings[fold(text)]

    return read


def _code(text: str) -> str | float:
    number = _number(text)
    return fold(text) if number is None else number


def _score_reader(score_map: Mapping[str, float]) -> Reader:
    scores = {"true": 1.0, "false": 0.0} | {_code(code): score for code, score in score_map.items()}
    # On a scale of the user's own, such as 1 to 5, a 1 that the map leaves out is no full score.
    own_scale = any(isinstance(code, float) and not isnan(score) for code, score in scores.items())

    def read(text: str) -> float:
        if _code(text) in scores:
            return scores[_code(text)]
        number = _number(text.removesuffix("%").strip())
        if number is None or own_scale:
            raise ValueError(
                "is unknown. Give every code a score from 0 to 1 with --score-map, as in S=1,F=0, "
                "or leave the cell empty if the trial is not scored."
            )
        score = number / 100 if text.endswith("%") else number
        if not 0 <= score <= 1:
            raise ValueError(
                "is outside 0 to 1. Fix it, or convert your scale, as in --score-map 2=1,1=0.5,0=0."
            )
        return score

    return read
