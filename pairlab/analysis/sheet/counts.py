"""Rows that stand for several trials: counts such as 7/10, successes, and rates."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from math import isnan

import numpy as np
import pandas as pd

from pairlab.analysis.sheet import cells
from pairlab.analysis.sheet.spelling import (
    code,
    count,
    is_date,
    number,
    rate_of,
    share,
)
from pairlab.analysis.sheet.table import Table
from pairlab.analysis.sheet.tally import Tally, trials_in_headings
from pairlab.analysis.sheet.values import DATE_FOR_COUNT, grouped_number, score_reader
from pairlab.errors import UserError

MAX_ROUNDING = 0.01
"""How far a rate may lie from a whole number of successes, however few digits it has."""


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
        raise UserError(f"It stands for over {cells.MAX_ROWS:,} trials, which is the limit. Split it.")


def expand(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each trial that the `successes` and `trials` of these rows stand for."""
    successes, trials = (rows.pop(name).to_numpy() for name in ("successes", "trials"))
    check_trials(trials.sum())
    if not trials.any():
        raise UserError("Its counts add up to no trials. Fill them in.")
    of_row = np.repeat(np.arange(len(rows)), trials)
    within = np.arange(len(of_row)) - (trials.cumsum() - trials)[of_row]
    return rows.take(of_row).assign(score=(within < successes[of_row]).astype(float))


def _stated(table: Table, index: int) -> Iterable[int | None]:
    """Each row's trials, or else its failures, where a column or an option gives them."""
    for role in ("trials", "failures"):
        if role in table:
            column = table.roles[role][index % len(table.roles[role])]
            values = table.values(table.texts[column], role, _natural, "Int64")
            return values.to_numpy(object, na_value=None)
    given = table.given.get("trials") or trials_in_headings(table)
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
