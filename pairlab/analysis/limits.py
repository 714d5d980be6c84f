"""The limits of what a report's figures can claim, as far as they apply to these trials."""

from collections.abc import Iterator

from pairlab.analysis.facts import Facts
from pairlab.analysis.wording import Json, counted, listed


def limits(summary: Json, facts: Facts) -> list[str]:
    policies = [policy for policy in summary["policies"] if policy["overall"]]
    return [*_of_scores(policies, summary), *_of_training(policies, facts), *_of_plan(policies, summary)]


def _of_scores(policies: list[Json], summary: Json) -> Iterator[str]:
    if summary["simulated"]:
        yield "These scores are simulated. They say nothing certain about a real arm."
    yield "The mean is a normalised task score, not a success rate: a task partly done can earn part of a point."
    yield (
        "Novel means a new pairing of known targets and goals. It does not mean new positions, objects, "
        "backgrounds or viewpoints."
    )
    if names := [
        p["name"] for p in policies if (p["confounding"] or {}).get("novel_pairs_with_unshown_level")
    ]:
        yield f"For {listed(names)}, some novel pairs hold a target or goal that was never demonstrated at all."
    if names := [policy["name"] for policy in policies if policy["overall"]["pairs"] is None]:
        yield (
            f"The trials of {listed(names)} name no pairs, so each trial is taken as independent. "
            "If pairs were repeated, the intervals are too narrow."
        )
    if sum(policy["gap"] is not None for policy in policies) > 1:
        yield "Each gap has its own interval. Only the comparisons between policies are corrected for their number."


def _of_training(policies: list[Json], facts: Facts) -> Iterator[str]:
    if names := [policy["name"] for policy in policies if len(policy["by_seed"]) < 2]:
        whose = "Each policy is" if len(names) == len(policies) > 1 else f"{listed(names)}:"
        yield (
            f"{whose} one training run, as far as the trials say. A claim is about that checkpoint, "
            "not its method: another seed may score otherwise."
        )
    if len({policy["policy"] for policy in policies}) > 1:
        yield "The policies are not matched in compute" + (
            ": see what each was trained on." if facts.checkpoints else ", as far as the trials say."
        )


def _of_plan(policies: list[Json], summary: Json) -> Iterator[str]:
    plan = summary["plan"]
    if plan is None:
        yield "No plan is on record. The intervals assume that pairs and trial counts were fixed before any score was seen."
        return
    if plan["amendments"]:
        yield f"The plan was changed after its first trial, by {counted(len(plan['amendments']), 'amendment')}."
    if summary["sequential"]:
        yield (
            "The plan is sequential. Its comparisons hold wherever it stopped, and speak of these checkpoints "
            "alone. The intervals of scores and gaps do not allow for the stopping."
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
