"""Whether a verdict depends on the rater: the report's own tests, run again on the rater's scores."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from pairlab.analysis.choice import describe_choice
from pairlab.analysis.comparisons import compare_all
from pairlab.analysis.entries import Entry, split_into_entries
from pairlab.analysis.facts import Facts
from pairlab.analysis.gaps import judged_gap
from pairlab.wording import Json

NEARLY_ALL = 0.9
"""The share of a verdict's trials from which the few that are not rated are passed over."""


class Question(NamedTuple):
    kind: str
    names: tuple[str, ...]


class Outcome(NamedTuple):
    verdict: str
    picked: str | None = None


Outcomes = dict[Question, Outcome]


def outcomes_of(trials: pd.DataFrame, facts: Facts) -> Outcomes:
    """Each verdict that these trials allow."""
    entries, found = split_into_entries(trials, facts), Outcomes()
    if entries[0].rules.picks_best and (choice := describe_choice(trials, facts)):
        found[Question("choice", ())] = Outcome(choice["verdict"], choice["name"])
    for entry in entries:
        if gap := judged_gap(entry.scored, entry.rules):
            found[Question("gap", (entry.name,))] = Outcome(gap["verdict"])
    for each in compare_all(entries, facts):
        if each["verdict"]:
            found[Question("comparison", (each["a"], each["b"]))] = Outcome(each["verdict"])
    return found


def check_verdicts(
    trials: pd.DataFrame, facts: Facts, entries: Sequence[Entry], reported: Outcomes, ratings: pd.Series
) -> list[Json]:
    """`ratings` is NaN but for the scored trials that the rater rated.

    Fewer trials decide less, so the rater's verdict on a part is held against the first scores of that part.
    """
    first, is_rated = trials["score"], ratings.notna()
    replaced = alone = outcomes_of(trials.assign(score=ratings.fillna(first)), facts)
    same_trials = reported
    if (first.notna() & ~is_rated).any():
        alone, same_trials = (
            outcomes_of(trials.assign(score=scores.where(is_rated)), facts) for scores in (ratings, first)
        )
    checks = []
    for question, outcome in reported.items():
        rated = is_rated.to_numpy()[_rows_behind(question, entries)]
        theirs, ours = alone.get(question), same_trials.get(question)
        depends: bool | None = None
        if replaced.get(question) != outcome or (ours == outcome != theirs):
            depends = True
        elif rated.mean() >= NEARLY_ALL or (theirs == outcome and outcome.verdict != "undecided"):
            depends = False
        shown = {"reported": outcome, "replaced": replaced.get(question), "first": ours, "rater": theirs}
        checks.append(
            {"kind": question.kind, "names": list(question.names), "depends": depends}
            | {"trials": len(rated), "rated": int(rated.sum())}
            | {key: one and one._asdict() for key, one in shown.items()}
        )
    return checks


def _rows_behind(question: Question, entries: Sequence[Entry]) -> pd.Index:
    if question.kind == "choice":
        return pd.concat(entry.history["score"] for entry in entries).dropna().index
    scored = pd.concat(entry.scored[["seen", "novel"]] for entry in entries if entry.name in question.names)
    return scored.index[scored["seen"] | scored["novel"]] if question.kind == "gap" else scored.index
