"""Sentences on how a sheet's columns were read, and on those that were not."""

import re
from collections.abc import Iterator

import pandas as pd

from pairlab.analysis.sheet.score_columns import SCORE_WORDS, headed_by, stands_for
from pairlab.analysis.sheet.spelling import heading, is_outcome, number, option, quoted, words_in
from pairlab.analysis.sheet.table import Table
from pairlab.analysis.sheet.tally import Tally
from pairlab.analysis.trials import FACTOR_PREFIX, RATING_PREFIX
from pairlab.wording import counted, listed

MAX_LEVELS = 30
"""In an unread column that looks as if it separates conditions."""
MAX_SETTINGS = 8
"""Where those are numbers, which are more often measurements."""
MAX_HINTS = 4
_RUNS = re.compile(r"(training_)?(run|repeat|repetition|replicate)(_id|_no)?")
_MEANINGS = {
    "seed": "the training run's seed",
    "step": "the checkpoint's step",
    "trial": "the trial's name",
    "void": "the mark of a void trial",
    "seconds": "the trial's seconds",
    "trials": "the number of trials",
    "failures": "the number of failures",
    "look": "the batch after which results were seen",
    "plan_kind": "the kind of plan",
}
_TALLIES = {
    None: "the score",
    "counts": "successes out of trials",
    "successes": "the number of successes",
    "rates": "a success rate",
    "percentages": "a success rate in percent",
}


def describe_reading(table: Table, tally: Tally | None, trials: pd.DataFrame) -> list[str]:
    if table.is_study:
        return ["Read as a study's own table of trials.", *table.reading, *_of_unread(table, tally)]
    return [
        _of_roles(table, tally),
        *_of_rows(table, tally, trials),
        *table.reading,
        *_of_unread(table, tally),
    ]


def _of_roles(table: Table, tally: Tally | None) -> str:
    def meaning(role: str) -> str:
        if role.startswith((FACTOR_PREFIX, RATING_PREFIX)):
            return "a factor" if role.startswith(FACTOR_PREFIX) else "a further rater's score"
        if role == "score" and (headed := headed_by(table)[0]):
            return f"{_TALLIES[tally]} of one {' and '.join(headed)} each"
        return _TALLIES[tally] if role == "score" else _MEANINGS.get(role, f"the {role}")

    roles = sorted(table.roles.keys() - {"successes"}, key=lambda role: (table.roles[role], role))
    plain = [role for role in roles if table.has_own_name(role) and meaning(role) == f"the {role}"]
    parts = [
        f"{quoted(table.names[n] for n in table.roles[role])} as {meaning(role)}"
        for role in roles
        if role not in plain
    ]
    if plain:
        parts.append(f"{listed([repr(table.name(role)) for role in plain], len(plain))} as named")
    return f"Read {'; '.join(parts)}."


def _of_rows(table: Table, tally: Tally | None, trials: pd.DataFrame) -> Iterator[str]:
    several = stands_for(table) == "policy"
    if "policy" not in table and not several and trials["policy"].nunique() == 1:
        yield "No column names a policy, so all trials are of one."
    if tally:
        yield f"The counts stand for {counted(len(trials), 'trial')}, each a success or a failure."
    elif several:
        yield "The scores in one row are paired, as trials from one placement."
    elif "placement" in table and trials["policy"].nunique() > 1:
        yield f"Trials with the same {table.name('placement')!r} are paired."
    if not tally and "trials" not in table.given and "score" in table:
        partial = trials["score"][trials["score"] * (1 if several else 4) % 1 > 0]
        if len(partial):
            yield (
                f"Each score, such as {partial.iloc[0]:.3g}, was taken for one trial's. If they are rates "
                "over several trials, --column trials=NAME says how many."
            )
    if (trials.groupby(["policy", "design", "seed"], dropna=False)["step"].nunique() > 1).any():
        yield f"The scores are those of each run's last {table.name('step')!r}. The others make a curve."


def _of_unread(table: Table, tally: Tally | None) -> Iterator[str]:
    unread = [column for column in table.unread() if column not in table.selected_by]
    if not unread:
        return
    names = [repr(table.names[n][:40]) if table.names[n] else f"column {n + 1}" for n in unread]
    yield f"Not read: {listed(names, 3 * MAX_HINTS)}."
    hints = (_hint(table, column, tally) for column in unread if table.names[column])
    yield from list(filter(None, hints))[:MAX_HINTS]


def _hint(table: Table, column: int, tally: Tally | None) -> str | None:
    """What an unread column looks like, if it has a few values that recur or names the rows of counts."""
    name, texts = table.names[column], table.texts[column]
    levels = [text for text in texts.unique() if text]
    wide = stands_for(table) == "policy"
    if wide and not tally and levels and all(map(is_outcome, levels[:MAX_LEVELS])):
        return f"{name!r} could be a setting, or a policy: if so, give --column score=NAME for each policy."
    if not 1 < len(levels) <= MAX_LEVELS:
        return None
    rows = texts[texts != ""].value_counts()
    numbers = all(number(text) is not None for text in levels)
    if numbers and _RUNS.fullmatch(heading(name)) and "seed" not in table and (tally or rows.min() > 2):
        return (
            f"The values of {name!r} are pooled here. If each is a training run, add {option('seed', name)} "
            "so that the verdicts allow for the differences between runs."
        )
    recur = len(levels) <= MAX_SETTINGS and rows.min() > 1 if numbers else tally or rows.mean() >= 2
    outcomes = all(map(is_outcome, levels))
    if (
        not recur
        or (outcomes and (tally or SCORE_WORDS & set(words_in(name))))
        or _tells_outcome(table, column)
    ):
        return None
    role = "goal" if "target" in table and "goal" not in table else "factor"
    hint = (
        f"{name!r} looks as if it separates conditions ({quoted(levels)}), which are pooled here. Add "
        f"{option(name, levels[0], '--where')} to keep one, or {option(role, name)} to tell them apart."
    )
    if "policy" in table:
        if table.texts.groupby(table["policy"])[column].agg(frozenset).nunique() > 1:
            return (
                f"{hint} The policies do not all have the same values there, so they may not be comparable."
            )
    elif outcomes:
        return f"{hint} If it holds a policy's scores, add --column score=NAME for each such column."
    elif not wide:
        return f"{hint} If it names the policy, {option('policy', name)} says so."
    return hint


def _tells_outcome(table: Table, column: int) -> bool:
    """Whether the column repeats the score or names a failure, so that to keep one value picks a result."""
    if any(word.startswith(("fail", "reward")) for word in words_in(table.names[column])):
        return True
    if (
        stands_for(table)
        or "score" not in table
        or not all(map(is_outcome, filter(None, table.texts[column].unique())))
    ):
        return False
    return bool((table["score"].groupby(table.texts[column]).nunique() == 1).all())
