"""The report's tables on a plan that picks the best."""

from pairlab.analysis.choice_sentences import chance
from pairlab.report.tables import NOTHING, Table, score_cell, without_empty_columns
from pairlab.wording import Json, level, percent


def tables(summary: Json) -> list[Table]:
    if not (choice := summary["choice"]):
        return []
    rows = [
        {
            "Checkpoint": one["name"],
            "Chance of being best": chance(one["chance"]),
            "Score": score_cell(one),
            "Plain mean": percent(one["mean"]),
            "Trials": f"{one['trials']:,}",
            "Void": f"{one['void']:,}" if one["void"] else NOTHING,
            "Folder": one["folder"] or NOTHING,
        }
        for one in choice["contenders"]
    ]
    caption = (
        f"The pick comes first. Scores and their {level(summary['alpha'])} intervals allow for the picking: "
        "each is pulled towards the others, the more so the fewer its trials. "
        "Trials went to the checkpoints that could still be the best."
    )
    return [Table("choice", "Checkpoints", caption, without_empty_columns(rows), choice["contenders"])]
