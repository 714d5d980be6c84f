"""A summary's tables, as plain text. Nothing heavy is imported, so that they print at once."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from pairlab.analysis.words import (
    SPLIT_NAMES,
    has_unknown_split,
    is_across_designs,
    splits_to_show,
    unit_noun,
)
from pairlab.wording import Json, level, listed, percent, points, span, without_paths

Row = dict[str, str]
NOTHING = "–"
MAX_ROWS = 60
FIGURE_WITH_INTERVAL = re.compile(r"([+−]?[\d.]+%?) \(([+−]?[\d.]+ to [+−]?[\d.]+|one pair|one condition)\)")
GAP_VERDICTS = {
    "higher": "worse on novel",
    "lower": "better on novel",
    "equivalent": "alike",
    "undecided": "cannot tell yet",
}
COMPARISON_VERDICTS = GAP_VERDICTS | {"higher": "A beats B", "lower": "B beats A", None: "no shared trials"}
COMPARISON_NOTES = {
    ("method", "paired"): "Trials are paired on the same {scene}.",
    ("method", "sequential"): "Trials are paired in turn, and the figures hold wherever the plan stopped.",
    ("method", "unpaired"): "Trials that name no condition or placement are compared as two groups.",
    ("over_seeds", True): "The variation between training seeds is allowed for.",
}


class Table(NamedTuple):
    name: str
    """Of its files."""
    title: str
    caption: str
    rows: list[Row]
    """For people: the page, Markdown and LaTeX."""
    records: list[Json]
    """For programs, with the figures unrounded: CSV and Parquet."""
    rows_shown: int = MAX_ROWS
    """On the page. Its files hold them all."""

    def without_paths(self) -> "Table":
        """As it may be shown to others. The records, like the trials, keep what was written."""
        rows = [{column: without_paths(cell) for column, cell in row.items()} for row in self.rows]
        return self._replace(caption=without_paths(self.caption), rows=rows)


def headline_table(summary: Json) -> list[Row]:
    """The main table. Brackets hold intervals; a column that is empty, or only repeats Novel, is left out."""
    splits = splits_to_show(summary)
    rows = without_empty_columns(
        [
            {
                "Policy": policy["name"],
                "Trials": _trials(policy, splits),
                **_score_cells(policy, splits),
                "Novel to all": score_cell(policy["novel_to_all"]),
                "Completed": percent(done["score"]) if (done := policy["completion"]["overall"]) else NOTHING,
                **_gap_cells(policy["gap"], unknown=has_unknown_split(policy, summary)),
            }
            for policy in summary["policies"]
        ]
    )
    parts = {"Overall": "overall", "Novel to all": "novel_to_all"}
    repeats = [name for name, key in parts.items() if all(p[key] == p["novel"] for p in summary["policies"])]
    return [{column: cell for column, cell in row.items() if column not in repeats} for row in rows]


def results(summary: Json) -> Table:
    policies, rows = summary["policies"], headline_table(summary)
    caption = (
        f"Scores with their {level(summary['alpha'])} intervals. "
        "Completed is the share of trials that did the whole task."
    )
    if any(policy["gap"] for policy in policies):
        caption += " The gap is seen minus novel, in points."
    if any("Novel to all" in row for row in rows):
        caption += f" Novel to all is the score on the {summary['noun']}s that no design demonstrated."
    title = "Results"
    if summary["picks_best"]:
        title = "Raw scores"
        caption += " These rest on unequal trials and flatter the winner, so do not rank by them."
    keys = ("name", "overall", *SPLIT_NAMES, "novel_to_all", "gap", "completion", "void", "unscored")
    records = [{key: policy[key] for key in keys} for policy in summary["policies"]]
    return Table("results", title, caption, rows, records)


def voids_as_zero(summary: Json) -> Table:
    records = [
        {"name": p["name"], "void": p["void"], **p["voids_as_zero"]} for p in summary["policies"] if p["void"]
    ]
    rows = [
        {
            "Policy": record["name"],
            "Void": str(record["void"]),
            **_score_cells(record, splits_to_show(summary)),
            **_gap_cells(record["gap"]),
        }
        for record in records
    ]
    caption = "Void trials are left out everywhere else. Here each counts as a failure."
    return Table("voids-as-zero", "With void trials as zero", caption, without_empty_columns(rows), records)


def comparisons(summary: Json, paired_by: Sequence[str] = ()) -> Table:
    """`paired_by` names what partners share besides the unit, such as a round."""
    unit, made = unit_noun(summary), summary["comparisons"]
    across = {is_across_designs(each) for each in made}
    rows = [
        {
            "A": each["a"],
            "B": each["b"],
            "On": NOTHING if len(across) < 2 else "novel to all" if is_across_designs(each) else "all",
            f"{unit.capitalize()}s": f"{each['pairs']:,}" if each["pairs"] else NOTHING,
            "Trials": f"{each['trials']:,}" if each["trials"] else NOTHING,
            **{
                f"Score of {side.upper()}": percent(each[f"{side}_score"]) if each["verdict"] else NOTHING
                for side in "ab"
            },
            "A minus B": difference_cell(each if each["verdict"] else None),
            "p": _p_cell(each["p"]),
            "Holm p": _p_cell(each["p_adjusted"] if each["family"] > 1 else None),
            "Verdict": COMPARISON_VERDICTS[each["verdict"]],
        }
        for each in made
    ]
    notes = [
        note.format(scene=listed(list(dict.fromkeys([unit, *paired_by]))))
        for (key, value), note in COMPARISON_NOTES.items()
        if any(each[key] == value for each in made)
    ]
    if True in across:
        notes.append(f"A policy is compared across designs on the {unit}s that are novel to all of them.")
    if False in across and splits_to_show(summary)[1:]:
        notes.append(f"Different policies are compared on all {unit}s, whichever each was trained on.")
    p = "Holm p" if any(each["family"] > 1 for each in made) else "p"
    caption = [
        f"Scores on the trials compared, and their difference in points with its "
        f"{level(summary['alpha'])} interval.",
        *notes,
        f"To win, a side needs an interval clear of zero and a {p} of {summary['alpha']:g} or less.",
    ]
    return Table("comparisons", "Comparisons", " ".join(caption), without_empty_columns(rows), made)


def score_cell(score: Json | None) -> str:
    return (
        f"{percent(score['score'])} ({100 * score['low']:.0f} to {100 * score['high']:.0f})"
        if score
        else NOTHING
    )


def difference_cell(difference: Json | None, noun: str = "pair") -> str:
    if not difference:
        return NOTHING
    interval = f"one {noun}" if difference["low"] is None else span(difference)
    return f"{points(difference['estimate'])} ({interval})"


def without_empty_columns(rows: list[Row]) -> list[Row]:
    filled = {column for row in rows for column, cell in row.items() if cell != NOTHING}
    return [{column: cell for column, cell in row.items() if column in filled} for row in rows]


def markdown_table(rows: Sequence[Row]) -> str:
    """Every cell stays text, whatever it holds."""
    if not rows:
        return ""
    header, *body = (
        [markdown_text(cell) for cell in line] for line in [rows[0], *(row.values() for row in rows)]
    )
    return "".join(f"| {' | '.join(line)} |\n" for line in [header, ["---"] * len(header), *body])


def markdown_text(text: str) -> str:
    """`text` on one line, with nothing in it that Markdown would act on."""
    return html.escape(re.sub(r"[\\`*_\[\]|~$#!]", r"\\\g<0>", " ".join(text.split())), quote=False)


def _trials(policy: Json, splits: Sequence[str]) -> str:
    overall, *parts = (policy[part]["trials"] if policy[part] else 0 for part in ("overall", *splits))
    if not (splits[1:] and 0 < overall == sum(parts)):
        return f"{overall:,}"
    return ", ".join(f"{n:,} {SPLIT_NAMES[split]}" for n, split in zip(parts, splits, strict=True) if n)


def _score_cells(scores: Json, splits: Sequence[str]) -> Row:
    names = SPLIT_NAMES | {"overall": "overall"}
    return {names[part].capitalize(): score_cell(scores[part]) for part in (*splits, "overall")}


def _gap_cells(gap: Json | None, *, unknown: bool = False) -> Row:
    verdict = GAP_VERDICTS[gap["verdict"]] if gap else "split unknown" if unknown else NOTHING
    return {"Gap": difference_cell(gap), "Verdict": verdict}


def _p_cell(p: float | None) -> str:
    return NOTHING if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"
