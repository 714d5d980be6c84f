"""A summary's tables, as plain text. Nothing heavy is imported: a finished study reprints its table at once."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from pairlab.analysis.wording import Json, level, percent, points, span

Row = dict[str, str]
NOTHING = "–"
GAP_VERDICTS = {
    "higher": "gap established",
    "lower": "novel scores higher",
    "equivalent": "within the margin",
    "undecided": "not established",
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


def headline_table(summary: Json) -> list[Row]:
    """The main table. Brackets hold intervals; a column that no policy fills is left out."""
    return without_empty_columns(
        [
            {
                "Policy": policy["name"],
                "Trials": _trials(policy),
                **_score_cells(policy),
                "Novel to all": score_cell(policy["novel_to_all"]),
                "Completed": percent(done["score"]) if (done := policy["completion"]["overall"]) else NOTHING,
                **_gap_cells(policy["gap"]),
            }
            for policy in summary["policies"]
        ]
    )


def results(summary: Json) -> Table:
    caption = (
        f"Normalised task scores, with {level(summary['alpha'])} intervals that take the pair as the unit. Trials are "
        "seen + novel. Completed is the share of trials that did the whole task. The gap is seen minus novel, in points."
    )
    keys = ("name", "overall", "seen", "novel", "novel_to_all", "gap", "completion", "void", "unscored")
    records = [{key: policy[key] for key in keys} for policy in summary["policies"]]
    return Table("results", "Scores", caption, headline_table(summary), records)


def voids_as_zero(summary: Json) -> Table:
    records = [
        {"name": p["name"], "void": p["void"], **p["voids_as_zero"]} for p in summary["policies"] if p["void"]
    ]
    rows = [
        {
            "Policy": record["name"],
            "Void": str(record["void"]),
            **_score_cells(record),
            **_gap_cells(record["gap"]),
        }
        for record in records
    ]
    caption = "Void trials are left out everywhere else. Here each counts as a failure, to show whether that matters."
    return Table("voids-as-zero", "With void trials as zero", caption, without_empty_columns(rows), records)


def comparisons(summary: Json) -> Table:
    rows = [
        {
            "A": each["a"],
            "B": each["b"],
            "A minus B": difference_cell(each if each["verdict"] else None),
            "Pairs": str(each["pairs"] or NOTHING),
            "Trials": str(each["trials"] or NOTHING),
            "p": _p_cell(each["p"]),
            "Holm p": _p_cell(each["p_adjusted"]),
            "Verdict": GAP_VERDICTS.get(each["verdict"], "no shared trials")
            if each["verdict"] not in ("higher", "lower")
            else f"{'A' if each['verdict'] == 'higher' else 'B'} scores higher",
        }
        for each in summary["comparisons"]
    ]
    notes = {
        ("method", "paired"): "Differences are in points, paired on pair and placement within a round.",
        (
            "method",
            "sequential",
        ): "Differences are in points, paired block by block, and hold wherever the plan stopped.",
        ("method", "unpaired"): "Trials that name no pair are compared unpaired, in points.",
        (
            "on",
            "pairs novel to every design",
        ): "Designs are compared on the pairs that are novel to all of them.",
        ("over_seeds", True): "The variation between training seeds is allowed for.",
    }
    caption = [
        note for (key, value), note in notes.items() if any(c[key] == value for c in summary["comparisons"])
    ]
    caption.append(
        f"A difference is established where its interval is clear of zero and Holm's p is at most {summary['alpha']:g}."
    )
    return Table(
        "comparisons", "Differences", " ".join(caption), without_empty_columns(rows), summary["comparisons"]
    )


def score_cell(score: Json | None) -> str:
    return (
        f"{percent(score['score'])} ({100 * score['low']:.0f} to {100 * score['high']:.0f})"
        if score
        else NOTHING
    )


def difference_cell(difference: Json | None) -> str:
    return f"{points(difference['estimate'])} ({span(difference, 0)})" if difference else NOTHING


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


def _trials(policy: Json) -> str:
    overall, seen, novel = (
        policy[part]["trials"] if policy[part] else 0 for part in ("overall", "seen", "novel")
    )
    return f"{seen:,} + {novel:,}" if 0 < overall == seen + novel else f"{overall:,}"


def _score_cells(scores: Json) -> Row:
    return {part.title(): score_cell(scores[part]) for part in ("seen", "novel", "overall")}


def _gap_cells(gap: Json | None) -> Row:
    return {"Gap": difference_cell(gap), "Verdict": GAP_VERDICTS[gap["verdict"]] if gap else NOTHING}


def _p_cell(p: float | None) -> str:
    return NOTHING if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"
