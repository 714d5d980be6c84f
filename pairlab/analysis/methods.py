"""A paragraph for a paper's methods, made from the facts. It says nothing that they do not show."""

from collections.abc import Iterator
from importlib.metadata import version

from pairlab.analysis import choice_sentences, conduct_sentences, rater_sentences, retraining_sentences
from pairlab.analysis.facts import Facts
from pairlab.analysis.words import is_across_designs, scored_policies, spoken, unit_noun
from pairlab.design.matrix import MAX_FACTORS
from pairlab.wording import Json, counted, level, listed, without_paths

MAX_NAMED = 6
TESTS = {
    "paired": "Policies were compared on paired trials with a two-sided sign-flip test over {unit}s, and a t "
    "interval.",
    "sequential": "Policies were compared block by block with a two-sided betting test, whose p-values and "
    "intervals hold at any stopping time.",
    "unpaired": "Trials that name no condition or placement were compared with Yates's test and Newcombe's "
    "interval.",
}


def methods(summary: Json, facts: Facts) -> str:
    if not (policies := scored_policies(summary)):
        return ""
    sentences = [
        *_what_was_tested(policies, summary, facts),
        *_training(policies, facts),
        *_scoring(policies, summary),
        *_intervals(policies, summary),
        *_comparisons(summary),
        *choice_sentences.methods(summary),
        *retraining_sentences.methods(summary),
        *conduct_sentences.methods(summary),
        *rater_sentences.methods(summary),
        f"The analysis used pairlab {version('pairlab')}.",
    ]
    return without_paths(" ".join(sentences))


def _what_was_tested(policies: list[Json], summary: Json, facts: Facts) -> Iterator[str]:
    names = listed([spoken(policy) for policy in policies], MAX_NAMED)
    where = " in simulation" if summary["simulated"] else " on a real arm" if summary["plan"] else ""
    scores, each = [policy["overall"] for policy in policies], " each" if len(policies) > 1 else ""
    units = [score["pairs"] for score in scores]
    on = f" on {_between(units, unit_noun(summary))}" if all(units) else ""
    trials = f", in {_between([one['trials'] for one in scores], 'trial')}{each}{on}"
    yield f"We evaluated {names}{where}{'' if summary['picks_best'] else trials}."
    factors = [
        f"{name} ({counted(len(levels), 'level')})" if (levels := _levels(key, policies, facts)) else name
        for key, name in summary["factors"].items()
    ]
    if factors:
        each = "each " if len(factors) > 1 else ""
        yield f"A {summary['noun']} is one level {each}of {listed(factors, MAX_FACTORS)}."
    if any(policy["novel"] for policy in policies):
        parts = ", though each of its levels was" if len(factors) > 1 else ""
        subject = "It" if factors else "A trial's condition"
        yield f"{subject} is seen if it was in a policy's training set, and novel if it was not{parts}."
    if any(policy["new_level"] for policy in policies):
        yield "Trials on a level that was never demonstrated are reported apart."


def _levels(key: str, policies: list[Json], facts: Facts) -> set[str]:
    if facts.matrix and key in facts.matrix.factors:
        return set(facts.matrix.factors[key].levels)
    return {one["level"] for policy in policies for one in policy["by_factor"].get(key, ())}


def _training(policies: list[Json], facts: Facts) -> Iterator[str]:
    steps: dict[tuple[str, str | None], int] = {}
    for one in facts.checkpoints:
        key = one.policy, one.design or None
        steps[key] = max(steps.get(key, 0), one.step or 0)
    alike: dict[str, list[str]] = {}
    for policy in policies:
        count, shown = steps.get((policy["policy"], policy["design"])), policy["demonstrations"]
        parts = [
            f"on {counted(round(shown), 'demonstration')}" if shown else "",
            f"for {counted(count, 'step')}" if count else "",
            f"with {len(policy['by_seed'])} seeds" if policy["by_seed"][1:] else "",
        ]
        if any(parts):
            alike.setdefault(" ".join(filter(None, parts)), []).append(policy["name"])
    if len(alike) > MAX_NAMED:
        yield "The table of checkpoints gives what each was trained on."
        return
    for how, names in alike.items():
        everyone = len(names) == len(policies) > 1
        whom = (
            "Each policy was" if everyone else f"{listed(names, MAX_NAMED)} {'were' if names[1:] else 'was'}"
        )
        yield f"{whom} trained {how}."


def _scoring(policies: list[Json], summary: Json) -> Iterator[str]:
    if (plan := summary["plan"]) and plan["rubric"]:
        stages = ", ".join(f"{stage} {score:g}" for stage, score in plan["rubric"].items())
        yield f"Each trial was scored by the last stage that it reached ({stages}), and we report the mean."
    else:
        yield "Each trial has a score from 0 to 1, and we report the mean."
    if void := sum(policy["void"] for policy in policies):
        yield f"We left out {counted(void, 'void trial')}, and also give the scores with void trials as zero."


def _intervals(policies: list[Json], summary: Json) -> Iterator[str]:
    unit = unit_noun(summary)
    clustered = f", with the {unit} as the unit through an effective sample size" if unit != "trial" else ""
    yield f"Scores have {level(summary['alpha'])} Wilson intervals{clustered}."
    if any(policy["gap"] for policy in policies):
        yield "The gap is the seen score minus the novel score, with Newcombe's interval."
    if any(policy["by_seed"][1:] for policy in policies):
        yield "With several seeds, intervals are widened by the t interval of the seeds' own results."


def _comparisons(summary: Json) -> Iterator[str]:
    made = [each for each in summary["comparisons"] if each["verdict"]]
    used = {each["method"] for each in made}
    yield from (test.format(unit=unit_noun(summary)) for method, test in TESTS.items() if method in used)
    if any(each["single_run"] for each in made):
        yield "A single run that was set against several seeds was taken to vary as one of those does."
    if any(map(is_across_designs, made)):
        yield f"Designs were compared on the {summary['noun']}s that none of them demonstrated."
    if made:
        family = made[0]["family"]
        corrected = f", after Holm's correction for {family:,} comparisons" if family > 1 else ""
        yield f"The significance level was {summary['alpha']:g}{corrected}."
    if made or any(policy["gap"] for policy in summary["policies"]):
        yield (
            f"Two scores are called alike where the interval of their difference lies within "
            f"±{100 * summary['margin']:g} percentage points."
        )


def _between(counts: list[int], noun: str) -> str:
    """As in "81 trials", or "79 to 81 trials"."""
    most = counted(max(counts), noun)
    return f"{min(counts):,} to {most}" if min(counts) < max(counts) else most
