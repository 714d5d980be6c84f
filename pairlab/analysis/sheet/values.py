"""What the text of one cell means. Each reader raises ValueError with the rest of a sentence about it."""

import re
from collections.abc import Callable, Mapping
from math import isnan, nan

from pairlab.analysis.sheet.spelling import (
    FAILURES,
    SUCCESSES,
    TICKS,
    code,
    count,
    fold,
    is_date,
    number,
    share,
)
from pairlab.analysis.trials import BEST, COLUMNS, FIXED, NEW_LEVEL, NOVEL, SEEN, SEQUENTIAL
from pairlab.errors import UserError, suggest
from pairlab.stages import DEFAULT_SCORES

Reader = Callable[[str], object]

EMPTY = "empty"
"""The code in a score map that stands for an empty cell."""
DATE_FOR_COUNT = (
    "looks like a date, which is what a spreadsheet makes of a count such as 7/10. Format the column as "
    "text and type its counts again, or write them as 7 of 10."
)
_SPLITS = (
    {SEEN: SEEN, NOVEL: NOVEL, NEW_LEVEL: NEW_LEVEL, "unknown": None}
    | dict.fromkeys(("id", "iid", "in distribution", "in dist", "in domain"), SEEN)
    | dict.fromkeys(("ood", "unseen", "new", "out of distribution", "out of dist"), NOVEL)
    | dict.fromkeys(("out of domain", "held out"), NOVEL)
)
_TRUTHS = dict.fromkeys(("true", "yes", "y", "x", "1", "void", *sorted(TICKS)), True) | dict.fromkeys(
    ("false", "no", "n", "0"), False
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,'\s_])\d{3}(\1\d{3})*")
# Three digits after a mark may be thousands, so they are not taken for decimals.
_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,18})([.,](0{1,2}|0{4,}))?")


def parse_score_map(text: str) -> dict[str, float]:
    """`S=1,F=0` as a dict. A code with nothing after its `=` marks an unscored trial, and gives NaN."""
    scores: dict[str, float] = {}
    for entry in filter(str.strip, text.split(",")):
        name, _, value = (part.strip() for part in entry.rpartition("="))
        score = number(value) if value else nan
        if not name or score is None or not (isnan(score) or 0 <= score <= 1):
            raise UserError(
                f"--score-map cannot use {entry.strip()!r}. Give each code a score from 0 to 1, "
                "as in S=1,P=0.5,F=0."
            )
        if code(name) in map(code, scores):
            raise UserError(f"--score-map names {name!r} twice. Give it one score.")
        scores[name] = score
    return scores


def readers(score_map: Mapping[str, float]) -> dict[str, Reader]:
    """For each role, what turns the text of a filled cell into its value."""
    by_type: dict[str, Reader] = {"string": str, "Int64": whole_number, "float64": _measure}
    return {role: by_type.get(kind, str) for role, kind in COLUMNS.items()} | {
        "score": score_reader(score_map),
        "split": word_reader(_SPLITS),
        "stage": word_reader({stage: stage for stage in DEFAULT_SCORES}),
        "void": word_reader(_TRUTHS),
        "plan_kind": word_reader({kind: kind for kind in (FIXED, SEQUENTIAL, BEST)}),
        "step": grouped_number,
        "seconds": _seconds,
    }


def split_of(text: str) -> str | None:
    """The split that the text names, if any."""
    return _SPLITS.get(_words(text))


def whole_number(text: str) -> int:
    if not (match := _WHOLE_NUMBER.fullmatch(text)):
        raise ValueError("is not a whole number in plain digits. Fix it, or leave the cell empty.")
    return int(match[1])


def grouped_number(text: str) -> int:
    """A whole number, which may be grouped in thousands."""
    return whole_number(re.sub(r"\D", "", text) if _THOUSANDS.fullmatch(text) else text)


def word_reader(meanings: Mapping[str, object]) -> Reader:
    by_words = {_words(text): meaning for text, meaning in meanings.items()}

    def read(text: str) -> object:
        if _words(text) not in by_words:
            raise ValueError(f"is unknown. {suggest(text, meanings)}")
        return by_words[_words(text)]

    return read


def score_reader(score_map: Mapping[str, float]) -> Callable[[str], float]:
    """For the score of one trial."""
    scores: dict[str | float, float] = {**dict.fromkeys(SUCCESSES, 1.0), **dict.fromkeys(FAILURES, 0.0)}
    scores |= {code(name): score for name, score in score_map.items()}
    # On a scale of the user's own, such as 1 to 5, a 1 that the map leaves out is no full score.
    own_scale = any(isinstance(key, float) and not isnan(score) for key, score in scores.items())

    def read(text: str) -> float:
        if code(text) in scores:
            return scores[code(text)]
        if is_date(text):
            raise ValueError(DATE_FOR_COUNT)
        score = points[0] / points[1] if (points := count(text)) and points[1] else share(text)
        if score is None or own_scale:
            raise ValueError(
                "is unknown. Give every code a score from 0 to 1 with --score-map, as in S=1,F=0, "
                "or leave the cell empty if the trial is not scored."
            )
        if not 0 <= score <= 1:
            raise ValueError(
                "is outside 0 to 1. Fix it, or convert your scale, as in --score-map 2=1,1=0.5,0=0. "
                "If it counts successes, add --column trials=NAME, or their number, as in --column trials=10."
            )
        return score

    return read


def _words(text: str) -> str:
    return re.sub("[-_]", " ", fold(text))


def _measure(text: str) -> float:
    if (value := number(text)) is None:
        raise ValueError("is not a number. Fix it, or leave the cell empty.")
    return value


def _seconds(text: str) -> float:
    if (seconds := _measure(text)) < 0:
        raise ValueError("is below zero. Fix it, or leave the cell empty.")
    return seconds
