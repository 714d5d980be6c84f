"""The limits of what a report's figures can claim, as far as they apply to these trials."""

from collections.abc import Iterator, Sequence

from pairlab.analysis import choice_sentences, conduct_sentences, rater_sentences, retraining_sentences
from pairlab.analysis.facts import CheckpointFacts
from pairlab.analysis.words import has_roles_only, names_of, scored_policies, splits_to_show, unit_noun
from pairlab.wording import Json, listed, without_paths


def limits(summary: Json, checkpoints: Sequence[CheckpointFacts], *, stages_known: bool) -> list[str]:
    policies, compares = scored_policies(summary), not summary["picks_best"]
    sentences = [
        *_of_units(checkpoints, summary),
        *_of_words(summary, stages_known=stages_known),
        *_of_splits(policies, summary),
        *_of_intervals(policies, summary),
        *(_of_training(policies) if compares else ()),
        *(one.caveat for one in checkpoints if one.caveat),
        *(_of_checkpoints(policies, checkpoints) if compares else ()),
        *choice_sentences.limits(summary),
        *retraining_sentences.limits(summary),
        *rater_sentences.limits(summary),
        *conduct_sentences.limits(summary),
    ]
    return [without_paths(sentence) for sentence in dict.fromkeys(sentences)]


def _of_units(checkpoints: Sequence[CheckpointFacts], summary: Json) -> Iterator[str]:
    names = names_of(summary)
    for one in checkpoints:
        name = names.get((one.policy, one.design or None), one.policy)
        if one.fault:
            yield f"The scores of {name} mean little: its checkpoint {one.fault}."
        elif one.true_unit is None:
            yield f"The checkpoint of {name} does not show its unit. It was run in degrees."
        elif one.true_unit != one.unit:
            yield (
                f"The scores of {name} mean little: it learnt in {one.true_unit}, and was run in "
                f'{one.unit}. Give it `unit = "{one.true_unit}"` in study.toml, and evaluate again.'
            )
        elif one.unit == "percent":
            yield f"The joints of {name} run from -100 to 100, and were scaled to this arm's ranges."


def _of_words(summary: Json, *, stages_known: bool) -> Iterator[str]:
    if summary["simulated"]:
        yield "These scores are simulated. A real arm may do otherwise."
    if names := summary["undrawn_factors"]:
        yield (
            f"The simulator did not draw {listed(names)}: all levels looked the same, and differ at most in "
            "the instruction."
        )
    if any(
        one["overall"]["score"] != one["completion"]["overall"]["score"] for one in scored_policies(summary)
    ):
        yield "A score is not a success rate: a task that is partly done can earn part of it."
    if not stages_known:
        yield (
            "The stages are not the default ones, so their order is unknown. There is no stage funnel, and "
            "a trial counts as completed where it has the full score."
        )


def _of_splits(policies: list[Json], summary: Json) -> Iterator[str]:
    splits, noun = splits_to_show(summary), summary["noun"]
    if has_roles_only(summary) and "novel" in splits:
        yield (
            "Novel means a new pairing of known targets and goals. It does not mean new positions, objects, "
            "backgrounds or viewpoints."
        )
    elif "novel" in splits:
        yield "Novel means a new combination of levels that were each demonstrated, and not a new level."
    elif len(summary["factors"]) == 1:
        yield "With one factor there is no new combination of levels, and so no gap."
    if "new_level" in splits:
        yield "Trials on a new level count towards the overall score, but not the novel score or the gap."
    confounding = {policy["name"]: policy["confounding"] for policy in policies if policy["confounding"]}
    if names := [name for name, each in confounding.items() if each["novel_pairs_with_unshown_level"]]:
        yield f"For {listed(names)}, some {noun}s called novel hold a level that was never demonstrated."


def _of_intervals(policies: list[Json], summary: Json) -> Iterator[str]:
    gaps = [policy["gap"] for policy in policies if policy["gap"]]
    if names := [policy["name"] for policy in policies if policy["overall"]["pairs"] is None]:
        yield (
            f"The trials of {listed(names)} name no conditions or placements, so each trial is taken as "
            "independent. If some were repeated, the intervals are too narrow."
        )
    if len(gaps) > 1:
        yield "Each gap is judged on its own. Only the comparisons are corrected for there being several."
    if not summary["picks_best"] and any(each["more_trials"] for each in [*gaps, *summary["comparisons"]]):
        unit = unit_noun(summary).replace("trial", "placement")
        yield (
            f"A count of further trials is a rough guide. It takes the estimate as true, and needs more "
            f"{unit}s and seeds in step with the trials: repeats of the same {unit}s help less."
        )


def _of_training(policies: list[Json]) -> Iterator[str]:
    if names := [policy["name"] for policy in policies if len(policy["by_seed"]) < 2]:
        whom = "each policy" if len(names) == len(policies) > 1 else listed(names)
        yield (
            f"Only one training run is known for {whom}. A claim is about that checkpoint, not its method: "
            "another seed may score otherwise."
        )


def _of_checkpoints(policies: list[Json], checkpoints: Sequence[CheckpointFacts]) -> Iterator[str]:
    last = {(one.policy, one.design, one.seed): one for one in sorted(checkpoints, key=lambda c: c.step or 0)}
    unmatched = []
    for fact, noun in {"step": "steps", "samples_seen": "samples seen", "episodes": "episodes"}.items():
        if len(counts := {getattr(one, fact) for one in last.values()} - {None}) > 1:
            unmatched.append(f"{noun} ({min(counts):,} to {max(counts):,})")
    if len({one.base_weights for one in last.values() if one.seed is not None}) > 1:
        unmatched.append("the weights that they started from")
    if unmatched:
        yield f"The runs are not matched in {listed(unmatched, most=4)}."
    if len({policy["policy"] for policy in policies}) > 1 and not (
        last and all(c.samples_seen for c in last.values())
    ):
        yield "It is not known whether the policies are matched in compute or in pretraining."
