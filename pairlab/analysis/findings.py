"""The plain sentences that open a report: what is established, what is not, and what would settle it."""

from collections.abc import Iterator
from math import ceil, log2

import numpy as np

from pairlab.analysis import choice_sentences, conduct_sentences, rater_sentences, retraining_sentences
from pairlab.analysis.trials import NEW_LEVEL, NOVEL, SEEN, column_of
from pairlab.analysis.words import combination_noun, has_roles_only, has_unknown_split, unit_noun
from pairlab.wording import MAX_NAMED, Json, counted, level, listed, percent, points, span

CAPABLE = 0.5
"""The mean score from which a condition that always fails is news."""
FAIREST_SCORES = {
    "novel_to_all": "on {noun}s novel to every design",
    "novel": "on novel {noun}s",
    "overall": "over all trials",
}


def findings(summary: Json) -> list[str]:
    policies = [policy for policy in summary["policies"] if policy["overall"]]
    if not policies:
        return ["No trial has been scored yet.", *_left_out(summary["policies"])]
    with_gap = [policy for policy in policies if policy["gap"]]
    return [
        *choice_sentences.findings(summary),
        *retraining_sentences.findings(summary),
        _scores(policies, summary),
        *_no_gap(policies, summary),
        *_gaps(with_gap, summary),
        *_new_levels(policies, summary),
        *_confounding(with_gap, summary),
        *_differences(summary["comparisons"]),
        *_other_comparisons(summary),
        *list(_failures(policies, summary))[:2],
        *_left_out(summary["policies"]),
        *rater_sentences.findings(summary),
        *conduct_sentences.findings(summary),
    ]


def _scores(policies: list[Json], summary: Json) -> str:
    part = next(part for part in FAIREST_SCORES if all(policy[part] for policy in policies))
    ranked = sorted(policies, key=lambda policy: -policy[part]["score"])
    scores = [f"{percent(policy[part]['score'])} for {policy['name']}" for policy in ranked]
    told = f"is {listed(scores)}" if len(scores) <= MAX_NAMED else f"runs from {scores[0]} to {scores[-1]}"
    where = FAIREST_SCORES[part].format(noun=summary["noun"])
    return f"The {'simulated' if summary['simulated'] else 'mean'} task score {where} {told}."


def _no_gap(policies: list[Json], summary: Json) -> Iterator[str]:
    if unknown := [policy["name"] for policy in policies if has_unknown_split(policy, summary)]:
        whom, it, has = (
            (listed(unknown), "they were", "each has") if unknown[1:] else (unknown[0], "it was", "it has")
        )
        yield (
            f"The split is unknown for {whom}: nothing says which {summary['noun']}s {it} trained on, "
            f"so {has} an overall score and no gap."
        )
    expected = len(summary["factors"]) > 1 or any(policy["novel"] for policy in policies)
    if expected and len(unknown) < len(policies) and not any(policy["gap"] for policy in policies):
        noun = summary["noun"]
        yield f"No gap can be estimated: that needs a policy with trials on both seen and novel {noun}s."


def _new_levels(policies: list[Json], summary: Json) -> Iterator[str]:
    if not (chosen := [policy for policy in policies if policy["new_level"]]):
        return
    scores = listed([f"{percent(policy['new_level']['score'])} for {policy['name']}" for policy in chosen])
    yield f"On new levels, which were never demonstrated and are counted apart, the score is {scores}."
    new_to: dict[tuple[str, ...], list[str]] = {}
    for policy in chosen:
        if levels := tuple(
            f"{summary['factors'][one['factor']]} {one['level']}"
            + (f" ({one['lies']} the demonstrated positions)" if one["lies"] else "")
            for one in policy["new_levels"]
        ):
            new_to.setdefault(levels, []).append(policy["name"])
    for levels, names in list(new_to.items())[:2]:
        whom = "" if len(names) == len(policies) else f" for {listed(names)}"
        subject = f"levels{whom} are" if levels[1:] else f"level{whom} is"
        yield f"The new {subject} {listed(levels)}."


def _gaps(policies: list[Json], summary: Json) -> Iterator[str]:
    def having(verdict: str) -> list[Json]:
        return [policy for policy in policies if policy["gap"]["verdict"] == verdict]

    def sizes(chosen: list[Json]) -> str:
        return listed([f"{policy['name']} {_size(policy['gap'])}" for policy in chosen])

    noun = summary["noun"]
    if chosen := having("higher"):
        yield f"A gap is established for {sizes(chosen)}: novel {noun}s score lower than seen ones."
    if chosen := having("lower"):
        yield f"Novel {noun}s score higher than seen ones for {sizes(chosen)}."
    if chosen := having("equivalent"):
        yield f"Seen and novel {noun}s score {_within_margin(summary)} for {sizes(chosen)}."
    if chosen := having("undecided"):
        first, *others = ((f"{policy['gap']['more_trials']:,}", policy["name"]) for policy in chosen)
        more = [" more trials for ".join(first), *(" for ".join(other) for other in others)]
        yield (
            f"No gap is established for {sizes(chosen)}: {'each' if others else 'its'} "
            f"{level(summary['alpha'])} interval holds zero, yet is too wide to rule a gap out. "
            f"Settling that would take about {listed(more)}."
        )


def _confounding(policies: list[Json], summary: Json) -> Iterator[str]:
    noun, roles = summary["noun"], has_roles_only(summary)

    def for_whom(chosen: list[Json]) -> str:
        return "" if len(chosen) == len(policies) else f" for {listed([each['name'] for each in chosen])}"

    if chosen := [each for each in policies if each["confounding"] and each["confounding"]["confounded"]]:
        seen, novel = (
            np.mean([policy["confounding"][f"{split}_exposure"] for policy in chosen])
            for split in ("seen", "novel")
        )
        yield (
            f"The split is confounded{for_whom(chosen)}: on average, "
            f"{'the target and the goal' if roles else 'the levels'} of a seen {noun} "
            f"had {seen:.0f} demonstrations between them, and those of a novel {noun} {novel:.0f}. "
            f"A gap may come from that, and not from the new {combination_noun(summary)}."
        )
    if chosen := [policy for policy in policies if policy["design_fits"] is False]:
        yield (
            f"Whether the split is confounded cannot be checked{for_whom(chosen)}: the trials do not fit the "
            f"design, in their levels or in which {noun}s were seen."
        )
    if chosen := [policy for policy in policies if policy["design_fits"] is None]:
        yield (
            f"Without the design, it cannot be checked{for_whom(chosen)} whether seen {noun}s simply hold "
            f"the most demonstrated {'targets and goals' if roles else 'levels'}."
        )


def _differences(comparisons: list[Json]) -> Iterator[str]:
    decided = [_winner_first(each) for each in comparisons if each["verdict"] in ("higher", "lower")]
    decided.sort(key=lambda each: -each["estimate"])
    wins = [f"{each['a']} scores higher than {each['b']} {_size(each)}" for each in decided]
    if len(wins) > MAX_NAMED:
        yield f"{len(wins)} of {len(comparisons)} comparisons show a difference. In the largest, {wins[0]}."
    elif wins:
        yield f"It is established that {listed(wins)}."


def _other_comparisons(summary: Json) -> Iterator[str]:
    def having(verdict: str | None) -> list[Json]:
        return [each for each in summary["comparisons"] if each["verdict"] == verdict]

    def named(chosen: list[Json]) -> str:
        return listed([f"{each['a']} against {each['b']}" for each in chosen], most=2)

    unit = unit_noun(summary)
    if chosen := having("equivalent"):
        yield f"No difference shows for {named(chosen)}: they score {_within_margin(summary)}."
    if len(chosen := having("undecided")) > 2:
        yield (
            f"No difference is established in {len(chosen)} comparisons. Settling even one would "
            f"take about {min(each['more_trials'] for each in chosen):,} more trials a policy."
        )
    else:
        yield from (
            f"No difference is established between {each['a']} and {each['b']} {_size(each)}. "
            f"Settling that would take about {each['more_trials']:,} more trials of each."
            for each in chosen
        )
    # A test that flips each unit's sign cannot give a p below 2 / 2^units, however many the trials.
    least = ceil(log2(2 * max(len(summary["comparisons"]), 1) / summary["alpha"]))
    if chosen := [c for c in having("undecided") if c["method"] == "paired" and c["pairs"] < least]:
        yield f"Repeats alone may never settle {named(chosen)}: test at least {least} different {unit}s."
    if chosen := having(None):
        yield f"Not compared, for want of suitable {unit}s that both tried in one round: {named(chosen)}."


def _failures(policies: list[Json], summary: Json) -> Iterator[str]:
    def described(spot: Json) -> str:
        kind = f"{spot['split']}, " if spot["split"] in (SEEN, NOVEL, NEW_LEVEL) else ""
        return (
            f"{'-'.join(spot[column_of(key)] for key in summary['factors'])} ({kind}{spot['trials']} trials)"
        )

    for policy in policies:
        failed = [described(pair) for pair in policy["weak"]["pairs"] if pair["score"] == 0]
        if failed and policy["overall"]["score"] >= CAPABLE:
            others = ", among others" if failed[3:] else ""
            yield f"{policy['name']} failed every trial on {listed(failed[:3])}{others}."


def _left_out(policies: list[Json]) -> Iterator[str]:
    void, unscored, earlier = (
        sum(each[kind] for each in policies) for kind in ("void", "unscored", "earlier")
    )
    parts = [
        (void, counted(void, "void trial")),
        (unscored, counted(unscored, "unscored trial")),
        (earlier, f"{counted(earlier, 'trial')} at an earlier training step than the run's last"),
    ]
    if void or unscored or earlier:
        yield f"Left out of the scores: {listed([text for count, text in parts if count])}."


def _winner_first(comparison: Json) -> Json:
    if comparison["verdict"] == "higher":
        return comparison
    swapped = {"a": comparison["b"], "b": comparison["a"], "estimate": -comparison["estimate"]}
    return swapped | {"low": -comparison["high"], "high": -comparison["low"]}


def _size(difference: Json) -> str:
    return f"({points(difference['estimate'])} points, {span(difference)})"


def _within_margin(summary: Json) -> str:
    return f"within {100 * summary['margin']:g} points of each other"
