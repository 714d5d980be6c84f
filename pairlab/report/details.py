"""The tables behind the main ones: exposure, seeds, weak spots, notes and provenance."""

import pandas as pd

from pairlab.analysis.breakdowns import MAX_WEAK
from pairlab.analysis.facts import Facts
from pairlab.analysis.trials import column_of
from pairlab.analysis.words import SPLIT_NAMES, combination_noun, has_roles_only, splits_to_show
from pairlab.report.tables import NOTHING, Row, Table, difference_cell, without_empty_columns
from pairlab.wording import Json, counted, percent


def exposure(summary: Json) -> Table:
    noun = summary["noun"]
    records = [
        {"name": p["name"], "gap": p["gap"], **p["confounding"]}
        for p in summary["policies"]
        if p["confounding"]
    ]
    rows = [
        {
            "Policy": record["name"],
            "Seen exposure": f"{record['seen_exposure']:.1f}",
            "Novel exposure": f"{record['novel_exposure']:.1f}",
            "Raw gap": difference_cell(record["gap"]),
            "Matched gap": difference_cell(gap, noun)
            if (gap := record["matched_gap"])
            else f"no {noun}s match",
            f"{noun.capitalize()}s matched": f"{gap['seen_pairs']} + {gap['novel_pairs']}"
            if gap
            else NOTHING,
        }
        for record in records
    ]
    summed = "its target plus that of its goal" if has_roles_only(summary) else "each of its levels, summed"
    caption = (
        f"A {noun}'s exposure is the number of demonstrations of {summed}. Comparing seen and novel "
        f"{noun}s of equal exposure tells a new {combination_noun(summary)}'s cost from that of "
        "seldom shown levels."
    )
    title = "The gap at equal exposure"
    return Table("exposure", title, caption, without_empty_columns(rows), records)


def seeds(summary: Json) -> Table:
    several = [policy for policy in summary["policies"] if len(policy["by_seed"]) > 1]
    rows = [
        {"Policy": policy["name"], "Seeds": str(len(policy["by_seed"]))}
        | {
            SPLIT_NAMES.get(part, part).capitalize(): _range([seed[part] for seed in policy["by_seed"]])
            for part in (*splits_to_show(summary), "overall")
        }
        for policy in several
    ]
    records = [{"name": policy["name"], **seed} for policy in several for seed in policy["by_seed"]]
    caption = (
        "The lowest and the highest score of a policy's training runs. Its intervals allow for this spread."
    )
    return Table("seeds", "From seed to seed", caption, without_empty_columns(rows), records)


def weak_spots(summary: Json) -> Table:
    names = {column_of(key): name for key, name in summary["factors"].items()}

    def label(spot: Json) -> str:
        return "-".join(spot[column] for column in names if column in spot)

    def cell(spots: list[Json], *, with_factor: bool = False) -> str:
        return (
            "; ".join(
                "".join(f"{name} " for column, name in names.items() if with_factor and column in spot)
                + f"{label(spot)}: {100 * spot['score']:.0f}% in {counted(spot['trials'], 'trial')}"
                for spot in spots
            )
            or NOTHING
        )

    def cells(kinds: Json) -> Row:
        if has_roles_only(summary):
            return {kind.title(): cell(spots) for kind, spots in kinds.items()}
        levels = [spot for kind, spots in kinds.items() if kind != "pairs" for spot in spots]
        return {
            "Levels": cell(sorted(levels, key=lambda spot: spot["score"])[:MAX_WEAK], with_factor=True),
            f"{summary['noun'].capitalize()}s": cell(kinds["pairs"] if len(names) > 1 else []),
        }

    weak = [policy for policy in summary["policies"] if any(policy["weak"].values())]
    rows = [{"Policy": policy["name"]} | cells(policy["weak"]) for policy in weak]
    records = [
        {
            "name": policy["name"],
            "kind": kind,
            "spot": label(spot),
            "trials": spot["trials"],
            "score": spot["score"],
        }
        for policy in weak
        for kind, spots in policy["weak"].items()
        for spot in spots
    ]
    caption = "The furthest below each policy's own mean. With few trials, some are here by chance."
    title = "Weak targets, goals and pairs" if has_roles_only(summary) else "Weak spots"
    return Table("weak-spots", title, caption, without_empty_columns(rows), records)


def notes(trials: pd.DataFrame, summary: Json) -> Table:
    factors = [column_of(key) for key in summary["factors"]]
    noted = trials.loc[
        (trials["note"].fillna("").str.strip() != "") | trials["tags"].notna(),
        ["policy", "design", *factors, "score", "void", "note", "tags", "scorer"],
    ]
    records = noted.astype(object).where(noted.notna(), None).to_dict("records")
    several_designs = trials["design"].nunique() > 1
    rows = [
        {
            "Policy": record["policy"],
            "Design": (several_designs and record["design"]) or NOTHING,
            summary["noun"].capitalize(): "-".join(filter(None, map(record.get, factors))) or NOTHING,
            "Score": "void" if record["void"] else _cell(record["score"], "g"),
            "Note": record["note"] or NOTHING,
            "Tags": record["tags"] or NOTHING,
            "By": record["scorer"] or NOTHING,
        }
        for record in records
    ]
    caption = "As they were written. For a void trial, the note is the reason."
    return Table("notes", "Operators' notes", caption, without_empty_columns(rows), records)


def ticks(trials: pd.DataFrame) -> Table:
    kinds = {"clamped_ticks": "Clamped", "late_ticks": "Late", "stalled_ticks": "Stalled"}
    counts = trials[~trials["void"]].groupby("policy", sort=False)[list(kinds)]
    sums, touched = counts.sum(), counts.agg(lambda column: (column > 0).sum())
    rows = [
        {"Policy": str(policy)}
        | {
            label: f"{row[kind]:,} in {counted(touched[kind][policy], 'trial')}" if row[kind] else "0"
            for kind, label in kinds.items()
        }
        for policy, row in sums.iterrows()
        if sums.to_numpy().any()
    ]
    caption = (
        "Ticks at which a guard changed the action, that came over 5 ms late, or at which the policy had no "
        "action ready. A policy with many more than the others was not run on equal terms."
    )
    return Table("ticks", "Guards and timing", caption, rows, sums.reset_index().to_dict("records"))


def checkpoints(facts: Facts, summary: Json) -> Table:
    counts = [
        sum(map(bool, each.trained_on.values())) if each.trained_on else None for each in facts.checkpoints
    ]
    records = [
        {key: value for key, value in vars(each).items() if key not in ("losses", "trained_on")}
        | {"conditions": count}
        for each, count in zip(facts.checkpoints, counts, strict=True)
    ]
    rows = [
        {
            "Policy": each.policy,
            "Design, seed": ", ".join(
                str(part) for part in (each.design, each.seed) if part not in ("", None)
            )
            or NOTHING,
            "Steps": _cell(each.step, ","),
            "Batch": _cell(each.batch_size, ","),
            "Episodes": _cell(each.episodes, ","),
            f"{summary['noun'].capitalize()}s": _cell(count if summary["factors"] else None, ","),
            "Training": " on ".join(filter(None, [_duration(each.seconds), each.device])) or NOTHING,
            "Base weights": each.base_weights or NOTHING,
            "Dataset": (each.dataset_revision or NOTHING)[:12],
            "Checkpoint": each.id,
        }
        for each, count in zip(facts.checkpoints, counts, strict=True)
    ]
    caption = "Read from the checkpoints themselves, and not from what the study asked for."
    return Table(
        "checkpoints", "What each policy was trained on", caption, without_empty_columns(rows), records
    )


def amendments(summary: Json) -> Table:
    made = summary["plan"]["amendments"] if summary["plan"] else []
    records = [each | {"changes": "; ".join(each["changes"])} for each in made]
    rows = [
        {"When": each["made_at"], "After": counted(each["after_trials"], "trial"), "Changes": each["changes"]}
        for each in records
    ]
    return Table("amendments", "Changes to the plan", "Made after it was locked.", rows, records)


def _range(scores: list[float | None]) -> str:
    known = [score for score in scores if score is not None]
    return f"{percent(min(known))} to {percent(max(known))}" if known else NOTHING


def _cell(number: float | None, style: str) -> str:
    return NOTHING if number is None else format(number, style)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    size, unit = (3600, "h") if seconds >= 5400 else (60, "min") if seconds >= 90 else (1, "s")
    return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"
