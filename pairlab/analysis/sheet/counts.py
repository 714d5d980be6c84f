"""Rows that stand for several trials: counts such as 7/10, successes, and rates."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from math import isnan
from typing import Literal

import numpy as np
import pandas as pd

from pairlab.analysis.sheet import cells
from pairlab.analysis.sheet.score_columns import counts_up
from pairlab.analysis.sheet.spelling import (
    code,
    count,
    has_trials,
    heading,
    is_date,
    number,
    option,
    rate_of,
    share,
    words_in,
)
from pairlab.analysis.sheet.table import Table
from pairlab.analysis.sheet.values import DATE_FOR_COUNT, grouped_number, score_reader
from pairlab.analysis.trials import RATING_PREFIX
from pairlab.errors import UserError

Tally = Literal["counts", "successes", "rates", "percentages"]
"""What a score column holds, where its rows are not single trials."""

MAX_ROUNDING = 0.01
"""How far a rate may lie from a whole number of successes, however few digits it has."""
MIN_TRIAL_ROWS = 8
_RATE_WORDS = frozenset(["rate", "sr", "pc", "pct", "accuracy"])
_PERCENT_WORDS = frozenset(["%", "pc", "pct", "percent", "percentage"])
_STEPS = (0, 0.25, 0.5, 0.75, 1)
# These may as well count the demonstrations, or the grasps within one trial.
_OTHER_MEANING = re.compile("episodes|attempts|tries|runs")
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
    table.forget(["trial", "seconds", "stage"])  # each is of one trial
    return tally


def read_tally(table: Table, index: int, tally: Tally, score_map: Mapping[str, float]) -> pd.DataFrame:
    """Each row's successes and trials in the score column of this index. An empty cell has none of either."""
    column = table.roles["score"][index]
    texts, stated = table.texts[column], _stated(table, index)
    unscored = {code(name) for name, score in score_map.items() if isnan(score)}
    read = score_reader(score_map)

    def successes_and_trials(text: str, more: int | None) -> tuple[int, int]:
        if not text or code(text) in unscored:
            return 0, 0
        if own := count(text):
            return _checked(*own)
        if rate := rate_of(text):
            return _successes(*rate), rate[1]
        if is_date(text) and not (tally == "successes" and more and number(text)):
            raise ValueError(DATE_FOR_COUNT)
        if more is None:
            raise ValueError(
                "gives no number of trials. Write it as a count such as 7/10, or leave the cell empty. "
                "A code for no trials takes an option such as --score-map n/a="
            )
        if tally == "successes" and not text.endswith("%"):
            successes = grouped_number(text)
            return _checked(successes, successes + more if "failures" in table else more)
        if share(text) is None or code(text) in map(code, score_map):
            text = str(read(text))
        return _successes(text + "%" * (tally == "percentages" and not text.endswith("%")), more), more

    known: dict[tuple[str, int | None], tuple[int, int]] = {}
    pairs = list(zip(texts, stated, strict=True))
    for row, pair in zip(texts.index, pairs, strict=True):
        if pair not in known:
            try:
                known[pair] = successes_and_trials(*pair)
                check_trials(known[pair][1])
            except ValueError as error:
                raise table.mistake(row, "score", column, error) from None
    return pd.DataFrame([known[pair] for pair in pairs], texts.index, ["successes", "trials"])


def check_trials(trials: int) -> None:
    if trials > cells.MAX_ROWS:
        raise UserError(f"Its counts add up to over {cells.MAX_ROWS:,} trials, which is the limit. Split it.")


def expand(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each trial that the `successes` and `trials` of these rows stand for."""
    successes, trials = (rows.pop(name).to_numpy() for name in ("successes", "trials"))
    check_trials(trials.sum())
    if not trials.any():
        raise UserError("Its counts add up to no trials. Fill them in.")
    of_row = np.repeat(np.arange(len(rows)), trials)
    within = np.arange(len(of_row)) - (trials.cumsum() - trials)[of_row]
    return rows.take(of_row).assign(score=(within < successes[of_row]).astype(float))


def _tally(table: Table, score_map: Mapping[str, float]) -> Tally | None:
    if table.given.get("trials") == ["1"] and "trials" not in table:
        return None
    mapped = set(map(code, score_map))
    texts = {text for n in table.roles["score"] for text in table.texts[n].unique() if text}
    texts = {text for text in texts if code(text) not in mapped} if mapped else texts
    name, stated = table.name("score"), bool(table.given.get("trials"))
    if sample := next(filter(has_trials, sorted(texts)), None):
        if table.is_guess("trial") and "trial" in heading(table.name("trial")) and not stated:
            raise UserError(
                f"It numbers its trials under {table.name('trial')!r}, yet scores such as {sample!r} look "
                "like counts of several. If they are, add --column trial= and if they are one trial's "
                "points, add --column trials=1"
            )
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
        if not values <= {0, 1} and _look_like_rates(table, values, words, percent=percent):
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


def _counts_nothing(trials: pd.Series) -> bool:
    return counts_up(trials) or set(trials.unique()) <= {"", "1"}


def _look_like_rates(table: Table, values: set[float], words: set[str], *, percent: bool) -> bool:
    """By their heading, or because nothing in the sheet was tried twice."""
    if words & _RATE_WORDS:
        return True
    if max(values) > 1 or any(role in table for role in ("trial", "stage", "seconds")):
        return False
    fine = not values <= {*_STEPS}
    if len(table.roles["score"]) > 1:
        return fine or percent or len(table.texts) == 1
    if "policy" in table and 1 < table["policy"].nunique() == len(table.texts):
        return True
    if not fine or "placement" in table:
        return False
    labels = [n for n in table.texts if n not in table.roles["score"]]
    numbered = any(counts_up(table.texts[n]) for n in table.unread())
    return bool(labels) and not numbered and not table.texts.duplicated(labels).any()


def _stated(table: Table, index: int) -> Iterable[int | None]:
    """Each row's trials, or else its failures, where a column or an option gives them."""
    for role in ("trials", "failures"):
        if role in table:
            column = table.roles[role][index % len(table.roles[role])]
            values = table.values(table.texts[column], role, _natural, "Int64")
            return values.to_numpy(object, na_value=None)
    given = table.given.get("trials")
    return [int(given[index % len(given)]) if given else None] * len(table.texts)


def _natural(text: str) -> int:
    if (value := grouped_number(text)) < 0:
        raise ValueError("is below zero. Fix it.")
    return value


def _checked(successes: int, trials: int) -> tuple[int, int]:
    if not 0 <= successes <= trials:
        raise ValueError(f"means {successes} successes in {trials} trials, which cannot be. Fix it.")
    return successes, trials


def _successes(text: str, trials: int) -> int:
    """Those that give this rate, as far as its digits go."""
    rate = share(text)
    if rate is None or not 0 <= rate <= 1:
        raise ValueError("is no rate from 0 to 1, or from 0% to 100%. Fix it.")
    last_digit = int(Decimal(f"{rate:.6g}").as_tuple().exponent)
    successes = round(rate * trials)
    if trials and abs(successes / trials - rate) >= min(10.0**last_digit, MAX_ROUNDING) * 0.999:
        raise ValueError(
            f"is {rate * trials:.1f} successes in {trials} trials. A mean of partial scores does not show "
            "how they vary: give a row for each trial, or fix the figure."
        )
    return successes
