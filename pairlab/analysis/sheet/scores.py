"""The scores of single trials, from a score column or from the stages that they reached."""

from collections.abc import Mapping
from math import isnan

import pandas as pd

from pairlab.analysis.sheet.spelling import SUCCESSES, TICKS, code, fold
from pairlab.analysis.sheet.table import Table
from pairlab.analysis.sheet.values import EMPTY, score_reader
from pairlab.analysis.trials import ROLES
from pairlab.errors import UserError, suggest
from pairlab.stages import DEFAULT_SCORES
from pairlab.wording import counted, listed

NO_PROGRESS, COMPLETE = "none", "complete"
_NO_PROGRESS = frozenset(["none", "nothing", "no", "fail", "failed", "failure", "miss", "missed"])


def read_scores(table: Table, role: str, index: int, score_map: Mapping[str, float]) -> pd.Series:
    """One of the role's columns. An x is a failure only where ticks mark the successes."""
    if _marks(table, role) & TICKS and "x" not in map(code, score_map):
        score_map = {**score_map, "x": 0.0}
    texts = table.texts[table.roles[role][index]]
    scores = table.values(texts, role, score_reader(score_map), "float64")
    empty = _empty(score_map)
    return scores if empty is None or role != "score" else scores.mask(texts == "", empty)


def settle_empty_cells(table: Table, score_map: Mapping[str, float]) -> None:
    """Leave out the rows that hold only a remark, unless empty cells are scores."""
    if "score" in table and (empty := _empty(score_map)) is not None and not isnan(empty):
        count = (table.texts[table.roles["score"]].to_numpy() == "").sum()
        table.reading.append(f"The score {empty:g} was given to {counted(count, 'empty cell')}.")
        return
    if "score" in table and _empty(score_map) is None and _marks_only_successes(table):
        raise UserError(
            "It marks only successes, so an empty cell may be a failure or a trial that was not run. Say "
            f"which, with --score-map {EMPTY}=0 or --score-map {EMPTY}="
        )
    roles = ("policy", *ROLES, "split", "score", "stage")
    essentials = [column for role in roles for column in table.roles.get(role, [])]
    trial = (table.texts[essentials].to_numpy() != "").any(axis=1)
    if "policy" in table and len(table.names) > 1:
        alone = ~table["policy"].duplicated(keep=False).to_numpy()
        trial[alone] &= (table.texts[alone].to_numpy() != "").sum(axis=1) > 1
    if not trial.any():
        raise UserError("It has a header and no trials. Add a row for each trial.")
    if not trial.all():
        rows = list(map(str, table.texts.index[~trial]))
        table.reading.append(f"Left out for having no score: row{'s' * (len(rows) > 1)} {listed(rows)}.")
        table.texts = table.texts[trial]


def _marks(table: Table, role: str) -> set[str]:
    return {fold(text) for column in table.roles[role] for text in table.texts[column].unique()}


def _empty(score_map: Mapping[str, float]) -> float | None:
    return next((score for name, score in score_map.items() if fold(name) == EMPTY), None)


def _marks_only_successes(table: Table) -> bool:
    """Under `score`, beside a policy, a 1 or TRUE is no mere mark: the other trials are yet to be scored."""
    marks = _marks(table, "score")
    usual = "policy" in table and table.has_own_name("score")
    return (
        "" in marks
        and len(marks) > 1
        and marks - {""} <= (SUCCESSES - {"true"} if usual else SUCCESSES | {"1"})
    )


class Stages:
    """The stages that a sheet names: the default ones, or its owner's from `--score-map`."""

    def __init__(self, table: Table, score_map: Mapping[str, float]) -> None:
        self.table = table
        self.give_scores = "score" not in table or table.is_empty("score")
        self.scores: dict[str, float] = {str(stage): score for stage, score in DEFAULT_SCORES.items()}
        self.order: tuple[str, ...] = ()
        """Only of the owner's stages: from no progress to completion."""
        if "stage" not in table or table.is_study:
            return
        named = {code(text) for text in table["stage"].unique() if text}
        in_scores = set() if self.give_scores else set(map(code, table["score"].unique())) - named
        own = {name: score for name, score in score_map.items() if code(name) not in {EMPTY, *in_scores}}
        ranked = [name for name in own if not isnan(own[name])]
        # A map may also just give some default stages other scores.
        whole = named <= set(map(code, own)) and 1 in own.values()
        if named & set(map(code, ranked)) and (whole or not {*map(fold, ranked)} <= DEFAULT_SCORES.keys()):
            self.scores, self.order = own, _in_order(ranked, own)
        else:
            self.scores |= {
                fold(name): own[name] for name in own if fold(name) in self.scores or name not in ranked
            }
        if self.order:
            table.reading.append(
                f"The stages run {listed(self.order, len(self.order))}, by their scores. A trial is "
                "completed at the last."
            )

    def read(self, text: str) -> str | None:
        """The stage in a cell. Beside scores, a stage of unknown order stays as typed."""
        stage = next((name for name in self.scores if code(name) == code(text)), None)
        if stage is None and (self.order or (self.give_scores and not self.table.is_study)):
            raise ValueError(
                f"is unknown. {suggest(text, self.scores)} For stages of your own, give the score of each "
                "with --score-map, as in touched=0,held=0.5,seated=1."
            )
        if stage is None or self.table.is_study:
            return text
        return None if isnan(self.scores[stage]) else stage


def _in_order(stages: list[str], scores: Mapping[str, float]) -> tuple[str, ...]:
    """By score, and where two are equal as the map lists them, be that upwards or downwards."""
    order = sorted(stages[::-1] if scores[stages[0]] > scores[stages[-1]] else stages, key=scores.__getitem__)
    starts = (
        _NO_PROGRESS.intersection(fold(order[0]).split()[:1]) or code(order[0]) == 0 or NO_PROGRESS in order
    )
    ends = scores[order[-1]] == 1 or COMPLETE in order
    return (*[NO_PROGRESS] * (not starts), *order, *[COMPLETE] * (not ends))
