"""The limits of what a report's figures can claim, as far as they apply to these trials."""

from collections.abc import Iterator

from pairlab.analysis.wording import Json, counted, listed


def limits(summary: Json) -> list[str]:
    policies = [policy for policy in summary["policies"] if policy["overall"]]
    return [
        *_of_words(policies, summary),
        *_of_intervals(policies, summary),
        *_of_training(policies),
        *_of_plan(policies, summary),
    ]


def _of_words(policies: list[Json], summary: Json) -> Iterator[str]:
    if summary["simulated"]:
        yield "These scores are simulated. A real arm may do otherwise."
    yield "The mean is a normalised task score, not a success rate: a task partly done can earn points."
    yield (
        "Novel means a new pairing of known targets and goals. It does not mean new positions, objects, "
        "backgrounds or viewpoints."
    )
    confounding = {policy["name"]: policy["confounding"] for policy in policies if policy["confounding"]}
    if names := [name for name, each in confounding.items() if each["novel_pairs_with_unshown_level"]]:
        yield f"For {listed(names)}, some novel pairs hold a target or goal that was never demonstrated."


def _of_intervals(policies: list[Json], summary: Json) -> Iterator[str]:
    gaps = [policy["gap"] for policy in policies if policy["gap"]]
    if names := [policy["name"] for policy in policies if policy["overall"]["pairs"] is None]:
        yield (
            f"The trials of {listed(names)} name no pairs, so each trial is taken as independent. "
            "If pairs were repeated, the intervals are too narrow."
        )
    if len(gaps) > 1:
        yield "Each gap is judged on its own. Only the comparisons are corrected for there being several."
    if any(each["more_trials"] for each in [*gaps, *summary["comparisons"]]):
        yield (
            "A count of further trials is a rough guide. It takes the estimate as true, and needs more pairs "
            "and seeds in step with the trials: repeats of the same pairs help less."
        )


def _of_training(policies: list[Json]) -> Iterator[str]:
    if names := [policy["name"] for policy in policies if len(policy["by_seed"]) < 2]:
        whom = "each policy" if len(names) == len(policies) > 1 else listed(names)
        yield (
            f"Only one training run is known for {whom}. A claim is about that checkpoint, not its method: "
            "another seed may score otherwise."
        )
    if len({policy["policy"] for policy in policies}) > 1:
        yield "Nothing here matches the policies in compute, or in what they were pretrained on."


def _of_plan(policies: list[Json], summary: Json) -> Iterator[str]:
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
