"""Which columns hold the scores: one, or one for each policy."""

import re
from collections.abc import Mapping

import pandas as pd

from pairlab.analysis.sheet.header import RATERS
from pairlab.analysis.sheet.spelling import (
    code,
    fold,
    has_trials,
    heading,
    is_date,
    is_outcome,
    number,
    option,
    quoted,
    words_in,
)
from pairlab.analysis.sheet.table import Table
from pairlab.analysis.sheet.values import DATE_FOR_COUNT, split_of
from pairlab.analysis.trials import RATING_PREFIX
from pairlab.design.settings import MAX_ENTRIES
from pairlab.errors import MAX_CHOICES_LISTED, UserError

SAMPLE_ROWS = 200
MAX_SEARCHED = 4 * MAX_ENTRIES
"""Columns, for those that hold scores."""
SCORE_WORDS = frozenset(["ok", "pass", "passed", "success", "successes", "succeeded", "successful"]).union(
    ["score", "scores", "result", "outcome", "rate", "sr", "%"]
)
_TRIAL_WORDS = frozenset(["trials", "n", "attempts", "rollouts", "episodes", "total"])
_POLICY = re.compile(
    r"(act|dp|bc|rdt|octo)\b|.*(vla|diffusion|gr00t|groot|vq ?bet|tdmpc|baseline|ours|policy|model)"
    r"|.*(ckpt|checkpoint)|(pi|π) ?0|[a-z]$|v\d|(step )?\d{3,}$|\d+k$"
)
# Headings of totals, of what happened in a trial, and of its setting.
_SUMMARY = re.compile(r"(sum|mean|avg|average|overall|all)?|(diff|difference|delta|both|either|agree)\b.*")
_NO_POLICY = re.compile(
    rf"\b({'|'.join(RATERS)}|scorer|operator|rating|reach|approach|grasp|grab|pick|lift|transport|place|releas"
    r"|drop|insert|touch|colli|stage|subtask|timeout|light|lamp|distract|clutter|valid|first|second|final"
    r"|strict|lenient|partial)"
    r"|\b(is|has|was|on|off|done|complete|finished|retry|retried|reset|terminated|truncated)\b"
)
_LEVEL = re.compile(
    r"([tg]|target|goal|task|trial|try|run|seed|scene|pos|position|object|day) ?(\d+|\b[a-z])"
)
_DATES = re.compile(r"\b(dates?|datetime|day|time|timestamp|when|month|at)\b")


def find_score_columns(table: Table, score_map: Mapping[str, float]) -> None:
    """Settle the role `score`, which takes over from `successes`, and the roles that count trials."""
    if "successes" in table and _successes_are_the_score(table):
        table.roles["score"] = table.roles["successes"]
    else:
        table.forget(["successes"])
    if (
        table.is_guess("score")
        and table.has_own_name("stage")
        and "score" not in heading(table.name("score"))
    ):
        table.forget(["score", "successes"])
    if "score" not in table and "stage" not in table:
        ratings = [role for role in table.roles if role.startswith(RATING_PREFIX)]
        table.roles["score"] = table.roles.pop(ratings[0]) if ratings else _side_by_side(table, score_map)
    if len(scores := table.roles.get("score", [])) > 1:
        _check_side_by_side(table)
        table.forget(["stage", "seconds"])  # they would be one policy's
        if table.is_guess("trials") and heading(table.name("trials")) in ("total", "count"):
            table.forget(["trials"])  # it may add up the policies
    if "trials" not in table and "trials" not in table.given and not table.is_study:
        counters = [n for n in table.unread() if {"trials", "rollouts"} & set(words_in(table.names[n]))]
        table.roles |= {"trials": counters} if len(counters) == 1 else {}
    for role in ("trials", "failures"):
        if role in table and len(table.roles[role]) not in (1, len(scores)):
            raise UserError(
                f"--column names {role} for some policies only. Name one column, or one for each."
            )


def stands_for(table: Table) -> str | None:
    """The role that the headings of several score columns fill."""
    names = [table.names[column] for column in table.roles.get("score", [])]
    return None if len(names) < 2 else "split" if all(map(split_of, map(stem, names))) else "policy"


def headed_by(table: Table) -> list[dict[str, str]]:
    """What each score column's heading says of its trials: their policy, their split, both or neither."""
    role, names = stands_for(table), [table.names[column] for column in table.roles.get("score", [])]
    if role != "policy":
        return [{"split": str(split_of(stem(name)))} if role else {} for name in names]
    both = [_policy_and_split(name) for name in names]
    if "split" not in table and all(both) and len({each["split"] for each in both}) > 1:
        return both
    return [{"policy": name} for name in names]


def _policy_and_split(name: str) -> dict[str, str]:
    """Of a heading such as `ACT (seen)` or `ood_act`."""
    for gap in re.finditer(r"[\s_(:,/-]+", name):
        before, after = name[: gap.start()], name[gap.end() :]
        for policy, rest in ((before, after), (after, before)):
            if policy and (split := split_of(stem(rest))):
                return {"policy": policy, "split": split}
    return {}


def stem(name: str) -> str:
    """A heading less the words that only say what kind of figure is under it."""
    return " ".join(word for word in words_in(name) if word not in SCORE_WORDS | _TRIAL_WORDS)


def counts_up(texts: pd.Series) -> bool:
    """Whether the column numbers its rows, though it may repeat a number or start again."""
    numbers = pd.to_numeric(texts[:SAMPLE_ROWS], errors="coerce")
    steps = numbers.diff().dropna()
    return (numbers > 1).mean() >= 1 / 3 and (steps == 1).sum() >= max(2, 0.6 * (steps != 0).sum())


def _successes_are_the_score(table: Table) -> bool:
    """Beside a score, they are only where their trials are known, and are no running total."""
    if table.given.get("successes") or table.given.get("score"):
        return bool(table.given.get("successes"))
    if "trials" in table and "score" in table:
        return not counts_up(table["trials"])
    return "score" not in table or "failures" in table or bool(table.given.get("trials"))


def _check_side_by_side(table: Table) -> None:
    role, names = str(stands_for(table)), [table.names[column] for column in table.roles["score"]]
    if role in table:
        fix = "Leave out" if role in table.given else "To leave it unread, add"
        raise UserError(
            f"Each of the score columns {quoted(names)} is a {role}, so {table.name(role)!r} cannot name the "
            f"{role} too. {fix} {option(role, table.name(role) * (role in table.given))}"
        )
    if any(role.startswith(RATING_PREFIX) for role in table.roles):
        raise UserError(
            "With several score columns, a rating could be of any. Name a rater on each row instead."
        )
    if len(names) > MAX_ENTRIES:
        raise UserError(f"It has {len(names)} score columns, and the limit is {MAX_ENTRIES}. Name fewer.")


def _side_by_side(table: Table, score_map: Mapping[str, float]) -> list[int]:
    """The score columns of a sheet that has no column called score, where they are plain."""
    unread = [n for n in table.unread() if not _SUMMARY.fullmatch(stem(table.names[n]))]
    if len(unread) > MAX_SEARCHED:
        raise _no_score(table, [])
    totals = {stem(table.names[n]): n for n in unread if _TRIAL_WORDS & set(words_in(table.names[n]))}
    marked = [n for n in unread if SCORE_WORDS & set(words_in(table.names[n]))]
    if marked and "trials" not in table.given and all(stem(table.names[n]) in totals for n in marked):
        table.roles["trials"] = [totals[stem(table.names[n])] for n in marked]
        unread = [n for n in unread if n not in totals.values()]
    samples = {n: [text for text in table.texts[n][:SAMPLE_ROWS] if text] for n in unread}
    found = _could_be_scores(table, samples, score_map)
    found = [n for n in unread if n in found or n in marked]
    counts = [n for n in found if _are_counts(samples[n])]
    policies = [n for n in found if _POLICY.match(stem(table.names[n]))]
    chosen = counts or (marked if len(marked) > 1 else found)
    stems = [stem(table.names[n]) for n in chosen]
    # No column may be dropped that is likely a policy's.
    dropped = {stem(table.names[n]) for n in (found if counts else policies)} - {*stems}
    if len(chosen) == 1 and chosen in (marked, counts) and not dropped:
        return chosen
    plain = len(chosen) == 2 or chosen in (counts, marked, policies)
    distinct = len(set(stems)) == len(stems) > 1 and not any(map(_NO_POLICY.search, stems))
    if not (plain and distinct and not dropped):
        raise _no_score(table, found)
    if "policy" not in table and "policy" not in table.given and chosen != policies:
        named = [n for n in table.unread() if n not in found and _names_policies(table, n)]
        table.roles |= {"policy": named[:1]} if named else {}
    # In a grid, the columns may as well be the levels of a factor.
    grid = chosen != policies and all(map(_LEVEL.fullmatch, stems))
    if all(map(split_of, stems)) or not (grid or "policy" in table):
        return chosen
    raise _no_score(table, found)


def _names_policies(table: Table, column: int) -> bool:
    names = {stem(text) for text in table.texts[column][:SAMPLE_ROWS] if text}
    known = [name for name in names if len(name) > 1 and not name.isdecimal() and _POLICY.match(name)]
    return 2 * len(known) >= len(names) > 0


def _could_be_scores(
    table: Table, samples: Mapping[int, list[str]], score_map: Mapping[str, float]
) -> list[int]:
    """The columns in which half the cells could be, so that a slip is found later and drops no policy."""
    samples = {n: texts for n, texts in samples.items() if not _DATES.search(_spaced(table, n))}
    counts = any(_are_counts(texts) and any(map(has_trials, texts)) for texts in samples.values())
    codes, tallies = {"x", *map(code, score_map)}, "trials" in table or bool(table.given.get("trials"))

    def fits(text: str) -> bool:
        mangled_or_tally = is_date(text) if counts else tallies and number(text) is not None
        return is_outcome(text) or code(text) in codes or mangled_or_tally

    def could_be(column: int, texts: list[str]) -> bool:
        if _POLICY.match(stem(table.names[column])):
            return any(map(fits, texts))
        numbers_rows = counts_up(table.texts[column]) and not (tallies and column)
        return 2 * sum(map(fits, texts)) >= len(texts) and not numbers_rows

    return [column for column, texts in samples.items() if could_be(column, texts)]


def _are_counts(texts: list[str]) -> bool:
    """Whether most are counts, or the dates that a spreadsheet made of them."""
    return 2 * sum(has_trials(text) or is_date(text) for text in texts) > len(texts)


def _spaced(table: Table, column: int) -> str:
    return " ".join(words_in(table.names[column]))


def _no_score(table: Table, found: list[int]) -> UserError:
    if len(found) > 1:
        names = [table.names[n] for n in found]
        if any(rater in fold(name) for rater in RATERS for name in names):
            fix = "Name one with --column score=NAME, and each further rater's with --column rating=NAME."
        elif "policy" in table:
            fix = (
                "Another column seems to name the policies, so name one with --column "
                "score=NAME. If each is a task or a trial, give it rows of its own."
            )
        else:
            fix = (
                "Name each policy's with --column score=NAME. If they are conditions, give each its own rows."
            )
        return UserError(f"The columns {quoted(names)} could each hold scores. {fix}")
    for n in table.unread():
        if not _DATES.search(_spaced(table, n)) and is_date(text := table.texts[n].iloc[0]):
            return UserError(
                f"It has no column for score, and {text!r} under {table.names[n]!r} {DATE_FOR_COUNT}"
            )
    typed = list(filter(None, table.names))
    shown = ", ".join(repr(name[:40]) for name in typed[:MAX_CHOICES_LISTED])
    more = ", ..." if len(typed) > MAX_CHOICES_LISTED else ""
    return UserError(
        f"It has no column for score: its header reads {shown}{more}. Say which to use with "
        "--column score=NAME, once for each column if each is a policy, or with --column stage=NAME."
    )
