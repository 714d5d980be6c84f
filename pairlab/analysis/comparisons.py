"""What the comparisons of a report establish, each on its own trials and all together."""

from collections.abc import Sequence
from math import ceil, log2
from typing import NamedTuple

import numpy as np

from pairlab.analysis.betting import anytime_interval, anytime_p
from pairlab.analysis.differences import (
    TOLERANCE,
    Difference,
    holm,
    paired_difference,
    seed_noise,
    unpaired_difference,
)
from pairlab.analysis.entries import Entry, not_novel_to_all
from pairlab.analysis.facts import Facts
from pairlab.analysis.family import planned_comparisons
from pairlab.analysis.looks import level_after, sizes_at_looks
from pairlab.analysis.scores import Scored, group_means
from pairlab.analysis.verdicts import Rules, judge, more_trials
from pairlab.wording import Json

_BLANK = dict.fromkeys(
    [
        *Difference._fields,
        *("a_score", "b_score", "method", "pairs", "differing", "trials", "over_seeds", "single_run"),
        *("looks", "alpha", "p_adjusted", "least_p", "verdict", "more_trials", "least_pairs"),
    ]
)


class _Tested(NamedTuple):
    figures: Json
    """Empty where the two share no trials."""
    looks: np.ndarray = np.empty(0, int)
    """The look from which each trial has counted."""


def compare_all(entries: Sequence[Entry], facts: Facts) -> list[Json]:
    """Each planned comparison, a minus b. Its figures are None where the two share no trials to compare."""
    if not entries or (rules := entries[0].rules).picks_best:
        return []
    sides, left_out = [Scored.of(entry.scored) for entry in entries], not_novel_to_all(entries)
    listed = facts.plan.comparisons if facts.plan else ()
    planned = planned_comparisons([(entry.policy, entry.design) for entry in entries], listed)
    family = max(len(planned), facts.plan.family if facts.plan else 0)
    results = []
    for first, second in planned:
        a, b, both = entries[first], entries[second], [sides[first], sides[second]]
        across_designs = a.policy == b.policy and None not in (a.design, b.design) and _can_be_novel(a, b)
        if across_designs:
            both = [side.where(~np.isin(side.unit, left_out)) for side in both]
        named = a.scored["labelled"].any() or b.scored["labelled"].any()
        figures, looks = (_compare_paired if named else _compare_unpaired)(both[0], both[1], rules)
        if figures.get("over_seeds"):
            alone = (one.name for one, side in zip((a, b), both, strict=True) if not np.ptp(side.run))
            figures["single_run"] = next(alone, None)
        on = f"{a.matrix.noun}s novel to every design" if across_designs else f"all {a.matrix.noun}s"
        results.append(_Tested({"a": a.name, "b": b.name, "on": on} | _BLANK | figures, looks))
    return _with_verdicts(results, rules, family)


def _can_be_novel(*entries: Entry) -> bool:
    """With under two factors nothing is, unless a sheet says so."""
    return any(len(entry.matrix.factors) > 1 or entry.scored["novel"].any() for entry in entries)


def _compare_paired(a: Scored, b: Scored, rules: Rules) -> _Tested:
    a, b = a.where(np.isin(a.scene, b.scene)), b.where(np.isin(b.scene, a.scene))
    if not len(a.scene):
        return _Tested({})
    (_, means_a, trials_a), (_, means_b, trials_b) = (side.means_by(side.scene) for side in (a, b))
    differences, weights = means_a - means_b, np.minimum(trials_a, trials_b)
    pairs = a.unit[np.unique(a.scene, return_index=True)[1]]
    looks, shares = _paired_looks(a, b), None if rules.sequential else weights
    by_pair = group_means(pairs, differences, weights)[1]
    figures: Json = {
        "a_score": float(np.average(means_a, weights=shares)),
        "b_score": float(np.average(means_b, weights=shares)),
        "pairs": len(by_pair),
        "differing": int(np.sum(np.abs(by_pair) > TOLERANCE)),
        "trials": int(weights.sum()),
    }
    if rules.sequential:  # scenes are numbered in the order of their rounds and blocks
        low, high = anytime_interval(differences, level := rules.share * rules.alpha)
        result = Difference(float(differences.mean()), low, high, float(anytime_p(differences)[-1]))
        figures |= {"method": "sequential", "over_seeds": False, "alpha": level}
    else:
        seeds, level = seed_noise(a, b), rules.level(looks)
        result = paired_difference(differences, weights, pairs, seeds, level)
        figures |= {"method": "paired", "over_seeds": bool(seeds), "alpha": level}
    return _Tested(figures | result._asdict(), looks)


def _paired_looks(a: Scored, b: Scored) -> np.ndarray:
    """The larger side's, where a trial counts from the look at which it first had a partner."""
    larger, other = (a, b) if len(a.look) >= len(b.look) else (b, a)
    partnered = np.full(other.scene.max() + 1, other.look.max())
    np.minimum.at(partnered, other.scene, other.look)
    return np.maximum(larger.look, partnered[larger.scene])


def _compare_unpaired(a: Scored, b: Scored, rules: Rules) -> _Tested:
    trials = min(len(a.score), len(b.score))
    if not trials:
        return _Tested({})
    looks = np.concatenate([a.look, b.look]).clip(max(a.look.min(), b.look.min()))
    seeds, level, samples = seed_noise(a, b), rules.level(looks), (a.sample(), b.sample())
    figures = {
        "a_score": float(samples[0].score),
        "b_score": float(samples[1].score),
        "trials": trials,
        "method": "unpaired",
        "over_seeds": bool(seeds),
        "alpha": level,
    }
    return _Tested(figures | unpaired_difference(*samples, seeds, level)._asdict(), looks)


def _with_verdicts(tested: list[_Tested], rules: Rules, family: int) -> list[Json]:
    # A comparison without trials still counts in the correction: under peeking it may get them later.
    p, costs = np.ones(family), np.ones(family)
    strictest = rules._replace(alpha=rules.alpha / max(family, 1))
    for index, (result, looks) in enumerate(tested):
        if result["p"] is not None:
            # Looks cost most at Holm's strictest level, so this factor is enough at each of its steps.
            is_a_bet = result["method"] == "sequential"
            costs[index] = 1 / rules.share if is_a_bet else strictest.alpha / strictest.level(looks)
            p[index] = result["p"] = min(float(result["p"] * costs[index]), 1.0)
    steps = family - np.searchsorted(np.sort(p), p)
    for (result, looks), adjusted, factor in zip(tested, holm(p), costs * steps, strict=False):
        result["family"] = family
        if result["p"] is None:
            continue
        estimate, low, high = result["estimate"], result["low"], result["high"]
        verdict = judge(low, high, rules.margin, significant=adjusted <= rules.alpha)
        result.update(p_adjusted=float(adjusted), verdict=verdict, looks=len(np.unique(looks)))
        if result["method"] == "paired":
            result["least_p"] = min(float(factor * 2.0 ** (1 - result["differing"])), 1.0)
        if verdict == "undecided":
            result["more_trials"] = more_trials(estimate, low, high, looks, rules, trials=result["trials"])
            if result["method"] == "paired":
                growth = 1 + result["more_trials"] / result["trials"]
                result["least_pairs"] = _least_pairs(looks, growth, strictest.alpha)
    return [result for result, _ in tested]


def _least_pairs(looks: np.ndarray, growth: float, alpha: float) -> int:
    """For a verdict at the next look: however many the trials, a sign-flip p is at least 2 / 2^pairs."""
    return ceil(log2(2 / level_after((*sizes_at_looks(looks), ceil(growth * len(looks))), alpha)))
