"""What a report says of the checkpoint that a plan picked. It imports nothing heavy."""

from collections.abc import Iterator

from pairlab.wording import Json, counted, level, listed, percent


def chance(share: float) -> str:
    """In whole percents, and never as a certainty."""
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def pick_line(pick: Json) -> str:
    """For the terminal, where the folder may be given in full."""
    return f"The pick is {pick['name']}, the best with a chance of {chance(pick['chance'])}: {pick['folder']}"


def answer(summary: Json) -> Iterator[str]:
    """For the short answer."""
    if not (choice := summary["choice"]):
        return
    name, others = choice["name"], choice["contenders"][1:]
    where = f", from {choice['folder']}" if choice["folder"] else ""
    if not others:
        yield f"Only {name} has been tried, so there is no choice yet."
        return
    yield f"Use {name}{where}." if _has_ended(choice) else f"So far, use {name}{where}."
    sure = (
        f"After {counted(choice['trials_in_all'], 'trial')} in all, the chance that it is the best of the "
        f"{len(others) + 1} checkpoints is {chance(choice['chance'])}"
    )
    if choice["verdict"] == "best":
        yield f"{sure}."
    else:
        yield f"That is not settled. {sure}, against {chance(others[0]['chance'])} for {others[0]['name']}."
    kind = "simulated score" if summary["simulated"] else "score"
    yield (
        f"Expect a {kind} of about {choice['score']:.0%} from it, likely between {choice['low']:.0%} and "
        f"{choice['high']:.0%}. That allows for the luck that may have helped it to win."
    )


def findings(summary: Json) -> Iterator[str]:
    if not (choice := summary["choice"]) or len(choice["contenders"]) < 2:
        return
    yield (
        f"{choice['name']} averaged {percent(choice['mean'])} in its {counted(choice['trials'], 'trial')}. "
        f"Allowing for its having been picked, its score is {percent(choice['score'])} "
        f"({level(summary['alpha'])} interval {100 * choice['low']:.0f} to {100 * choice['high']:.0f})."
    )
    if choice["verdict"] == "undecided":
        yield _why_open(choice)
    leaders: dict[tuple[str, str | None], list[str]] = {}
    for one in choice["contenders"]:
        leaders.setdefault((one["policy"], one["design"]), []).append(one["name"])
    if shown := [names[0] for names in leaders.values() if names[1:]]:
        yield f"The other figures rest on each policy's leading checkpoint alone: {listed(shown)}."


def limits(summary: Json) -> Iterator[str]:
    if not (choice := summary["choice"]):
        return
    if choice["untried"]:
        yield f"The choice leaves out what has no scored trial: {listed(choice['untried'])}."
    yield (
        f"The choice and its scores speak of these checkpoints, on the {summary['noun']}s that the plan "
        "draws from. They do not show that one method, design or length of training is better than another."
    )
    yield (
        "Only the scores under “Which checkpoint to use” allow for the picking. The others are plain means, "
        "which flatter a winner and understate a checkpoint that was dropped early."
    )


def methods(summary: Json) -> Iterator[str]:
    """For the methods paragraph."""
    if not (choice := summary["choice"]):
        return
    budget = f", of a budget of {choice['budget']:,}" if choice["budget"] else ""
    yield (
        f"The best of {counted(len(choice['contenders']), 'checkpoint')} was chosen in "
        f"{counted(choice['trials_in_all'], 'trial')}{budget}, by a top-two rule: each placement was tried "
        "by the checkpoint most likely to be the best and by one challenger."
    )
    yield (
        "These probabilities, and the chosen checkpoint's score and credible interval, come from a "
        "hierarchical Bayesian model of all checkpoints' scores, whose shrinkage allows for the selection."
    )
    yield f"Trials were to stop once the leader was the best with probability {level(summary['alpha'] / 2)}."


def _has_ended(choice: Json) -> bool:
    """Without a plan on record, the trials are all that there is."""
    return bool(choice["verdict"] != "undecided" or choice["trials_in_all"] >= (choice["budget"] or 0))


def _why_open(choice: Json) -> str:
    if not choice["budget"]:
        return "The trials end before the choice was sure."
    budget = counted(choice["budget"], "trial")
    if _has_ended(choice):
        return (
            f"The budget of {budget} was spent before the choice was sure. To go on from here, raise "
            "the plan's trials and evaluate again."
        )
    return f"The plan is not finished: {choice['trials_in_all']:,} of up to {budget} are scored."
