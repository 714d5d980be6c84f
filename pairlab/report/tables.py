"""A summary's tables, as plain text. Nothing heavy is imported, so that they print at once."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from pairlab.analysis.words import SPLIT_NAMES, has_unknown_split, splits_to_show, unit_noun
from pairlab.wording import Json, level, percent, points, span

Row = dict[str, str]
NOTHING = "–"
MAX_ROWS = 60
GAP_VERDICTS = {
    "higher": "gap established",
    "lower": "novel scores higher",
    "equivalent": "within the margin",
    "undecided": "not established",
}
COMPARISON_VERDICTS = GAP_VERDICTS | {
    "higher": "A scores higher",
    "lower": "B scores higher",
    None: "no shared trials",
}
COMPARISON_NOTES = {
    ("method", "paired"): "Trials are paired on {scene}, within a round.",
    (
        "method",
        "sequential",
    ): "Trials are paired block by block, and the figures hold wherever the plan stopped.",
    ("method", "unpaired"): "Trials that name no condition or placement are compared unpaired.",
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
    splits = [SPLIT_NAMES[split] for split in splits_to_show(summary)]
    caption = (
        f"Normalised task scores, with {level(summary['alpha'])} intervals that take the "
        f"{unit_noun(summary)} as the unit. "
        + (f"Trials are {' + '.join(splits)}. " if splits[1:] else "")
        + "Completed is the share of trials that did the whole task."
        + (
            " The gap is seen minus novel, in points."
            if any(one["gap"] for one in summary["policies"])
            else ""
        )
    )
    keys = ("name", "overall", *SPLIT_NAMES, "novel_to_all", "gap", "completion", "void", "unscored")
    records = [{key: policy[key] for key in keys} for policy in summary["policies"]]
    return Table("results", "Results", caption, headline_table(summary), records)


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


def comparisons(summary: Json) -> Table:
    unit = unit_noun(summary)
    rows = [
        {
            "A": each["a"],
            "B": each["b"],
            "A minus B": difference_cell(each if each["verdict"] else None),
            f"{unit.capitalize()}s": str(each["pairs"] or NOTHING),
            "Trials": str(each["trials"] or NOTHING),
            "p": _p_cell(each["p"]),
            "Holm p": _p_cell(each["p_adjusted"]),
            "Verdict": COMPARISON_VERDICTS[each["verdict"]],
        }
        for each in summary["comparisons"]
    ]
    notes = [
        note.format(scene=f"{unit} and placement" if summary["factors"] else unit)
        for (key, value), note in COMPARISON_NOTES.items()
        if any(each[key] == value for each in summary["comparisons"])
    ]
    if any(each["on"].endswith("every design") for each in summary["comparisons"]):
        notes.append(f"A policy is compared across designs on the {unit}s that are novel to all.")
    designs = {policy["name"]: policy["design"] for policy in summary["policies"]}
    if summary["factors"] and any(
        each["on"].startswith("all") and designs[each["a"]] != designs[each["b"]]
        for each in summary["comparisons"]
    ):
        notes.append(f"Different policies are compared on all {unit}s, whichever each was trained on.")
    rule = f"A difference needs an interval clear of zero, and a Holm p of at most {summary['alpha']:g}."
    caption = " ".join(["In points.", *notes, rule])
    return Table("comparisons", "Comparisons", caption, without_empty_columns(rows), summary["comparisons"])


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
    return " + ".join(f"{count:,}" for count in (parts if 0 < overall == sum(parts) else [overall]))


def _score_cells(scores: Json, splits: Sequence[str]) -> Row:
    names = SPLIT_NAMES | {"overall": "overall"}
    return {names[part].capitalize(): score_cell(scores[part]) for part in (*splits, "overall")}


def _gap_cells(gap: Json | None, *, unknown: bool = False) -> Row:
    verdict = GAP_VERDICTS[gap["verdict"]] if gap else "split unknown" if unknown else NOTHING
    return {"Gap": difference_cell(gap), "Verdict": verdict}


def _p_cell(p: float | None) -> str:
    return NOTHING if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"
