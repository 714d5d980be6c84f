"""Rows in which a further rater scores a trial again. They become ratings, and are no new trials."""

import re

import pandas as pd

from pairlab.analysis.factors import factor_columns
from pairlab.analysis.sheet.header import RATERS
from pairlab.analysis.sheet.identity import spelt_alike
from pairlab.analysis.sheet.spelling import heading, option, quoted, words_in
from pairlab.analysis.sheet.table import Table, first_true
from pairlab.analysis.trials import RATING_PREFIX
from pairlab.errors import UserError
from pairlab.wording import counted

MAX_RATERS = 20
_OF_A_TRIAL = ("policy", "design", "seed", "step", "checkpoint", "round", "placement", "trial")
_OF_A_RATING = re.compile(
    r"date|day|time|when|note|remark|comment|confiden|sure|reason|\bid\b|\brow\b|unnamed|^$"
)


def names_raters(table: Table) -> bool:
    """Whether the scorers are called raters, and so are not just operators who scored their own trials."""
    return "scorer" in table and (table.same_trials or heading(table.name("scorer")) in RATERS)


def merge_raters(table: Table, trials: pd.DataFrame) -> pd.DataFrame:
    """One row a trial, with the score of the rater who comes first in the sheet."""
    if table.is_study and "trial" in table:
        again = trials["trial"].notna() & trials.duplicated([*_OF_A_TRIAL, "scorer"])
        if (at := first_true(again)) is not None:
            raise UserError(
                f"Row {trials.index[at]} repeats the trial {trials['trial'].iloc[at]!r}. Delete it, or name "
                "its second rater under 'scorer'."
            )
    if "scorer" not in table or trials["scorer"].nunique(dropna=False) < 2:
        return trials
    name = table.name("scorer")
    raters = spelt_alike(trials["scorer"]).fillna("unnamed")
    said = names_raters(table)
    key, used = _trial_key(table, trials, raters)
    shared = raters.groupby(key).transform("nunique") > 1
    if not shared.any():
        if said:
            table.reading.append(f"No trial has two raters under {name!r}, so each row is a trial.")
        return trials
    repeats = shared & pd.DataFrame({"key": key, "rater": raters}).duplicated(keep=False)
    if "trial" not in table and not said and not _mirror_each_other(key, raters):
        table.reading.append(
            f"Each row counts as a trial, whoever scored it under {name!r}. If some rows score the same "
            "trial again, give each trial a number in a column called trial."
        )
        return trials
    different = f"If each row is a trial of its own, add {option('rater', '')}"
    if (at := first_true(repeats)) is not None or not (said or "trial" in table):
        raise UserError(
            f"Row {trials.index[at or 0]} may score the same trial as a row by someone else under {name!r}, "
            "but nothing tells for sure which rows are one trial. Give each trial a number of its own in a "
            f"column called trial. {different}"
        )
    if not table.same_trials and (column := _differs(table, trials, key, shared, used)) is not None:
        raise UserError(
            f"Rows by different people under {name!r} look like one trial, yet differ under {column!r}. If "
            f"they are ratings of one trial, add {option('rater', name)}. {different}"
        )
    return _merged(table, trials, key, raters)


def _trial_key(table: Table, trials: pd.DataFrame, raters: pd.Series) -> tuple[pd.Series, list[int]]:
    """A number for each trial, and the unread columns that it took to tell one rater's trials apart."""
    key = trials.groupby([*_OF_A_TRIAL, *factor_columns(trials)], dropna=False).ngroup()
    used: list[int] = []

    def repeats(key: pd.Series) -> int:
        return pd.DataFrame({"key": key, "rater": raters}).duplicated().sum()

    others = [table.roles[role][0] for role in ("split", "block", "sitting") if role in table]
    for column in [*others, *(n for n in table.unread() if not _of_a_rating(table, n))]:
        if not (before := repeats(key)):
            break
        finer = key.groupby([key.to_numpy(), table.texts[column][trials.index].to_numpy()]).ngroup()
        # A column with another value on every row, such as a row number, would hide every second rating.
        if repeats(finer) < before and finer.nunique() < len(finer):
            key, used = finer, [*used, column]
    return key, used


def _of_a_rating(table: Table, column: int) -> bool:
    return bool(_OF_A_RATING.search(" ".join(words_in(table.names[column]))))


def _mirror_each_other(key: pd.Series, raters: pd.Series) -> bool:
    """Whether each scorer has the same trials, and as many of each."""
    sizes = key.groupby([key.to_numpy(), raters.to_numpy()]).size().groupby(level=0)
    return (sizes.size() == raters.nunique()).all() and (sizes.nunique() == 1).all()


def _differs(
    table: Table, trials: pd.DataFrame, key: pd.Series, shared: pd.Series, used: list[int]
) -> str | None:
    """The name of a column that is never the same in two rows that seem to be one trial."""
    for column in table.unread():
        if column not in used and not _of_a_rating(table, column):
            texts = table.texts[column][trials.index[shared]]
            if (texts != "").all() and (texts.groupby(key[shared].to_numpy()).nunique() > 1).all():
                return table.names[column]
    return None


def _merged(table: Table, trials: pd.DataFrame, key: pd.Series, raters: pd.Series) -> pd.DataFrame:
    rank, names = pd.factorize(raters)
    first = rank == pd.Series(rank).groupby(key.to_numpy()).transform("min").to_numpy()
    further = [names[each] for each in sorted(set(rank[~first].tolist()))]
    if len(further) > MAX_RATERS:
        raise UserError(f"It has {len(further)} further raters, and the limit is {MAX_RATERS}. Use --where.")
    merged = trials[first].copy()
    for rater in further:
        own = ~first & (raters == rater).to_numpy()
        ratings = key[first].map(pd.Series(trials["score"][own].to_numpy(), key[own].to_numpy()))
        earlier = merged.get(RATING_PREFIX + rater, ratings)
        merged[RATING_PREFIX + rater] = ratings.where(ratings.notna(), earlier.to_numpy()).to_numpy()
    table.reading.append(
        f"By {table.name('scorer')!r}, {quoted(further)} scored {counted(key[~first].nunique(), 'trial')} "
        "again. Those rows are ratings, and no new trials: the score is from the rater who comes first in "
        f"the sheet. Add {option('rater', '')} if each row is a trial of its own."
    )
    return merged
