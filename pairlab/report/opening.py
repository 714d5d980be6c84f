"""What the terminal, Prefect and the Hub show of a report. It imports nothing heavy."""

from collections.abc import Iterator
from typing import NamedTuple

from pairlab.analysis.terms import Glossary
from pairlab.report import choice_tables, retraining_tables
from pairlab.report.tables import Table, markdown_table, markdown_text, results
from pairlab.wording import Json, without_paths


class Finding(NamedTuple):
    sentence: str
    terms: list[str]
    """The explanation of each term that it is the first to use."""


def explained_findings(summary: Json, glossary: Glossary | None = None) -> list[Finding]:
    glossary = glossary or Glossary(summary)
    return [Finding(sentence, glossary.explain(sentence)) for sentence in summary["findings"]]


def reading(summary: Json) -> list[str]:
    """How a sheet's columns were read."""
    return [without_paths(sentence) for sentence in summary["reading"]]


def decision_tables(summary: Json) -> list[Table]:
    return [*choice_tables.tables(summary), *retraining_tables.tables(summary)]


def main_tables(summary: Json) -> list[Table]:
    """Where a plan picks the best, its choice stands in place of the raw scores."""
    tables = [*decision_tables(summary), *([] if summary["picks_best"] else [results(summary)])]
    return [table.without_paths() for table in tables if table.rows]


def opening_markdown(summary: Json) -> str:
    def paragraphs() -> Iterator[str]:
        yield from map(markdown_text, summary["answer"])
        yield "\n".join(f"- {markdown_text(sentence)}" for sentence in reading(summary))
        yield "**What the trials show**"
        yield "\n".join(
            f"- {markdown_text(sentence)}" + "".join(f"\n  - *{markdown_text(term)}*" for term in terms)
            for sentence, terms in explained_findings(summary)
        )
        for table in main_tables(summary):
            yield f"**{markdown_text(table.title)}.** {markdown_text(table.caption)}"
            yield markdown_table(table.rows[: table.rows_shown]).rstrip()

    return "\n\n".join(filter(None, paragraphs())) + "\n"
