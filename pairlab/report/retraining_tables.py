"""The report's table on retraining."""

from pairlab.report.tables import NOTHING, Row, Table, difference_cell, without_empty_columns
from pairlab.wording import Json, percent

OUTCOMES = {
    "first": "the first best",
    "unchanged": "no other candidate",
    "promoted": "the candidate is now best",
    "kept": "the best stays",
}


def tables(summary: Json) -> list[Table]:
    records = [one | {"waiting": ", ".join(one["waiting"])} for one in summary["retraining"]]
    caption = (
        "A candidate is a newly trained checkpoint. It replaces the best so far only if it beats it on the "
        "same placements by more than luck explains. Lead is the candidate's score minus the earlier "
        "best's, in percentage points, with the range in which the true lead lies. That range is wider for "
        "each retraining, so that trying again and again does not promote an equal."
    )
    rows = without_empty_columns(list(map(_row, records)))
    return [Table("retraining", "Best checkpoint and candidate", caption, rows, records)]


def _row(one: Json) -> Row:
    decision = {} if one["waiting"] else one["decision"] or {}
    new, old = decision.get("candidate"), decision.get("incumbent")
    return {
        "Policy": one["policy"],
        "Best checkpoint": one["best"],
        "Candidate": one["waiting"] or (new["folder"] if new and old else NOTHING),
        "Candidate's score": percent(new["score"]) if new and old else NOTHING,
        "Earlier best's score": percent(old["score"]) if old else NOTHING,
        "Lead": difference_cell(decision.get("difference")),
        "Decision": "not judged yet"
        if one["waiting"]
        else OUTCOMES.get(decision.get("outcome", ""), NOTHING),
    }
