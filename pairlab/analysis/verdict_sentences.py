"""A sentence for each comparison and gap: on which trials, who leads, how surely, and why one is open."""

from collections.abc import Iterator

from pairlab.analysis.words import interval, is_across_designs, leader_first, unit_noun
from pairlab.wording import MAX_NAMED, Json, counted, listed, percent, points

MAX_TOLD = 6
"""With more comparisons or gaps, one of each verdict is told in full, and the others are counted."""
OTHER_COMPARISONS = {
    "higher": "One side also beats the other",
    "equivalent": "The two sides are also alike",
    "undecided": "Nor can the trials tell yet",
}
OTHER_GAPS = {
    "higher": "Novel {noun}s also score lower for",
    "lower": "Novel {noun}s also score higher for",
    "equivalent": "The two are also alike for",
    "undecided": "Nor can the trials tell yet for",
}


def comparisons(summary: Json) -> Iterator[str]:
    made = [leader_first(each) for each in summary["comparisons"] if each["verdict"]]
    for verdict, opening in OTHER_COMPARISONS.items():
        chosen = sorted((one for one in made if one["verdict"] == verdict), key=lambda one: -one["estimate"])
        told = chosen if len(made) <= MAX_TOLD or len(chosen) <= 2 else chosen[:1]
        reasons: list[str] = []
        yield from (_comparison(each, summary, reasons) for each in told)
        if others := len(chosen) - len(told):
            yield f"{opening} in {others:,} more of the {len(made):,} comparisons: see their table."
    if apart := [f"{each['a']} with {each['b']}" for each in summary["comparisons"] if not each["verdict"]]:
        yield f"Not compared, for want of trials that can be set side by side: {listed(apart, 2)}."


def gaps(summary: Json) -> Iterator[str]:
    judged = [policy for policy in summary["policies"] if policy["gap"]]
    for verdict, opening in OTHER_GAPS.items():
        chosen = [policy for policy in judged if policy["gap"]["verdict"] == verdict]
        if len(judged) > MAX_TOLD:
            chosen.sort(key=lambda policy: -abs(policy["gap"]["estimate"]))
        told = chosen if len(judged) <= MAX_TOLD else chosen[:1]
        reasons: list[str] = []
        yield from (_gap(policy, summary, reasons) for policy in told)
        if others := [policy["name"] for policy in chosen[len(told) :]]:
            yield f"{opening.format(noun=summary['noun'])} {listed(others, MAX_NAMED)}."


def _comparison(each: Json, summary: Json, reasons: list[str]) -> str:
    a, b, where = each["a"], each["b"], _where(each, summary)
    sides = [policy for name in (a, b) for policy in summary["policies"] if policy["name"] == name]
    least = "" if sides[0]["overall"]["trials"] == sides[1]["overall"]["trials"] else "at least "
    scores = (
        f"{percent(each['a_score'])} against {percent(each['b_score'])} "
        f"in {least}{counted(each['trials'], 'trial')} each"
    )
    size = f"{100 * each['estimate']:.1f} points ({interval(each, summary)})"
    if each["verdict"] == "higher":
        return f"{where}, {a} beats {b}: {scores}, a lead of {size}."
    if each["verdict"] == "equivalent":
        return f"{where}, {a} and {b} are alike: {scores}. The difference of {size} is {_small(summary)}."
    stands = f"{a} leads {b}" if each["estimate"] > 1e-9 else f"{a} and {b} are level"
    reason = " ".join([f"because {'; and '.join(_why_open(each, summary))}.", *_why_wide(each, sides)])
    told = [
        f"{where}, {stands}: {scores}, a difference of {size}.",
        f"The trials cannot tell yet which is better, {_once(reason, reasons)}",
        _what_would_settle(each, summary),
    ]
    return " ".join(told)


def _where(each: Json, summary: Json) -> str:
    if not each["pairs"]:
        return "Over the trials novel to every design" if is_across_designs(each) else "Over all trials"
    units = counted(each["pairs"], unit_noun(summary))
    if is_across_designs(each):
        return f"On the {units} novel to every design"
    return f"On {'all' if each['pairs'] > 2 else 'the'} {units} that both tried"


def _why_open(each: Json, summary: Json) -> Iterator[str]:
    alpha, holds_zero = summary["alpha"], each["low"] <= 0
    allowed_for = [
        *([counted(each["family"], "comparison")] if each["family"] > 1 else ()),
        *([f"{each['looks']} looks at the results"] if each["looks"] > 1 else ()),
    ]
    allowing = f" once {listed(allowed_for)} are allowed for" if allowed_for else ""
    needs = f"where a verdict needs {alpha:g} or less"
    if holds_zero:
        yield _too_wide("difference", summary)
    if each["differing"] and (each["least_p"] or 0) > alpha:
        count, least = each["differing"], 2 ** (1 - each["differing"])
        if count > 1 or not holds_zero:
            are, differ = ("is", "differs") if count == 1 else ("are", "differ")
            only = f"only {counted(count, unit_noun(summary))}"
            few = f"there {are} {only}" if count == each["pairs"] else f"{only} {differ}"
            yield (
                f"{few}, so p cannot fall under 2/{2**count:,} = {least:.3g}"
                + (f", or {each['least_p']:.3g}{allowing}" if each["least_p"] > least else "")
                + f", {needs}"
            )
    elif not holds_zero:
        alone = f"p is {each['p']:.3g} for this comparison alone, but " if each["p"] <= alpha else "p is "
        yield f"{alone}{each['p_adjusted']:.3g}{allowing}, {needs}"


def _why_wide(judged: Json, policies: list[Json]) -> Iterator[str]:
    causes = []
    seeds = [count for policy in policies if (count := len(policy["by_seed"])) > 1]
    if judged.get("single_run"):
        causes.append(
            f"{judged['single_run']} being a single run (which may have been a lucky or a poor one)"
        )
    if seeds and judged.get("over_seeds", True):
        causes.append(f"the spread between {'only ' if min(seeds) < 4 else ''}{min(seeds)} training seeds")
    if judged["looks"] > 1:
        causes.append(counted(judged["looks"] - 1, "earlier look") + " at the results")
    if causes:
        yield f"The interval also allows for {' and for '.join(causes)}."


def _what_would_settle(each: Json, summary: Json) -> str:
    more = (
        f"About {each['more_trials']:,} more trials of each{_of_new_runs(each['over_seeds'])} might settle it"
    )
    if (least := each["least_pairs"]) and each["pairs"] < least:
        room = ", adding levels if there are too few" if summary["factors"] else ""
        return f"{more}, but not repeats alone: test at least {least} different {unit_noun(summary)}s{room}."
    return f"{more}."


def _of_new_runs(over_seeds: bool) -> str:
    """No number of trials of the same runs narrows the spread between them."""
    return ", spread over further training runs," if over_seeds else ""


def _gap(policy: Json, summary: Json, reasons: list[str]) -> str:
    gap, name, noun = policy["gap"], policy["name"], summary["noun"]
    novel, seen = (
        f"{percent(policy[part]['score'])} in {counted(policy[part]['trials'], 'trial')}"
        for part in ("novel", "seen")
    )
    scores, size = f"{novel} against {seen}", f"{points(gap['estimate'])} points ({interval(gap, summary)})"
    if gap["verdict"] in ("higher", "lower"):
        how = "worse" if gap["verdict"] == "higher" else "better"
        return f"{name} does {how} on novel {noun}s than on seen ones: {scores}, a gap of {size}."
    if gap["verdict"] == "equivalent":
        return (
            f"For {name}, novel and seen {noun}s are alike: {scores}. The gap of {size} is {_small(summary)}."
        )
    reason = " ".join([f"because {_too_wide('gap', summary)}.", *_why_wide(gap, [policy])])
    told = [
        f"{name} scores {novel} on novel {noun}s, and {seen} on seen ones: a gap of {size}.",
        f"The trials cannot tell yet whether there really is one, {_once(reason, reasons)}",
    ]
    if not summary["picks_best"]:
        more = f"{gap['more_trials']:,} more trials{_of_new_runs(len(policy['by_seed']) > 1)}"
        told.append(f"About {more} might settle it.")
    return " ".join(told)


def _once(reason: str, given: list[str]) -> str:
    """The reason, unless it is the last one that was `given`. It is added to those."""
    repeats = given[-1:] == [reason]
    given.append(reason)
    return "for the same reason." if repeats else reason


def _small(summary: Json) -> str:
    return f"within the margin of {100 * summary['margin']:g} points"


def _too_wide(what: str, summary: Json) -> str:
    return (
        f"the interval holds both zero and a {what} beyond the margin of {100 * summary['margin']:g} points"
    )
