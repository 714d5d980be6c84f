"""What the trials show, sentence by sentence. Each says which trials it rests on."""

from collections.abc import Iterator

import numpy as np

from pairlab.analysis import (
    choice_sentences,
    conduct_sentences,
    rater_sentences,
    retraining_sentences,
    verdict_sentences,
)
from pairlab.analysis.trials import column_of
from pairlab.analysis.words import (
    combination_noun,
    has_roles_only,
    has_unknown_split,
    ranked_on,
    ranking,
    scored_policies,
    spoken,
)
from pairlab.wording import Json, counted, listed, percent, without_paths

WHICH_TRIALS = {
    "overall": "Over all trials",
    "novel": "On novel {noun}s alone",
    "novel_to_all": "On the {noun}s novel to every design",
    "new_level": "On new levels, which were never demonstrated and are counted apart",
}
MAX_FAILED_NAMED = 3


def findings(summary: Json) -> list[str]:
    if not (policies := scored_policies(summary)):
        return ["No trial has been scored yet.", *_left_out(summary)]
    # Where a plan picks the best, raw scores rest on unequal trials and must not compete with its choice.
    ranks = not summary["picks_best"]
    sentences = [
        *choice_sentences.findings(summary),
        *retraining_sentences.findings(summary),
        *([_scores(summary, ranked_on(summary))] if ranks else ()),
        *verdict_sentences.comparisons(summary),
        *(_novel_scores(policies, summary) if ranks else ()),
        *_no_gap(policies, summary),
        *verdict_sentences.gaps(summary),
        *_confounding([policy for policy in policies if policy["gap"]], summary),
        *_new_levels(policies, summary),
        *(_failures(policies, summary) if ranks else ()),
        *_left_out(summary),
        *rater_sentences.findings(summary),
        *conduct_sentences.findings(summary),
    ]
    return [without_paths(sentence) for sentence in sentences]


def _scores(summary: Json, part: str) -> str:
    leaders, others = ranking(summary, part)
    counts = {policy[part]["trials"] for policy in (*leaders, *others)}

    def trials(policy: Json) -> str:
        return f" in {counted(policy[part]['trials'], 'trial')}" if len(counts) > 1 else ""

    score = f"{'simulated ' if summary['simulated'] else ''}score of {percent(leaders[0][part]['score'])}"
    if leaders[1:]:
        told = f"{listed([one['name'] + trials(one) for one in leaders])} share a {score}"
    else:
        told = f"{spoken(leaders[0])} {'leads with' if others else 'has'} a {score}{trials(leaders[0])}"
    if others:
        told += ", ahead of " + listed(
            [f"{one['name']} ({percent(one[part]['score'])}{trials(one)})" for one in others]
        )
    if len(counts) == 1:
        told += f", in {counted(max(counts), 'trial')}{' each' if leaders[1:] or others else ''}"
    untested = " That order is not tested." if others and part != ranked_on(summary) else ""
    return f"{WHICH_TRIALS[part].format(noun=summary['noun'])}, {told}.{untested}"


def _novel_scores(policies: list[Json], summary: Json) -> Iterator[str]:
    """Who leads where it matters most, if the comparisons rest on other trials."""
    part = next((part for part in ("novel_to_all", "novel") if all(one[part] for one in policies)), None)
    differs = part and any(one[part]["trials"] != one["overall"]["trials"] for one in policies)
    if part and differs and policies[1:] and ranked_on(summary) == "overall":
        yield _scores(summary, part)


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
    if not summary["picks_best"]:
        yield _scores(summary, "new_level")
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
            f"A gap may have another cause{for_whom(chosen)}: on average, "
            f"{'the target and the goal' if roles else 'the levels'} of a seen {noun} "
            f"had {seen:.0f} demonstrations between them, and those of a novel {noun} {novel:.0f}. "
            f"So the split is confounded: it mixes a new {combination_noun(summary)} with less practice."
        )
    if chosen := [policy for policy in policies if policy["design_fits"] is False]:
        yield (
            f"Whether a gap has another cause cannot be checked{for_whom(chosen)}: the trials do not fit "
            f"the design, in their levels or in which {noun}s it holds."
        )
    if chosen := [policy for policy in policies if policy["design_fits"] is None]:
        yield (
            f"Without the design, it cannot be checked{for_whom(chosen)} whether seen {noun}s simply hold "
            f"the most demonstrated {'targets and goals' if roles else 'levels'}."
        )


def _failures(policies: list[Json], summary: Json) -> Iterator[str]:
    def where(policy: Json) -> str:
        failed = policy["always_failed"]
        names = ["-".join(one[column_of(key)] for key in summary["factors"]) for one in failed["pairs"]]
        which = f" ({', '.join(names)})" if failed["count"] <= MAX_FAILED_NAMED else ""
        return f"on {failed['count']:,} of {counted(failed['tested'], summary['noun'])}{which}"

    chosen = [policy for policy in policies if policy["always_failed"] and policy["always_failed"]["count"]]
    chosen.sort(key=lambda policy: -policy["always_failed"]["count"] / policy["always_failed"]["tested"])
    if chosen:
        first = f"{chosen[0]['name']} scored zero in every trial {where(chosen[0])}"
        yield listed([first, *(f"{policy['name']} {where(policy)}" for policy in chosen[1:])]) + "."


def _left_out(summary: Json) -> Iterator[str]:
    void, unscored, earlier = (
        sum(each[kind] for each in summary["policies"]) for kind in ("void", "unscored", "earlier")
    )
    parts = [
        (void, counted(void, "void trial")),
        (unscored, counted(unscored, "unscored trial")),
        (
            earlier and not summary["picks_best"],
            f"{counted(earlier, 'trial')} at an earlier training step than the run's last",
        ),
    ]
    if told := [text for count, text in parts if count]:
        yield f"Left out of the scores: {listed(told)}."
