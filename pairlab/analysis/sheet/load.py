"""From a file or a DataFrame to the table of trials, step by step."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from pairlab.analysis.factors import factor_columns
from pairlab.analysis.facts import Facts
from pairlab.analysis.sheet.cells import frame_cells, read_cells
from pairlab.analysis.sheet.counts import check_trials, expand, read_tally
from pairlab.analysis.sheet.header import COUNT_ROLES, Columns, Roles
from pairlab.analysis.sheet.identity import check_guesses, keep_checkpoints_apart, looks_in_order, spelt_alike
from pairlab.analysis.sheet.ratings import merge_raters
from pairlab.analysis.sheet.reading import describe_reading
from pairlab.analysis.sheet.score_columns import find_score_columns, headed_by, stands_for
from pairlab.analysis.sheet.scores import Stages, read_scores, settle_empty_cells
from pairlab.analysis.sheet.spelling import fold
from pairlab.analysis.sheet.table import Table, Where, first_true
from pairlab.analysis.sheet.tally import Tally, tally_of
from pairlab.analysis.sheet.totals import drop_totals
from pairlab.analysis.sheet.values import readers
from pairlab.analysis.trials import COLUMNS, RATING_PREFIX, complete
from pairlab.design.matrix import MAX_FACTORS, Condition
from pairlab.errors import UserError, suggest

ONLY_POLICY = "policy"
"""The name of the policy in a sheet that names none."""

NONE: Mapping[str, Any] = {}

type Source = Path | str | pd.DataFrame


class Sheet(NamedTuple):
    trials: pd.DataFrame
    """In the form of `trials.complete`. The index gives the row of the sheet that each came from."""
    facts: Facts
    """Its title, stages and display names, and how it was read."""


def read_sheet(
    path: Source, *, columns: Columns = NONE, score_map: Mapping[str, float] = NONE, where: Where = NONE
) -> pd.DataFrame:
    """The trials alone, of what `load_sheet` gives."""
    return load_sheet(path, columns=columns, score_map=score_map, where=where).trials


def load_sheet(
    source: Source,
    *,
    columns: Columns = NONE,
    score_map: Mapping[str, float] = NONE,
    where: Where = NONE,
    display_names: Mapping[str, str] = NONE,
) -> Sheet:
    """The trials in a file or a DataFrame, and the facts that `summarize` and `write_report` take.

    Args:
        columns: For a role, the name of its column or a list of them, or "" to leave that role unread.
        score_map: The scores of the codes in the score column, or of the owner's stages.
        where: For a column, the value that a row must have to be kept, or a list of such values.
        display_names: For a policy, the name that the report shows.
    """
    roles, path = Roles(columns), None if isinstance(source, pd.DataFrame) else Path(source)
    try:
        table = Table(read_cells(path, roles.fit) if path else frame_cells(source), roles)
        find_score_columns(table, score_map)
        drop_totals(table)
        table.select(where)
        settle_empty_cells(table, score_map)
        tally = tally_of(table, score_map)
        check_guesses(table, single_trials=tally is None)
        stages = Stages(table, score_map)
        trials = _trials(table, tally, stages, score_map)
        renamed = keep_checkpoints_apart(table, trials)
        if not any("split" in headed for headed in headed_by(table)):
            trials["split"] = _one_split_each(trials)
    except UserError as error:
        raise UserError(f"{path}: {error}" if path else str(error)) from None
    facts = Facts(
        title=path.stem if path else Facts.title,
        simulated=bool(trials["scored_in"].isin(["simulator"]).any()),
        stages=stages.order,
        display_names=_display_names(display_names, trials, renamed),
        reading=describe_reading(table, tally, trials),
    )
    return Sheet(trials, facts)


def _trials(
    table: Table, tally: Tally | None, stages: Stages, score_map: Mapping[str, float]
) -> pd.DataFrame:
    check_trials(len(table.texts) * len(table.roles.get("score", [0])))
    rows = complete(_labels(table, stages, score_map))
    if "policy" not in table:
        rows["policy"] = pd.Series(ONLY_POLICY, rows.index, "string")
    for role in ("policy", "design", *factor_columns(rows), *["placement"] * (not table.is_study)):
        rows[role] = spelt_alike(rows[role])
    _check_filled(rows)
    if stages.give_scores and "stage" in table:
        trials = rows.assign(score=rows["stage"].map(stages.scores).astype(float))
    else:
        trials = pd.concat(
            _scored(table, n, rows, tally, score_map) for n in range(len(table.roles["score"]))
        )
    trials = expand(trials) if tally else merge_raters(table, trials)
    if stands_for(table) == "policy" and not tally:
        row = pd.Series("row " + trials.index.astype(str), trials.index, "string")
        row = row + " " + trials["split"] if "split" in headed_by(table)[0] else row
        trials["placement"] = trials["placement"].where(trials["placement"].notna(), row)
    return trials.assign(score=trials["score"].mask(trials["void"]))


def _labels(table: Table, stages: Stages, score_map: Mapping[str, float]) -> pd.DataFrame:
    """The value of each role but the score, for each row."""
    read, values = readers(score_map) | {"stage": stages.read}, {}
    for role in [role for role in table.roles if role not in ("score", *COUNT_ROLES)]:
        if role.startswith(RATING_PREFIX):
            values[role] = read_scores(table, role, 0, {**stages.scores, **score_map})
        elif role == "look" and (role in table.given or not table.is_study):
            values[role] = looks_in_order(table[role])
        else:
            kind = COLUMNS.get(role, "string").replace("bool", "boolean")
            values[role] = table.values(table[role], role, read.get(role, str), kind)
    return pd.DataFrame(values, table.texts.index)


def _scored(
    table: Table, index: int, rows: pd.DataFrame, tally: Tally | None, score_map: Mapping[str, float]
) -> pd.DataFrame:
    """`rows` with what the score column of this index holds."""
    headed = {role: pd.Series(value, rows.index, "string") for role, value in headed_by(table)[index].items()}
    rows = rows.assign(**headed)
    if tally:
        return rows.join(read_tally(table, index, tally, score_map))
    return rows.assign(score=read_scores(table, "score", index, score_map))


def _check_filled(trials: pd.DataFrame) -> None:
    if len(factors := factor_columns(trials)) > MAX_FACTORS:
        raise UserError(f"It has {len(factors)} factors, and the limit is {MAX_FACTORS}. Leave some out.")
    for role in ("policy", *factors):
        if (at := first_true(trials[role].isna())) is not None:
            raise UserError(
                f"Row {trials.index[at]} has no {role}. Fill it in, or delete the row if it is not a trial."
            )


def _one_split_each(trials: pd.DataFrame) -> pd.Series:
    """The splits, an empty one taken from another trial of its condition."""
    if not (factors := factor_columns(trials)):
        return trials["split"]
    pair = trials.groupby(["policy", "design", "seed", *factors], dropna=False).ngroup()
    split = trials["split"].groupby(pair.to_numpy()).transform("first")
    if (at := first_true(trials["split"] != split)) is not None:
        earlier, trial = first_true((pair == pair.iloc[at]) & trials["split"].notna()), trials.iloc[at]
        raise UserError(
            f"Row {trials.index[at]} calls {Condition(*trial[factors])} {trial['split']} for "
            f"{trial['policy']}, and row {trials.index[earlier]} calls it {split.iloc[at]}. Fix one, or "
            "name the column that tells them apart, with --column goal=NAME or --column factor=NAME."
        )
    return split


def _display_names(
    wanted: Mapping[str, str], trials: pd.DataFrame, renamed: Mapping[str, str]
) -> dict[str, str]:
    """By policy. A policy's name also stands in the names of its checkpoints."""
    policies = {policy: renamed.get(policy, policy) for policy in trials["policy"].unique()} if wanted else {}
    names: dict[str, str] = {}
    for name, text in wanted.items():
        found = {
            policy: text.strip() + (policy.removeprefix(base) if fold(name) != fold(policy) else "")
            for policy, base in policies.items()
            if fold(name) in (fold(policy), fold(base))
        }
        if not found:
            raise UserError(f"--display-name names no policy {name!r}. {suggest(name, policies)}")
        if not text.strip():
            raise UserError(f"--display-name gives {name!r} no text. Write POLICY=TEXT.")
        names |= found
    shown = [names.get(policy, policy) for policy in policies]
    if twice := next((text for text in names.values() if shown.count(text) > 1), None):
        raise UserError(f"With --display-name, two policies would be shown as {twice!r}. Give each its own.")
    return names
