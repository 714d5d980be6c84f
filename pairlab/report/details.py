"""The tables behind the main ones: exposure, seeds, weak spots, notes and provenance."""

import re
from collections import Counter
from datetime import datetime

import pandas as pd

from pairlab.analysis.breakdowns import MAX_WEAK, WEAK_BY
from pairlab.analysis.facts import Facts
from pairlab.analysis.trials import column_of
from pairlab.analysis.words import SPLIT_NAMES, combination_noun, has_roles_only, names_of, splits_to_show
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
            f"{noun.capitalize()}s matched": f"{gap['seen_pairs']} seen, {gap['novel_pairs']} novel"
            if gap
            else NOTHING,
        }
        for record in records
    ]
    summed = "its target plus that of its goal" if has_roles_only(summary) else "each of its levels, summed"
    caption = (
        f"A {noun}'s exposure is the number of demonstrations of {summed}. The matched gap compares only "
        f"seen and novel {noun}s of equal exposure, which tells a new {combination_noun(summary)}'s cost "
        "from that of seldom shown levels."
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

    def failed(policy: Json) -> str:
        if not ((found := policy["always_failed"]) and found["count"]):
            return NOTHING
        shown = [label(spot) for spot in found["pairs"]]
        more = f" and {found['count'] - len(shown):,} more" if found["count"] > len(shown) else ""
        return f"{found['count']:,} of {counted(found['tested'], noun)}: {', '.join(shown)}{more}"

    def cells(kinds: Json) -> Row:
        """What scored zero has its own column."""
        levels = [spot for kind, spots in kinds.items() if kind != "pairs" for spot in spots]
        conditions = {f"Other weak {noun}s": cell([spot for spot in kinds["pairs"] if spot["score"]])}
        levels = sorted(levels, key=lambda spot: spot["score"])[:MAX_WEAK] if len(names) > 1 else []
        return conditions | {"Weak levels": cell(levels, with_factor=True)}

    noun, policies = summary["noun"], summary["policies"]
    rows = [{"Policy": one["name"], "Scored zero on": failed(one)} | cells(one["weak"]) for one in policies]
    rows = [row for row in rows if list(row.values()).count(NOTHING) < len(row) - 1]
    records = [
        {"name": policy["name"], "kind": kind, "spot": label(spot), "trials": spot["trials"]}
        | {"score": spot.get("score", 0.0)}
        for policy in policies
        for kind, spots in (
            policy["weak"] | {"failed": (policy["always_failed"] or {}).get("pairs", [])}
        ).items()
        for spot in spots
    ]
    caption = (
        f"Weak means {100 * WEAK_BY:g} points or more below the policy's own mean. With few trials, some are "
        "here by chance."
    )
    return Table("weak-spots", "Weak spots", caption, without_empty_columns(rows), records)


def notes(trials: pd.DataFrame, summary: Json) -> Table:
    factors = [column_of(key) for key in summary["factors"]]
    by_simulator = trials["scorer"].isin(["simulator"])  # its many tags are only counted
    noted = trials.loc[
        (trials["note"].fillna("").str.strip() != "") | (trials["tags"].notna() & ~by_simulator),
        ["policy", "design", *factors, "score", "void", "note", "tags", "scorer"],
    ]
    records = noted.astype(object).where(noted.notna(), None).to_dict("records")
    names = names_of(summary)
    rows = [
        {
            "Policy": names[record["policy"], record["design"] or None],
            summary["noun"].capitalize(): "-".join(filter(None, map(record.get, factors))) or NOTHING,
            "Score": "void" if record["void"] else _cell(record["score"], "g"),
            "Note": record["note"] or NOTHING,
            "Tags": record["tags"] or NOTHING,
            "By": record["scorer"] or NOTHING,
        }
        for record in records
    ]
    caption = "As they were written. For a void trial, the note is the reason."
    return Table("notes", "Notes", caption, without_empty_columns(rows), records)


def tags(trials: pd.DataFrame, summary: Json) -> Table:
    names, tagged = names_of(summary), trials[["policy", "design", "tags"]].dropna(subset="tags")
    counts = Counter(
        (names[policy, design or None], tag)
        for policy, design, text in tagged.fillna("").to_numpy(object)
        for tag in dict.fromkeys(filter(None, map(str.strip, text.split(","))))
    )
    records: list[Json] = [
        {"name": name, "tag": tag, "trials": count} for (name, tag), count in counts.most_common()
    ]
    rows = [{"Policy": one["name"], "Tag": one["tag"], "Trials": f"{one['trials']:,}"} for one in records]
    return Table("tags", "Tags", "How many trials got each, the most frequent first.", rows, records)


def ticks(trials: pd.DataFrame, summary: Json) -> Table:
    kinds = {"clamped_ticks": "Clamped", "late_ticks": "Late", "stalled_ticks": "Stalled"}
    names, counted_trials = names_of(summary), trials[~trials["void"]].fillna({"design": ""})
    counts = counted_trials.groupby(["policy", "design"], sort=False)[list(kinds)]
    sums, touched = counts.sum(), counts.agg(lambda column: (column > 0).sum())
    rows = [
        {"Policy": names[policy, design or None]}
        | {
            label: f"{row[kind]:,} in {counted(touched[kind][policy, design], 'trial')}" if row[kind] else "0"
            for kind, label in kinds.items()
        }
        for (policy, design), row in sums.to_dict("index").items()
        if sums.to_numpy().any()
    ]
    caption = (
        "A tick is one step of the control loop. It is clamped where a safety guard changed the action, late "
        "where it came over 5 ms late, and stalled where the policy had no action ready. A policy with many "
        "more than the others was not run on equal terms."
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
            "Policy": facts.display_names.get(each.policy, each.policy),
            "Design, seed": ", ".join(
                str(part) for part in (each.design, each.seed) if part not in ("", None)
            )
            or NOTHING,
            "Steps": _cell(each.step, ","),
            "Batch": _cell(each.batch_size, ","),
            "Episodes": _cell(each.episodes, ","),
            f"{summary['noun'].capitalize()}s": _cell(count if summary["factors"] else None, ","),
            "Training": " on ".join(filter(None, [_duration(each.seconds), _device(each.device)])) or NOTHING,
            "Base weights": re.sub(r"(@[0-9a-f]{12})[0-9a-f]+$", r"\1", each.base_weights or NOTHING),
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
        {
            "When": f"{datetime.fromisoformat(each['made_at']):%Y-%m-%d %H:%M %Z}".strip(),
            "After": counted(each["after_trials"], "trial"),
            "Changes": each["changes"],
        }
        for each in records
    ]
    return Table("amendments", "Changes to the plan", "Made after it was locked.", rows, records)


def _device(name: str | None) -> str | None:
    """Older manifests say "1 threads"."""
    return name and name.replace(", 1 threads", ", 1 thread")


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
