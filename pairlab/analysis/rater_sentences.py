"""What a report says of further raters."""

from collections.abc import Iterator

from pairlab.analysis.words import unit_noun
from pairlab.wording import Json, counted, level, listed

FEW_TRIALS, FEW_UNITS = 30, 8
MAX_CHANGES_TOLD = 3
_WORDS = {
    "gap": {
        "higher": "{0} does worse on novel {noun}s",
        "lower": "{0} does better on novel {noun}s",
        "equivalent": "{0} does alike on seen and novel {noun}s",
        "undecided": "cannot tell yet",
    },
    "comparison": {
        "higher": "{0} beats {1}",
        "lower": "{1} beats {0}",
        "equivalent": "{0} and {1} are alike",
        "undecided": "cannot tell yet",
    },
    "choice": {
        "best": "{picked} is the best",
        "undecided": "{picked} leads, but is not settled",
    },
}


def answer(summary: Json) -> Iterator[str]:
    """For the short answer, where all raters share one sentence."""
    if not (raters := summary["raters"]):
        return
    agreeing, trials = sum(map(_agreeing, raters)), sum(rater["trials"] for rater in raters)
    who, noun = (f"{len(raters)} further raters", "rating") if raters[1:] else (_who(raters[0]), "trial")
    agreed = f"{who} gave the same score in {agreeing:,} of {counted(trials, noun)}"
    checks = {"verdicts": [check for rater in raters for check in rater["verdicts"]]}
    confirmed = set(map(_plainly, _with(checks, depends=False)))
    if changed := dict.fromkeys(map(_plainly, _with(checks, depends=True))):
        yield f"{agreed}. Who scores changes the answer to {listed(list(changed), 2)}."
    elif set(map(_plainly, checks["verdicts"])) - confirmed:
        yield f"{agreed}. Too few of the {raters[0]['scored']:,} trials are rated to confirm every verdict."
    else:
        yield agreed + (", and no verdict depends on who scores." if confirmed else ".")


def findings(summary: Json) -> Iterator[str]:
    for rater in summary["raters"]:
        yield _agreement(rater, summary)
        yield from _verdicts(rater, summary)


def limits(summary: Json) -> Iterator[str]:
    for rater in summary["raters"]:
        name, trials, unit = rater["name"], counted(rater["trials"], "trial"), unit_noun(summary)
        if rater["own"]:
            yield (
                f"{name} also gave the first score of {rater['own']:,} of the {trials} that they rated. "
                "There, agreement shows that one person is consistent, and is no second opinion."
            )
        if others := rater["trials"] - rater["blind"]:
            yield (
                f"{counted(others, 'rating')} by {name} came from a sheet, so nothing shows that {name} was "
                "blind to the policy and the first score"
                + (
                    ", or that the trials were chosen at random."
                    if rater["trials"] < rater["scored"]
                    else "."
                )
            )
        if rater["rescored"]:
            yield (
                f"{counted(rater['rescored'], 'trial')} got a new score after {name}'s rating. Agreement is "
                "with the new scores, which may flatter it."
            )
        if rater["unrated"]:
            yield (
                f"{name} could not rate {counted(len(rater['unrated']), 'clip')}, which the agreement leaves "
                "out. Those may be the hardest to score."
            )
        if rater["trials"] < FEW_TRIALS or rater["units"] < FEW_UNITS:
            where = f" on {counted(rater['units'], unit)}" if unit != "trial" else ""
            yield f"The agreement with {name} rests on only {trials}{where}, so it is a rough guide."


def methods(summary: Json) -> Iterator[str]:
    """For the methods paragraph."""
    for rater in summary["raters"]:
        blind = rater["blind"] == rater["trials"]
        how = " from video, in a random order and blind to the policy and the first score" if blind else ""
        kappa = (
            f" (linearly weighted Cohen's kappa {number(one['estimate'])})" if (one := rater["kappa"]) else ""
        )
        who = "A rater who had also given first scores" if rater["own"] else "A further rater"
        yield (
            f"{who} scored {rater['trials']:,} of the {counted(rater['scored'], 'trial')}{how}, and agreed "
            f"with the first score in {rater['agreement']['estimate']:.0%} of them{kappa}."
        )
    if summary["raters"]:
        yield "All other results use the first scores."


def number(kappa: float) -> str:
    return f"{kappa:z.2f}".replace("-", "−")


def subject(check: Json) -> str:
    """What a verdict is about."""
    names = check["names"]
    if check["kind"] == "comparison":
        return f"{names[0]} against {names[1]}"
    return f"the gap of {names[0]}" if names else "the checkpoint to use"


def in_words(check: Json, key: str, summary: Json) -> str:
    """The verdict under one of the check's scorings."""
    if not (outcome := check[key]):
        return "no trials to judge"
    words = _WORDS[check["kind"]][outcome["verdict"]]
    return words.format(*check["names"], picked=outcome["picked"], noun=summary["noun"])


def _who(rater: Json) -> str:
    return f"Scoring again, {rater['name']}" if rater["own"] else f"Another rater, {rater['name']},"


def _agreeing(rater: Json) -> int:
    return int(rater["trials"]) - len(rater["disagreements"])


def _with(rater: Json, *, depends: bool | None) -> list[Json]:
    return [check for check in rater["verdicts"] if check["depends"] is depends]


def _plainly(check: Json) -> str:
    if check["kind"] == "gap":
        return f"whether {check['names'][0]} does worse on what it was not trained on"
    return "how {} compares with {}".format(*check["names"]) if check["names"] else "which checkpoint to use"


def _agreement(rater: Json, summary: Json) -> str:
    share, kappa, interval = rater["agreement"], rater["kappa"], f"{level(summary['alpha'])} interval"
    which = "all" if rater["trials"] == rater["scored"] else f"{rater['trials']:,} of the"
    told = (
        f"{_who(rater)} rated {which} {counted(rater['scored'], 'scored trial')} and gave the same score in "
        f"{_agreeing(rater):,}, or {share['estimate']:.0%} ({interval} {100 * share['low']:.0f} to "
        f"{100 * share['high']:.0f})."
    )
    if not kappa:
        return f"{told} Kappa cannot be computed, as both gave all of these trials one score."
    if not rater["varies"]:
        return f"{told} Kappa is 0 and says little, as one of the two gave all of these trials one score."
    ends = f"{number(kappa['low'])} to {number(kappa['high'])}"
    return f"{told} Kappa is {number(kappa['estimate'])} ({interval} {ends})."


def _verdicts(rater: Json, summary: Json) -> Iterator[str]:
    name, changed = rater["name"], _with(rater, depends=True)
    for check in changed[:MAX_CHANGES_TOLD]:
        yield f"The verdict on {subject(check)} depends on the rater. {_change(check, name, summary)}"
    if more := changed[MAX_CHANGES_TOLD:]:
        yield f"With {name}'s scores, the verdict also changes for {listed([subject(one) for one in more])}."
    ratings = f"{name}'s {counted(rater['trials'], 'rating')} in place of the first scores"
    if held := _with(rater, depends=False):
        yield f"With {ratings}, {_stay(held, rater)}."
    if unsure := _with(rater, depends=None):
        opening = "So far" if held else f"With {ratings},"
        yield f"{opening} {_stay(unsure, rater)}, but too few trials are rated to be sure."


def _stay(checks: list[Json], rater: Json) -> str:
    if len(checks) == len(rater["verdicts"]):
        return "every verdict stays the same"
    subjects = listed([subject(check) for check in checks])
    return (
        f"the verdicts on {subjects} stay the same"
        if checks[1:]
        else f"the verdict on {subjects} stays the same"
    )


def _change(check: Json, name: str, summary: Json) -> str:
    was, trials = in_words(check, "reported", summary), counted(check["trials"], "trial")
    if check["replaced"] == check["reported"]:
        now = in_words(check, "rater", summary)
        where = f"On the {check['rated']:,} of its {trials} that {name} rated"
        return f"{where}, the first scores give “{was}”, and {name}'s give “{now}”."
    part = "all" if check["rated"] == check["trials"] else f"{check['rated']:,} of"
    now = in_words(check, "replaced", summary)
    return f"With {name}'s scores for {part} its {trials}, “{was}” becomes “{now}”."
