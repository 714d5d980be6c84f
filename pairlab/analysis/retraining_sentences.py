"""What is said of each policy's best checkpoint and its candidate. It imports nothing heavy."""

from collections.abc import Iterator
from math import isclose

from pairlab.wording import Json, counted, listed, percent


def reason(decision: Json) -> str:
    """Why the best checkpoint is the best."""
    new, old, trials = decision["candidate"], decision["incumbent"], counted(decision["trials"], "trial")
    if decision["outcome"] == "first":
        return f"{new['folder']} is the first best, with a score of {percent(new['score'])} in {trials}."
    if decision["outcome"] == "unchanged":
        return f"{new['folder']} stays best: there is no other candidate."
    scores = f"{percent(new['score'])} against {percent(old['score'])} in {trials} each"
    if decision["outcome"] == "promoted":
        return f"{new['folder']} replaces {old['folder']} as best: it scored {scores}."
    return f"{old['folder']} stays best: the candidate {new['folder']} scored {scores}{_why_not(decision)}."


def _why_not(decision: Json) -> str:
    difference = decision["difference"]
    if difference["estimate"] <= 0:
        return ""
    if (difference["least_p"] or 0) > difference["alpha"]:
        return (
            f", but they differ on only {counted(difference['differing'], 'condition')}, too few to rule out "
            "luck"
        )
    return ", a lead that luck could give"


def standing(one: Json) -> str:
    """A line on an entry of a summary's `retraining`."""
    if one["waiting"]:
        return (
            f"{one['policy']}: {one['best']} is best until the plan has been run for "
            f"{listed(one['waiting'])}."
        )
    return f"{one['policy']}: {one['reason']}"


def answer(summary: Json) -> Iterator[str]:
    """For the short answer."""
    for one in summary["retraining"]:
        yield " ".join([f"For {one['policy']}, use {one['best']}.", *_news(one)])
        if _is_outdated(one, summary):
            yield "Scores were added or changed after that was decided, and it was not decided again."
    if any(map(_shows_a_candidate, summary["retraining"])):
        yield "The scores that follow are those of the newly trained checkpoints."


def _news(one: Json) -> Iterator[str]:
    decision = one["decision"]
    if one["waiting"]:
        yield "The newly trained checkpoint is still being tested."
    elif decision and decision["incumbent"]:
        new, old = (f"{decision[side]['score']:.0%}" for side in ("candidate", "incumbent"))
        if decision["outcome"] == "promoted":
            yield f"It is newly trained, and did better than the one before it: {new} against {old}."
        elif decision["difference"]["estimate"] > 0:
            yield f"It scored {old}. The newly trained checkpoint scored {new}, but that lead may be luck."
        else:
            yield f"It scored {old}. The newly trained checkpoint did no better, with {new}."


def _is_outdated(one: Json, summary: Json) -> bool:
    """Whether the candidate has another score now than the one that it was judged by."""
    if one["waiting"] or not one["decision"]:
        return False
    runs = [run for policy in summary["policies"] for run in policy["by_seed"]]
    return not any(isclose(run["overall"], one["decision"]["candidate"]["score"]) for run in runs)


def findings(summary: Json) -> Iterator[str]:
    yield from map(standing, summary["retraining"])
    if names := [one["policy"] for one in summary["retraining"] if _shows_a_candidate(one)]:
        yield f"Every other score of {listed(names)} here is its candidate's, and not its best checkpoint's."


def _shows_a_candidate(one: Json) -> bool:
    return bool(one["waiting"] or (one["decision"] or {}).get("outcome") == "kept")


def limits(summary: Json) -> Iterator[str]:
    if summary["retraining"]:
        yield "A best checkpoint was picked for its score, so that score tends to be too high."
        yield (
            "Only the choice of the best allows for earlier retrainings. Each one's gaps and comparisons "
            "are a new test, so over many of them a false finding will turn up now and then."
        )


def methods(summary: Json) -> Iterator[str]:
    """For the methods paragraph."""
    if any(one["decision"] and one["decision"]["difference"] for one in summary["retraining"]):
        yield (
            "A retrained checkpoint replaced the best one only after a one-sided paired test, with one error "
            f"budget of {summary['alpha']:g} for all of a policy's retrainings."
        )
