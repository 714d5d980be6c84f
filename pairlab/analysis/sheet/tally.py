"""Whether a sheet's rows are single trials, or stand for several."""

import re
from collections.abc import Mapping
from typing import Literal

import pandas as pd

from pairlab.analysis.sheet.ratings import names_raters
from pairlab.analysis.sheet.score_columns import counts_up
from pairlab.analysis.sheet.spelling import (
    code,
    has_trials,
    heading,
    number,
    option,
    share,
    words_in,
)
from pairlab.analysis.sheet.table import Table
from pairlab.analysis.trials import RATING_PREFIX
from pairlab.errors import UserError

Tally = Literal["counts", "successes", "rates", "percentages"]
"""What a score column holds, where its rows are not single trials."""

MIN_TRIAL_ROWS = 8
_RATE_WORDS = frozenset(["rate", "sr", "pc", "pct", "accuracy"])
_PERCENT_WORDS = frozenset(["%", "pc", "pct", "percent", "percentage"])
_POINTS_WORDS = frozenset(["progress", "points", "subtasks", "subgoals", "stages", "steps"])
_ONE_TRIAL = re.compile("trial|episode|rollout")
_STEPS = (0, 0.25, 0.5, 0.75, 1)
# These may as well count the demonstrations, or the grasps within one trial.
_OTHER_MEANING = re.compile("episodes|attempts|tries|runs")
_OUT_OF = re.compile(r"(?:\bn ?= ?|\bof |/ ?)(\d{1,9})(?: trials)?[)\]]?$", re.IGNORECASE)
_SURE = re.compile("trials|rollouts|out_of")
_HOW_MANY = (
    "Say how many trials each row has, with --column trials=NAME or a number, as in --column trials=10."
)


def tally_of(table: Table, score_map: Mapping[str, float]) -> Tally | None:
    """What the scores count, or None where a row is a trial. A column that counts nothing loses its role."""
    tally = _tally(table, score_map) if "score" in table and not table.is_study else None
    table.forget(["failures"] * (tally != "successes" or "trials" in table))
    if tally is None:
        table.forget(["trials"])
        return None
    if any(role.startswith(RATING_PREFIX) for role in table.roles):
        raise UserError("Its rows are counts, so a rating belongs to no one trial. Leave the ratings out.")
    if names_raters(table) and table["scorer"].nunique() > 1:
        raise UserError(
            f"Its counts are by several raters under {table.name('scorer')!r}, who may have scored the same "
            f"trials. Keep one with --where, or if each row has trials of its own, add {option('rater', '')}"
        )
    table.forget(["trial", "seconds", "stage"])  # each is of one trial
    return tally


def _tally(table: Table, score_map: Mapping[str, float]) -> Tally | None:
    if table.given.get("trials") == ["1"] and "trials" not in table:
        return None
    mapped = set(map(code, score_map))
    texts = {text for n in table.roles["score"] for text in table.texts[n].unique() if text}
    texts = {text for text in texts if code(text) not in mapped} if mapped else texts
    name, stated = table.name("score"), bool(table.given.get("trials") or trials_in_headings(table))
    if sample := next(filter(has_trials, sorted(texts)), None):
        if not stated:
            _refuse_points(table, sample)
        table.forget(["trials"] * all(map(has_trials, texts)))
        return "counts"
    values = {value for value in map(share, texts) if value is not None}
    words = {word for n in table.roles["score"] for word in words_in(table.names[n])}
    percent = any(text.endswith("%") for text in texts)
    above_one = any(value > 1 for value in values)
    could_be_single = not (above_one or words & _RATE_WORDS or "successes" in table)
    if could_be_single and table.is_guess("trials") and _counts_nothing(table["trials"]):
        table.forget(["trials"])
    if "failures" in table and ("successes" in table or "failures" in table.given or above_one):
        return "successes"
    if "trials" not in table and not stated:
        if "successes" in table.given or ("successes" in table and above_one):
            raise UserError(f"{name!r} counts successes, but not out of how many. {_HOW_MANY}")
        if values and _look_like_rates(table, values, words, percent=percent):
            raise UserError(
                f"The figures under {name!r} look like rates, and a rate is no single trial. {_HOW_MANY} "
                "If each is one trial's score, add --column trials=1"
            )
        return None
    if "successes" in table:
        return "successes"
    if words & (_RATE_WORDS | _PERCENT_WORDS):
        return "percentages" if above_one or (words & _PERCENT_WORDS and not values - {0, 1}) else "rates"
    counter = heading(table.name("trials")) if "trials" in table else ""
    sure = stated or bool(_SURE.search(counter))
    each = [int(text) for text in table.given.get("trials", []) if "trials" not in table]
    if each and max(each) < max(values, default=0) <= 100:
        return "percentages"
    if above_one and (sure or "score" not in words):
        return "successes"
    if percent or (sure and values != {0, 1} and values != {1}):
        return "rates"
    if (
        not sure
        and _OTHER_MEANING.search(counter)
        and values <= {*_STEPS}
        and len(table.texts) >= MIN_TRIAL_ROWS
    ):
        return None
    raise UserError(
        f"It is unclear whether {name!r} counts successes, is a rate, or scores one trial"
        + (f", beside {table.name('trials')!r}" if counter else "")
        + f". For successes, name it with {option('successes', name)}. For a rate, "
        + ("write 1 as 100%" if sure else f"add {option('trials', table.name('trials'))}")
        + ". For one trial a row, use --column trials=1"
    )


def _refuse_points(table: Table, sample: str) -> None:
    """`3/4` may be how far one trial got. Taken for four trials, it would make every interval too narrow."""
    name = table.name("score")
    if table.is_guess("trial") and _ONE_TRIAL.match(heading(table.name("trial"))):
        sign, fix = f"It numbers its trials under {table.name('trial')!r}", option("trial", "")
    elif _POINTS_WORDS & set(words_in(name)) and "successes" not in table.given:
        sign, fix = f"{name!r} sounds like the score of one trial", option("successes", name)
    else:
        return
    raise UserError(
        f"{sign}, yet scores such as {sample!r} look like counts of several. If they are, add {fix} and if "
        "they are one trial's points, add --column trials=1"
    )


def trials_in_headings(table: Table) -> list[str]:
    """As in `ACT (n=10)`, unless that may be the top of one trial's scale, or is just the number of rows."""
    columns = {table.names[column]: table.texts[column] for column in table.roles["score"]}
    found = [
        match[1] for name in columns if "score" not in words_in(name) and (match := _OUT_OF.search(name))
    ]
    if len(found) < len(columns) or "trial" in table:
        return []
    rows = [str((texts != "").sum()) for texts in columns.values()]
    several = any("%" in text or (number(text) or 0) > 1 for texts in columns.values() for text in set(texts))
    return found if several or found != rows else []


def _counts_nothing(trials: pd.Series) -> bool:
    return counts_up(trials) or set(trials.unique()) <= {"", "1"}


def _look_like_rates(table: Table, values: set[float], words: set[str], *, percent: bool) -> bool:
    """By their heading, or because nothing in the sheet was tried twice."""
    labels = [n for n in table.texts if n not in table.roles["score"]]
    if words & _RATE_WORDS and not values <= {0, 1}:
        return True
    if values <= {0, 1} and not (percent or words & _RATE_WORDS):
        return False
    if max(values) > 1 or any(role in table for role in ("trial", "stage", "seconds")):
        return False
    fine = percent or bool(words & _RATE_WORDS) or not values <= {*_STEPS}
    if len(table.roles["score"]) > 1:
        return fine or len(table.texts) == 1
    if "policy" in table and 1 < table["policy"].nunique() == len(table.texts):
        return True
    if not fine or "placement" in table:
        return False
    numbered = any(counts_up(table.texts[n]) for n in table.unread())
    return bool(labels) and not numbered and not table.texts.duplicated(labels).any()
