"""Rows that sum up other rows, and are no trials."""

import re
from math import nan

import numpy as np
import pandas as pd

from pairlab.analysis.sheet.score_columns import counts_up
from pairlab.analysis.sheet.spelling import FAILURES, SUCCESSES, count, fold, share
from pairlab.analysis.sheet.table import Table
from pairlab.design.settings import MAX_ENTRIES
from pairlab.errors import UserError
from pairlab.wording import listed

MAX_UNLABELLED = 3
"""Rows of totals, one under the other, that only their figures give away."""
ROUNDING = 0.0051
_LABEL = re.compile(
    r"(?:(?P<plain>(grand |sub-?)?totals?|sum|mean|avg|overall|success rate|median|std|stdev|sd|[%∑])"
    r"|(?P<total>.{1,40} total|total .{1,20})"
    r"|(?P<average>average)|all( \w+)?|rate|count|successes|.{1,40} (mean|average)|(mean|average) .{1,20})"
    r"[:.]?( ?\(.{1,20}\))?",
    re.IGNORECASE,
)
_NO_LABELS = ("score", "failures", "trials", "note", "tags", "stage", "scorer")


def drop_totals(table: Table) -> None:
    """Leave out rows of totals and means, known by their label or else by their figures."""
    if table.is_study or "score" not in table:
        return
    totals = _Totals(table)
    rows = totals.labelled()
    rows = sorted({*rows, *totals.unlabelled(np.delete(np.arange(len(table.texts)), rows))})
    if rows:
        numbers = table.texts.index[rows]
        table.texts = table.texts.drop(numbers)
        named = listed(list(map(str, numbers)))
        table.reading.append(
            f"Rows {named} sum up other rows, and were left out."
            if len(rows) > 1
            else f"Row {named} sums up other rows, and was left out."
        )


class _Totals:
    """Rows are known by their position."""

    def __init__(self, table: Table) -> None:
        self.table, self.texts = table, table.texts.to_numpy()
        figures = [_figures(table.texts[column]) for column in table.roles["score"]]
        self.values, self.trials = np.stack(figures, axis=-1)  # each by row and score column
        counters = [n for n in table.roles.get("trials", []) if not counts_up(table.texts[n])]
        tallies = [_figures(table.texts[column])[0] for column in counters]
        self.tallies = np.stack(tallies, axis=-1) if tallies else None
        self.policy = (
            pd.factorize(table["policy"])[0] if "policy" in table else np.zeros(len(self.texts), int)
        )
        others = {column for role in _NO_LABELS for column in table.roles.get(role, [])}
        self.labels = [column for column in table.texts if column not in others]

    def labelled(self) -> list[int]:
        totals, doubtful, policies = [], [], self.policy.max() + 1
        for column in self.labels:
            cells = self.table.texts[column].reset_index(drop=True)
            matches = {match[0]: match for match in map(_LABEL.fullmatch, cells.unique()) if match}
            labelled = cells[cells.isin(matches)] if matches else cells[:0]
            for text, group in labelled.groupby(labelled):
                label, rows = matches[text], group.index.to_numpy()
                if len(rows) == len(cells) or (len(rows) > policies and self._are(rows, 0, 0.5, 1)):
                    continue  # a policy, a level or a remark of that name
                if label["plain"] or (label["total"] and not self._are(rows, 0, 0.5, 1)):
                    totals += rows.tolist()
                elif len(rows) <= MAX_ENTRIES and not self._are(rows, 0, 1):
                    doubtful.append((label, rows))
        rest = np.delete(np.arange(len(self.texts)), [*totals, *(r for _, rows in doubtful for r in rows)])
        for label, rows in doubtful[:MAX_ENTRIES]:
            groups = ((row, rest[self.policy[rest] == self.policy[row]]) for row in rows)
            if all(self._sums_up(row, own) or self._sums_up(row, rest) for row, own in groups):
                totals += rows.tolist()
            elif label["average"] and not self._are(rows, 0, 0.5, 1):
                raise UserError(
                    f"Row {self.table.texts.index[rows[0]]} is labelled {label[0]!r}, but is not the mean of "
                    "the other rows. Delete it, or give it another name if it holds trials."
                )
        return totals

    def unlabelled(self, rest: np.ndarray) -> list[int]:
        """The last rows of each policy, where they hold the sum or the mean of its others."""
        totals = []
        for policy in np.unique(self.policy[rest])[:MAX_ENTRIES]:
            rows = rest[self.policy[rest] == policy]
            for size in range(min(MAX_UNLABELLED, len(rows) - 2), 0, -1):
                above, last = rows[:-size], rows[-size:]
                if all(self._stands_out(row, above) and self._sums_up(row, above) for row in last):
                    if not all(self._lacks_label(row, above) for row in last):
                        raise UserError(
                            f"Row {self.table.texts.index[last[0]]} holds the sum or the mean of the rows "
                            'above it. Delete it or label it "Total". If it does hold trials, move it up.'
                        )
                    totals += last.tolist()
                    break
        return totals

    def _are(self, rows: np.ndarray, *scores: float) -> bool:
        """Whether the rows hold single trials with these scores only."""
        values = self.values[rows]
        single = self.tallies is None or not (self.tallies[rows] > 1).any()
        return (
            single
            and not (self.trials[rows] > 1).any()
            and bool(np.isin(values[values == values], scores).all())
        )

    def _stands_out(self, row: int, above: np.ndarray) -> bool:
        """Whether the row's figures are of another kind than those above, or count all their trials."""
        one = np.array([row])
        if self._are(one, 0, 1):
            return False
        for trials in (self.tallies, self.trials):
            if trials is not None and (trials[above[:MAX_ENTRIES]] > 1).any():
                counted = np.where(np.isnan(self.values[above]), 0, trials[above]).sum(axis=0)
                whole = (trials[row] == counted) | (trials[row] == np.nansum(trials[above], axis=0))
                return not (trials[row] > 1).any() or whole.all()
        many = self.values[above].size >= 8 and "policy" not in self.table
        return self._lacks_label(row, above) or (
            (many or not self._are(one, 0, 0.25, 0.5, 0.75, 1)) and self._are(above, 0, 1)
        )

    def _lacks_label(self, row: int, above: np.ndarray) -> bool:
        return any(not self.texts[row, n] and all(self.texts[above, n]) for n in self.labels)

    def _sums_up(self, row: int, others: np.ndarray) -> bool:
        """Whether each of the row's scores is the sum or the mean of those in the other rows."""
        filled = ~np.isnan(self.values[row])
        if not (filled.any() and len(others) > 1):
            return False
        values, trials = self.values[others], self.trials[others]
        weights = np.where(np.isnan(values), 0, trials if self.tallies is None else self.tallies[others])
        with np.errstate(invalid="ignore", divide="ignore"):
            sums, rows, total = np.nansum(values, 0), (values == values).sum(0), np.nansum(weights, 0)
            means = [
                np.nansum(values / trials, 0) / rows,
                sums / total,
                np.nansum(values * weights, 0) / total,
            ]
        stated = self.values[row] / self.trials[row]
        fits = [np.abs(mean - stated / scale) <= ROUNDING for mean in means for scale in (1, 100)]
        fits.append((stated > 1) & (np.abs(means[0] - stated) <= 100 * ROUNDING))  # of bare percentages
        fits.append(np.isclose(sums, self.values[row]))
        if self.tallies is not None:  # the successes that the rates stand for
            fits.append(np.nansum((values * weights).round(), 0) == self.values[row])
        return bool(np.any(fits, axis=0)[filled].all())


def _figures(texts: pd.Series) -> np.ndarray:
    """The cells' values or successes, NaN where they hold none, and their numbers of trials."""
    codes, distinct = pd.factorize(texts)
    return np.array(list(map(_figure, distinct)), float)[codes].T


def _figure(text: str) -> tuple[float, int]:
    if (value := share(text)) is not None:
        return value, 1
    if (counted := count(text)) and counted[1]:
        return counted
    return 1 if fold(text) in SUCCESSES else 0 if fold(text) in FAILURES else nan, 1
