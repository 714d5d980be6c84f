"""What each policy was trained on: its checkpoints say, and a design stands in only where there are none."""

from collections.abc import Iterable

from pairlab.analysis.entries import Entry
from pairlab.analysis.facts import CheckpointFacts, DesignFacts, Facts


def training_sets_of(entry: Entry, facts: Facts) -> list[DesignFacts]:
    """One, or one a seed; none where unknown. A sheet names no design, so it takes the only one given."""
    if own := [one for one in facts.checkpoints if one.policy == entry.policy]:
        return _of_runs([one for one in own if (one.design or None) == entry.design], facts)
    names = {design.name for design in facts.designs}
    if entry.design in names:
        return [design for design in facts.designs if design.name == entry.design]
    return list(facts.designs) if len(names) == 1 else []


def distinct_training_sets(facts: Facts) -> dict[str, list[DesignFacts]]:
    """By the design's name, with the policy's where it was trained on something else under that name."""
    found: dict[str, list[DesignFacts]] = {}
    if not facts.checkpoints:
        for design in facts.designs:
            found.setdefault(design.name, []).append(design)
    runs: dict[tuple[str, str], list[CheckpointFacts]] = {}
    for one in facts.checkpoints:
        runs.setdefault((one.policy, one.design), []).append(one)
    for (policy, name), own in runs.items():
        shown = facts.display_names.get(policy, policy)
        if (sets := _of_runs(own, facts)) and found.setdefault(name or shown, sets) != sets:
            found[f"{name}, for {shown}"] = sets
    return dict(sorted(found.items()))


def _of_runs(checkpoints: Iterable[CheckpointFacts], facts: Facts) -> list[DesignFacts]:
    last = {one.seed: one for one in sorted(checkpoints, key=lambda one: one.step or 0)}
    strategies = {design.name: design.strategy for design in facts.designs}
    sets = [
        DesignFacts(one.design, seed, one.trained_on, strategies.get(one.design))
        for seed, one in last.items()
        if one.trained_on is not None
    ]
    if not sets or len(sets) < len(last):
        return []
    first = sets[0]
    shared = all(one.demonstrations == first.demonstrations for one in sets)
    return [DesignFacts(first.name, None, first.demonstrations, first.strategy)] if shared else sets
