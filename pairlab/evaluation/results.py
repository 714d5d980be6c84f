"""The ledger as the analysis reads it: a table of trials, and the facts around them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pairlab.analysis.facts import CheckpointFacts, DesignFacts, Facts
from pairlab.analysis.trials import BEST, FIXED, RATING_PREFIX, SEQUENTIAL, column_of, complete
from pairlab.dataset.demonstrations import design_episodes
from pairlab.design.matrix import Condition
from pairlab.design.strategies import Design
from pairlab.design.training_set import splitter
from pairlab.evaluation.planned import PlannedTrial
from pairlab.evaluation.plans import last_shown_as_fixed, plan_facts
from pairlab.evaluation.ratings import rated_scores, rating_facts
from pairlab.evaluation.setups import largest_family
from pairlab.store.draws import Draws
from pairlab.store.folder import Study
from pairlab.store.tables.trials import TrialRow
from pairlab.training.runs import Checkpoint, current_checkpoints, shown_folder


def trial_table(study: Study, planned_trials: Sequence[PlannedTrial]) -> pd.DataFrame:
    """The trials that were run for these planned ones, policy by policy in the order of `study.toml`."""
    trials: dict[str, list[TrialRow]] = {}
    for row in study.ledger.trials.all():
        trials.setdefault(row.planned, []).append(row)
    stages, matrix = study.settings.plan.stage_by_any_name, study.draws.matrix
    columns = [column_of(key) for key in matrix.factors]
    policies, designs = (
        list(study.settings.policies),
        {name: n for n, name in enumerate(study.settings.designs)},
    )
    learnt = {_run(planned.checkpoint): planned.checkpoint.trained_on.episodes for planned in planned_trials}
    splits = {run: splitter(episodes) for run, episodes in learnt.items() if episodes is not None}
    rounds = {name: row.number for name, row in study.ledger.rounds.all().items()}
    rows = []
    for planned in sorted(
        (planned for planned in planned_trials if not planned.checkpoint.comparator),
        key=lambda planned: (
            policies.index(planned.checkpoint.policy),
            designs.get(planned.checkpoint.design, 0),
        ),
    ):
        checkpoint, placement = planned.checkpoint, planned.placement
        split = splits.get(_run(checkpoint))
        shifts = (*placement.target_shift, *placement.goal_shift)
        common = {
            "policy": checkpoint.policy,
            "design": checkpoint.design or None,
            "seed": checkpoint.seed,
            "step": checkpoint.manifest.step,
            **dict(zip(columns, placement.condition, strict=True)),
            "split": split(placement.condition) if split else None,
            "placement": placement.id,
            "block": planned.block,
            "round": rounds.get(planned.round, max(rounds.values(), default=1)),
            **dict(zip(("target_dx", "target_dy", "goal_dx", "goal_dy"), shifts, strict=True)),
        }
        for trial in trials.get(planned.id, ()):
            stage = stages[trial.stage] if trial.stage else None
            score = stage.score if stage else trial.score
            note = " ".join(filter(None, (trial.note, trial.remark))) or None
            void = bool(trial.void)
            rows.append(
                trial._asdict()
                | common
                | {
                    "stage": stage and stage.name,
                    "score": None if void else score,
                    "void": void,
                    "note": note,
                }
            )
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=[*columns, "trial"])
    ratings = {
        RATING_PREFIX + name: table["trial"].map(scores) for name, scores in rated_scores(study).items()
    }
    plan = study.settings.plan
    kind, numbers = BEST if plan.aim == "best" else FIXED, table["trial"].to_numpy(int)
    kinds = np.where(numbers > last_shown_as_fixed(study), SEQUENTIAL, FIXED) if plan.sequential else kind
    looks = np.searchsorted(study.ledger.looks.last_trials(), numbers)
    return complete(
        table.assign(look=np.unique(looks, return_inverse=True)[1] + 1, plan_kind=kinds, **ratings)
    )


def _run(checkpoint: Checkpoint) -> tuple[str, str, int | None]:
    return checkpoint.policy, checkpoint.design, checkpoint.seed


def study_facts(study: Study) -> Facts:
    return Facts(
        title=study.settings.title,
        simulated=study.settings.rig.simulated,
        undrawn=study.scenes.undrawn,
        matrix=study.draws.matrix,
        designs=demonstrated(study),
        checkpoints=[_checkpoint_facts(study, checkpoint) for checkpoint in current_checkpoints(study)],
        plan=replace(plan_facts(study), family=largest_family(study)),
        ratings=rating_facts(study),
        display_names={
            name: one.display_name for name, one in study.settings.policies.items() if one.display_name
        },
    )


def design_facts(draws: Draws) -> list[DesignFacts]:
    def strategy(name: str, design: Design) -> str:
        return draws.settings.designs[name].strategy + (", scattered" if design.scatter else "")

    return [
        DesignFacts(name, seed, design.counts, strategy(name, design))
        for (name, seed), design in draws.designs.items()
    ]


def demonstrated(study: Study) -> list[DesignFacts]:
    """With the true count on each pair that has episodes, which adoption can make any number."""
    taken = design_episodes(study)

    def counts(design: DesignFacts) -> dict[Condition, int]:
        found = Counter(episode.placement.condition for episode in taken[design.name, design.seed])
        return {pair: found[pair] or asked for pair, asked in design.demonstrations.items()}

    return [replace(design, demonstrations=counts(design)) for design in design_facts(study.draws)]


def _checkpoint_facts(study: Study, checkpoint: Checkpoint) -> CheckpointFacts:
    from_manifest = checkpoint.manifest.model_dump(
        include=set(CheckpointFacts.__dataclass_fields__) - {"seed", "trained_on"}
    )
    facts = CheckpointFacts(
        policy=checkpoint.policy,
        design=checkpoint.design,
        seed=checkpoint.seed,
        trained_on=checkpoint.trained_on.episodes,
        caveat=checkpoint.trained_on.caveat,
        folder=shown_folder(study, checkpoint),
        **from_manifest,
    )
    if (joints := checkpoint.joints) is None:
        return facts
    true_unit = joints.unit or study.settings.policies[checkpoint.policy].unit
    return replace(facts, unit=checkpoint.unit, true_unit=true_unit, fault=joints.fault)
