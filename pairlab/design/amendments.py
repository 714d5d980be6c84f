"""What changed between two plans, in sentences for the report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pairlab.design.matrix import Condition
from pairlab.design.rubric import DEFAULT_STAGES
from pairlab.wording import counted, some

Record = Mapping[str, Any]
MAX_PAIRS_NAMED = 6
_FIGURES = {
    "seconds": ("The time limit", " s"),
    "shift": ("The largest shift", " m"),
    "yaw": ("The largest yaw", " degrees"),
    "margin": ("The equivalence margin", ""),
    "alpha": ("The significance level", ""),
}


def changes(old_record: Record, new_record: Record) -> list[str]:
    """One sentence for each difference between two results of `Plan.record()`; none if the ids agree."""
    if old_record["id"] == new_record["id"]:
        return []
    return [
        *_budget(old_record, new_record),
        *_trials(old_record["placements"], new_record["placements"]),
        *_rules(old_record, new_record),
    ]


def _budget(old: Record, new: Record) -> Iterator[str]:
    """Only a plan that picks the best has a `budget`."""
    counts, budgets = (
        [len(one["placements"]) for one in (old, new)],
        [one.get("budget") for one in (old, new)],
    )
    if all(budgets):
        if budgets[0] != budgets[1]:
            yield f"The budget went from {budgets[0]} to {budgets[1]} trials in all."
    elif any(budgets):
        before, after = (
            f"picking the best in up to {counted(budget, 'trial')}"
            if budget
            else f"comparing checkpoints on {counted(count, 'trial')} each"
            for budget, count in zip(budgets, counts, strict=True)
        )
        yield f"The aim went from {before} to {after}."
    elif counts[0] != counts[1]:
        yield f"The trials for each checkpoint went from {counts[0]} to {counts[1]}."


def _trials(old: Sequence[Record], new: Sequence[Record]) -> Iterator[str]:
    before, after = ({(Condition(*p["pair"]), p["repeat"]): p["id"] for p in blocks} for blocks in (old, new))
    old_pairs, new_pairs = ({pair for pair, _ in blocks} for blocks in (before, after))
    noun = "pair" if {len(pair) for pair in old_pairs | new_pairs} == {2} else "condition"
    for pairs, verb in ((new_pairs - old_pairs, "added"), (old_pairs - new_pairs, "removed")):
        if pairs:
            named = some([str(pair) for pair in sorted(pairs)], MAX_PAIRS_NAMED)
            yield f"{counted(len(pairs), noun)} {'was' if len(pairs) == 1 else 'were'} {verb}: {named}."
    if len(old) == len(new) and old_pairs == new_pairs and before.keys() != after.keys():
        yield f"The trials were shared out differently among the same {noun}s."
    kept = [block for block in before if block in after]
    if moved := sum(before[block] != after[block] for block in kept):
        yield f"The objects stand elsewhere in {moved} of the earlier {len(old)} trials."
    if kept != [block for block in after if block in before]:
        yield "The order of the trials changed."


def _rules(old: Record, new: Record) -> Iterator[str]:
    if old["seed"] != new["seed"]:
        yield f"The plan's seed went from {old['seed']} to {new['seed']}."
    for key, (subject, unit) in _FIGURES.items():
        if old[key] != new[key]:
            yield f"{subject} went from {old[key]:g} to {new[key]:g}{unit}."
    yield from _stages(old, new)
    if old["comparisons"] != new["comparisons"]:
        yield f"The comparisons went from {_comparisons(old)} to {_comparisons(new)}."
    if old["sequential"] != new["sequential"]:
        yield f"Stopping once the comparisons are decided was turned {'on' if new['sequential'] else 'off'}."
    if old["scorer"] != new["scorer"]:
        yield f"The scorer went from the {old['scorer'] or 'default'} to the {new['scorer'] or 'default'}."


def _stages(old: Record, new: Record) -> Iterator[str]:
    before, after = ({one["name"]: one for one in plan.get("stages", DEFAULT_STAGES)} for plan in (old, new))
    if list(before) != list(after):
        yield f"The stages went from {', '.join(before)} to {', '.join(after)}."
    for name, stage in after.items():
        score, earlier = new["scores"][name], before.get(name, {})
        if earlier and old["scores"][name] != score:
            yield f"The score for the stage {name} went from {old['scores'][name]:g} to {score:g}."
        if earlier and earlier.get("meaning") != stage.get("meaning"):
            yield f"The stage {name} now means: {stage.get('meaning', 'what its name says')}."
        if (was := stage.get("was")) != earlier.get("was"):
            yield (
                f"Trials that reached {' or '.join(was)} now count as {name}."
                if was
                else f"No earlier stage counts as {name} now."
            )


def _comparisons(record: Record) -> str:
    return ", ".join(f"{a} against {b}" for a, b in record["comparisons"]) or "each policy against each other"
