"""Tables of scores by level: one row a level, or a pair of levels, and one column a policy."""

from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from statistics import fmean

from pairlab.analysis.levels import MIN_FACTORS_FOR_PAIRS
from pairlab.report.tables import NOTHING, Row, Table, score_cell, without_empty_columns
from pairlab.wording import Json

MAX_POLICIES = 5
"""In one table. More continue in the next."""
MAX_PAIRS_SHOWN = 15
Scores = Iterable[tuple[Row, Json, Json]]
"""For each row of a policy: the cells that name it, the same for programs, and its score."""


def new_levels(summary: Json) -> Iterator[Table]:
    def scores(policy: Json) -> Scores:
        for one in policy["new_levels"]:
            lies = f"{one['lies']} the demonstrated ones" if one["lies"] else NOTHING
            yield (
                {"Factor": summary["factors"][one["factor"]], "Level": one["level"], "Position": lies},
                {},
                one,
            )

    caption = (
        "Levels that a policy was never shown. Their trials are no part of its novel score or its gap. "
        "A trial with two new levels counts for both."
    )
    return _tables("new-levels", "Each new level", caption, summary, scores)


def by_level(summary: Json) -> Iterator[Table]:
    def scores(policy: Json) -> Scores:
        for key, levels in policy["by_factor"].items() if len(summary["factors"]) != 2 else ():
            for one in levels:
                yield {"Factor": summary["factors"][key], "Level": one["level"]}, {"factor": key}, one

    caption = "Each level's score over all the trials that hold it."
    if len(summary["factors"]) >= MIN_FACTORS_FOR_PAIRS:
        caption += " It also reflects the other levels that it was tested with."
    return _tables("by-level", "Score by level", caption, summary, scores)


def by_factor_pair(summary: Json) -> Iterator[Table]:
    def scores(policy: Json) -> Scores:
        for pair in policy["by_factor_pair"]:
            for cell in pair["cells"]:
                (a, b), (first, second) = pair["factors"], cell["levels"]
                names = {
                    "Level": f"{summary['factors'][a]} {first}",
                    "With": f"{summary['factors'][b]} {second}",
                }
                keys = {"factor_a": a, "level_a": first, "factor_b": b, "level_b": second}
                yield names, keys, {key: value for key, value in cell.items() if key != "levels"}

    caption = (
        "The score of all trials that hold both levels, weakest first by the upper end of the interval. "
        "Among so many, some are low by chance."
    )
    tables = _tables(
        "by-factor-pair", "Score by pair of factors", caption, summary, scores, order=lambda one: one["high"]
    )
    return (table._replace(rows_shown=MAX_PAIRS_SHOWN) for table in tables)


def by_unseen_pairs(summary: Json) -> Iterator[Table]:
    def scores(policy: Json) -> Scores:
        for one in policy["by_unseen_pairs"]:
            yield {"Split": one["split"], "Pairs never together": str(one["unseen_pairs"])}, {}, one

    count = len(summary["factors"])
    caption = (
        f"A condition holds {count * (count - 1) // 2} pairs of levels. These rows count those that were "
        "never demonstrated together: a novel condition may have none. New levels are left out."
    )

    def order(one: Json) -> float:
        return -1 if one["split"] == "seen" else one["unseen_pairs"]

    return _tables("by-unseen-pairs", "Score by pairs never demonstrated", caption, summary, scores, order)


def _tables(
    name: str,
    title: str,
    caption: str,
    summary: Json,
    scores_of: Callable[[Json], Scores],
    order: Callable[[Json], float] = lambda _: 0,
) -> Iterator[Table]:
    """Rows are sorted by the policies' mean `order`."""
    scored = [(policy["name"], own) for policy in summary["policies"] if (own := list(scores_of(policy)))]
    for number, policies in enumerate(batched(scored, MAX_POLICIES), 1):
        lines: dict[tuple[tuple[str, str], ...], dict[str, Json]] = {}
        for policy, own in policies:
            for names, _, score in own:
                lines.setdefault(tuple(names.items()), {})[policy] = score
        rows = [
            dict(names)
            | {"Trials": _span([score["trials"] for score in line.values()])}
            | {f"Score of {policy}": score_cell(line.get(policy)) for policy, _ in policies}
            for names, line in sorted(lines.items(), key=lambda item: fmean(map(order, item[1].values())))
        ]
        records = [{"name": policy} | keys | score for policy, own in policies for _, keys, score in own]
        stem, heading = (name, title) if number == 1 else (f"{name}-{number}", f"{title}, continued")
        yield Table(stem, heading, caption, without_empty_columns(rows), records)


def _span(counts: list[int]) -> str:
    return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
