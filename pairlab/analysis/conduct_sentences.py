"""What a report says of how the plan was carried out: looks, stops, amendments and blinding."""

from collections.abc import Iterator

from pairlab.wording import Json, counted, listed


def answer(summary: Json) -> Iterator[str]:
    """For the short answer."""
    if not (plan := summary["plan"]):
        return
    if plan["rescored"]:
        yield "Some scores were given by someone who could know which policy had run."
    elif plan["unblinded_after"] is not None:
        yield "Results were shown before the last trial. From then on the scorer could know which policy ran."


def findings(summary: Json) -> Iterator[str]:
    if (looks := _looks(summary)) > 1:
        yield (
            f"Trials were added after results had been seen, so this is look number {looks}. Its tests are "
            "stricter and its ranges wider than a first report's, so that looking again seldom brings a "
            "lucky finding."
        )
    if not (plan := summary["plan"]):
        return
    if plan["unblinded_after"] is not None:
        yield (
            f"The round was unblinded early, after {counted(plan['unblinded_after'], 'scored trial')}. "
            "From then on the operator could know which policy ran."
        )
    if count := plan["rescored"]:
        yield (
            f"{counted(count, 'score')} {'was' if count == 1 else 'were'} changed after a report had shown "
            "which policy ran in each trial."
        )
    if late := [change for one in plan["amendments"] if one["after_results"] for change in one["changes"]]:
        others = f" {counted(len(late) - 3, 'more change')} came then too." if late[3:] else ""
        yield f"The plan was changed after results had been seen. {' '.join(late[:3])}{others}"


def limits(summary: Json) -> Iterator[str]:
    plan = summary["plan"]
    if summary["sequential"]:
        yield (
            "The plan is sequential: it could stop as soon as its comparisons were decided. Its ranges "
            "allow for that. They speak of these checkpoints alone, and a lead at an early stop tends to be "
            "too large."
        )
    if plan is None:
        if not (summary["sequential"] or summary["picks_best"] or _looks(summary) > 1):
            yield (
                "No plan is on record. The intervals assume that trials were chosen before scores were seen."
            )
        return
    if plan["amendments"]:
        yield f"The plan has {counted(len(plan['amendments']), 'amendment')}, made after its first trial."
    if count := plan["uncounted"]:
        yield (
            f"Results on {counted(count, 'earlier trial')} of these checkpoints were seen, under another "
            "plan or in another round. They are not counted here, and this round is judged as a new "
            "experiment."
        )
    compared = summary["comparisons"]
    if compared and (family := compared[0]["family"]) > len(compared):
        yield (
            f"The tests allow for all {family} comparisons that the round has had, and not only those shown."
        )
    if not (summary["sequential"] or summary["picks_best"]) and (names := _unfinished(summary)):
        yield (
            f"The plan is not finished for {listed(names)}. This report counts as a look at the results, so "
            "the next one's tests will be stricter."
        )


def methods(summary: Json) -> Iterator[str]:
    """For the methods paragraph."""
    if summary["sequential"] or summary["picks_best"]:
        yield (
            "The intervals of scores were made valid at any stopping time by Robbins's normal mixture "
            "boundary."
        )
    elif (looks := _looks(summary)) > 1:
        yield (
            f"The results were examined {looks} times as trials were added. The first look was tested at "
            f"α = {summary['alpha']:g}, and all later looks shared a further {summary['alpha'] / 5:g} by "
            "Lan and DeMets's alpha spending. Intervals and p-values are adjusted to the last look's level."
        )
    if not (plan := summary["plan"]):
        return
    if plan["scorer"] == "simulator":
        yield "The simulator judged each trial."
    elif plan["scorer"] == "operator" and summary["policies"][1:]:
        yield (
            "Policies took turns in a random order, and an operator scored them without being told which ran."
        )
    if made := plan["amendments"]:
        late = sum(one["after_results"] for one in made)
        yield (
            f"The plan was amended {counted(len(made), 'time')} after its first trial"
            + (f", {late} of them after results had been seen." if late else ".")
        )
    if plan["unblinded_after"] is not None:
        yield f"Blinding ended after {counted(plan['unblinded_after'], 'trial')}."
    if count := plan["rescored"]:
        yield f"{counted(count, 'score')} {'was' if count == 1 else 'were'} changed after unblinding."


def _looks(summary: Json) -> int:
    """Under a plan that may stop early they cost nothing more."""
    stops_early = summary["sequential"] or summary["picks_best"]
    return 1 if stops_early else max((policy["looks"] for policy in summary["policies"]), default=1)


def _unfinished(summary: Json) -> list[str]:
    return [
        policy["name"]
        for policy in summary["policies"]
        if policy["overall"]
        and policy["overall"]["trials"] < summary["plan"]["planned_trials"] * max(len(policy["by_seed"]), 1)
    ]
