"""The report's tables on further raters."""

from pairlab.analysis.rater_sentences import in_words, number, subject
from pairlab.analysis.words import unit_noun
from pairlab.report.tables import NOTHING, Table, without_empty_columns
from pairlab.wording import Json, level, percent, points

DEPENDS = {True: "yes", False: "no", None: "too few rated to tell"}


def tables(summary: Json) -> list[Table]:
    if not summary["raters"]:
        return []
    return [_agreement(summary), _verdicts(summary), _by_policy(summary), _disagreements(summary)]


def _records(summary: Json, key: str) -> list[Json]:
    return [{"rater_name": rater["name"]} | one for rater in summary["raters"] for one in rater[key]]


def _agreement(summary: Json) -> Table:
    def share_cell(share: Json) -> str:
        return f"{percent(share['estimate'])} ({100 * share['low']:.0f} to {100 * share['high']:.0f})"

    def kappa_cell(kappa: Json | None) -> str:
        return "{} ({} to {})".format(*map(number, kappa.values())) if kappa else NOTHING

    keys = ("name", "trials", "scored", "units", "agreement", "kappa", "blind", "own", "rescored")
    rows = [
        {
            "Rater": rater["name"],
            "Trials rated": f"{rater['trials']:,} of {rater['scored']:,}",
            "Same score": share_cell(rater["agreement"]),
            "Kappa": kappa_cell(rater["kappa"]),
        }
        for rater in summary["raters"]
    ]
    caption = (
        f"Each rater against the first scores, with {level(summary['alpha'])} intervals that take the "
        f"{unit_noun(summary)} as the unit. Kappa weighs each disagreement by its size."
    )
    records = [{key: rater[key] for key in keys} for rater in summary["raters"]]
    return Table("rater-agreement", "Agreement", caption, rows, records)


def _verdicts(summary: Json) -> Table:
    records = _records(summary, "verdicts")
    records.sort(key=lambda check: not check["depends"])
    partly = any(check["rated"] < check["trials"] for check in records)
    scorings = {"reported": "In this report", "replaced": "With the rater's scores"}
    scorings |= {"first": "Rated part, first scores", "rater": "Rated part, rater's scores"} if partly else {}
    rows = [
        {
            "Rater": check["rater_name"],
            "Verdict on": subject(check),
            "Depends on the rater": DEPENDS[check["depends"]],
            "Trials rated": f"{check['rated']:,} of {check['trials']:,}",
            **{heading: in_words(check, key, summary) for key, heading in scorings.items()},
        }
        for check in records
    ]
    caption = "Each verdict, judged again with the rater's scores in place of the first ones."
    if partly:
        caption += (
            " A trial that was not rated keeps its first score. The last two columns judge the rated trials "
            "alone, where fewer trials decide less under either scoring."
        )
    flat = [check | {"names": " | ".join(check["names"])} for check in records]
    return Table("rater-verdicts", "Does a verdict depend on the rater?", caption, rows, flat)


def _by_policy(summary: Json) -> Table:
    records = _records(summary, "by_policy")
    rows = [
        {
            "Rater": one["rater_name"],
            "Policy": one["name"],
            "Same score": f"{one['agreeing']:,} of {one['trials']:,}",
            "First mean": percent(one["first"]),
            "Rater's mean": percent(one["rater"]),
            "Rater minus first": points(one["rater"] - one["first"]),
        }
        for one in records
    ]
    caption = (
        "On the trials that both scored, with the difference in points. A difference for one policy alone "
        "may mean that one of the two could tell which it was."
    )
    return Table("rater-policies", "Agreement by policy", caption, rows, records)


def _disagreements(summary: Json) -> Table:
    records = _records(summary, "disagreements") + _records(summary, "unrated")
    rows = [
        {
            "Rater": one["rater_name"],
            "Trial": one["trial"] or NOTHING,
            "Row of the sheet": str(one.get("row") or NOTHING),
            "Policy": one.get("policy", NOTHING),
            unit_noun(summary).capitalize() if summary["factors"] else "Placement": one.get("condition")
            or NOTHING,
            "First score": f"{one['first']:.3g}" if "first" in one else NOTHING,
            "Rater's score": f"{one['rater']:.3g}" if "rater" in one else "cannot be rated",
            "Rater's note": one["note"] or NOTHING,
        }
        for one in records
    ]
    caption = "The trials that the rater scored differently, the largest differences first."
    return Table("rater-disagreements", "Disagreements", caption, without_empty_columns(rows), records)
