"""What a report says of how the plan was carried out: looks, stops, amendments and blinding."""

from collections.abc import Iterator

from pairlab.wording import Json, counted, listed


def answer(summary: Json) -> Iterator[str]:
    """For the short answer."""
    yield from ()


def findings(summary: Json) -> Iterator[str]:
    plan = summary["plan"]
    if plan and plan["unblinded_after"] is not None:
        yield (
            f"The round was unblinded early, after {counted(plan['unblinded_after'], 'scored trial')}. "
            "From then on the operator could know which policy ran."
        )


def limits(summary: Json) -> Iterator[str]:
    policies = [policy for policy in summary["policies"] if policy["overall"]]
    plan = summary["plan"]
    if plan is None:
        yield "No plan is on record. The intervals assume that trials were chosen before scores were seen."
        return
    if plan["amendments"]:
        yield f"The plan has {counted(len(plan['amendments']), 'amendment')}, made after its first trial."
    if summary["sequential"]:
        yield (
            "The plan is sequential. Its comparisons hold wherever it stopped, and speak of these "
            "checkpoints alone. The intervals of scores and gaps do not allow for the stopping."
        )
    elif names := [
        policy["name"]
        for policy in policies
        if policy["overall"]["trials"] < plan["planned_trials"] * max(len(policy["by_seed"]), 1)
    ]:
        yield (
            f"The plan is not finished for {listed(names)}. Stopping because of the scores so far "
            "would make a false finding more likely."
        )


def methods(summary: Json) -> Iterator[str]:
    """For the methods paragraph."""
    yield from ()
