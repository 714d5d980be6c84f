"""Which entries to compare, on which trials, and what the comparisons establish together."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from pairlab.analysis.betting import anytime_interval, anytime_p
from pairlab.analysis.differences import (
    Difference,
    Noise,
    holm,
    noise_of,
    paired_difference,
    unpaired_difference,
)
from pairlab.analysis.entries import Entry, not_novel_to_all
from pairlab.analysis.facts import Facts
from pairlab.analysis.scores import Scored
from pairlab.analysis.verdicts import Rules, judge, more_trials
from pairlab.wording import Json


def compare_all(entries: Sequence[Entry], facts: Facts) -> list[Json]:
    """Each planned comparison, a minus b. Its figures are None where the two share no trials to compare."""
    if not entries or (rules := entries[0].rules).picks_best:
        return []
    sides = {entry.name: Scored.of(entry.scored) for entry in entries}
    left_out = not_novel_to_all(entries)
    results = []
    for a, b in _planned(entries, facts):
        across_designs = a.policy == b.policy and None not in (a.design, b.design) and _can_be_novel(a, b)
        both = [sides[entry.name] for entry in (a, b)]
        if across_designs:
            both = [side.where(~np.isin(side.unit, left_out)) for side in both]
        named = a.scored["labelled"].any() or b.scored["labelled"].any()
        figures = (_compare_paired if named else _compare_unpaired)(both[0], both[1], rules)
        blank = dict.fromkeys([*Difference._fields, "method", "pairs", "trials", "over_seeds"])
        on = f"{a.matrix.noun}s novel to every design" if across_designs else f"all {a.matrix.noun}s"
        results.append({"a": a.name, "b": b.name, "on": on} | blank | figures)
    return _with_verdicts(results, rules)


def _can_be_novel(*entries: Entry) -> bool:
    """With under two factors nothing is, unless a sheet says so."""
    return any(len(entry.matrix.factors) > 1 or entry.scored["novel"].any() for entry in entries)


def _planned(entries: Sequence[Entry], facts: Facts) -> list[tuple[Entry, Entry]]:
    """Policies within a design, as far as the plan lists them, and each policy across designs.

    Two policies that share no design, such as checkpoints trained elsewhere, are compared as they are.
    """
    designs = {one.policy: {e.design for e in entries if e.policy == one.policy} for one in entries}
    listed = {tuple(names) for names in facts.plan.comparisons} if facts.plan else set()
    planned = []
    for first, second in combinations(entries, 2):
        apart = designs[first.policy].isdisjoint(designs[second.policy])
        comparable = apart or first.design == second.design or None in (first.design, second.design)
        if first.policy == second.policy or (comparable and not listed):
            planned.append((first, second))
        elif comparable:
            orders = [(first, second), (second, first)]
            planned += [(a, b) for a, b in orders if (a.policy, b.policy) in listed][:1]
    return planned


def _compare_paired(a: Scored, b: Scored, rules: Rules) -> Json:
    a, b = a.where(np.isin(a.scene, b.scene)), b.where(np.isin(b.scene, a.scene))
    if not len(a.scene):
        return {}
    (_, means_a, trials_a), (_, means_b, trials_b) = (side.means_by(side.scene) for side in (a, b))
    differences, weights = means_a - means_b, np.minimum(trials_a, trials_b)
    pairs = a.unit[np.unique(a.scene, return_index=True)[1]]
    counts = {"pairs": len(np.unique(pairs)), "trials": int(weights.sum())}
    if rules.sequential:  # scenes are numbered in the order of their rounds and blocks
        low, high = anytime_interval(differences, rules.alpha)
        result = Difference(float(differences.mean()), low, high, float(anytime_p(differences)[-1]))
        return result._asdict() | counts | {"method": "sequential", "over_seeds": False}
    seeds = _seed_noise(a, b)
    result = paired_difference(differences, weights, pairs, seeds, rules.alpha)
    return result._asdict() | counts | {"method": "paired", "over_seeds": bool(seeds)}


def _compare_unpaired(a: Scored, b: Scored, rules: Rules) -> Json:
    trials = min(len(a.score), len(b.score))
    if not trials:
        return {}
    seeds = _seed_noise(a, b)
    result = unpaired_difference(a.sample(), b.sample(), seeds, rules.alpha)
    return result._asdict() | {"trials": trials, "method": "unpaired", "over_seeds": bool(seeds)}


def _seed_noise(a: Scored, b: Scored) -> list[Noise]:
    """Runs with the same seeds are paired; otherwise each side with several seeds brings its own noise."""
    (seeds_a, means_a, _), (seeds_b, means_b, _) = (side.means_by(side.run) for side in (a, b))
    by_seed = [means_a - means_b] if np.array_equal(seeds_a, seeds_b) else [means_a, means_b]
    return [noise_of(means) for means in by_seed if len(means) > 1]


def _with_verdicts(results: list[Json], rules: Rules) -> list[Json]:
    # A comparison without trials still counts in the correction: under peeking it may get them later.
    adjusted = holm(np.array([1.0 if result["p"] is None else result["p"] for result in results]))
    for result, p in zip(results, adjusted, strict=True):
        result.update(p_adjusted=None, verdict=None, more_trials=None)
        if result["p"] is None:
            continue
        estimate, low, high = result["estimate"], result["low"], result["high"]
        result.update(
            p_adjusted=float(p), verdict=judge(low, high, rules.margin, significant=p <= rules.alpha)
        )
        if result["verdict"] == "undecided":
            result["more_trials"] = more_trials(estimate, low, high, result["trials"], rules)
    return results
