"""The study's training runs, one for each design, policy and seed, and their checkpoints."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, product
from pathlib import Path
from typing import TYPE_CHECKING

from pairlab.config.recipe import Recipe, run_id
from pairlab.config.recipes import reads_text
from pairlab.dataset.demonstrations import design_episodes, missing_demonstrations
from pairlab.dataset.episode import Episode, revision
from pairlab.design.matrix import Condition
from pairlab.design.training_set import TrainingSet
from pairlab.errors import UserError
from pairlab.naming import digest
from pairlab.policies.manifest import Manifest, existing_checkpoint
from pairlab.policies.run_folder import MODEL, every_checkpoint
from pairlab.settings import Unit
from pairlab.sources import HUB_REFERENCE, located
from pairlab.store.folder import Study
from pairlab.store.parts import measure_checkpoint
from pairlab.store.tables.checkpoints import CheckpointRow
from pairlab.training.eval_split import without_eval_split
from pairlab.training.first_seen import keep_base, keep_processors, with_base, with_processors
from pairlab.training.parallel_jobs import ALONE, ParallelJobs
from pairlab.training.run import RunSpec
from pairlab.training.trained_on import TrainedOn, trained_on

if TYPE_CHECKING:
    from pairlab.policies.statistics import JointStatistics


@dataclass(frozen=True)
class Run:
    id: str
    policy: str
    design: str
    seed: int
    recipe: Recipe
    episodes: tuple[Episode, ...]

    def __str__(self) -> str:
        return f"{self.policy} on {self.design}, seed {self.seed}"


@dataclass(frozen=True)
class Checkpoint:
    policy: str
    design: str
    """For a named one, the design that it was trained on, a name for its own set, or empty if unknown."""
    seed: int | None
    folder: Path
    manifest: Manifest
    comparator: bool = False
    """An earlier best: tested beside the study's own checkpoints to judge them, but not reported."""
    unit: Unit = "degrees"
    """The one that it is run in."""
    joints: "JointStatistics | None" = None
    """None for one that the study trained."""
    trained_on: TrainedOn = field(default_factory=TrainedOn)

    def tested_as(self, study: Study) -> str:
        """Its name among a round's members, which covers all that decides how it drives."""
        name = digest(self.manifest.id, study.settings.policies[self.policy].cameras)
        return converted_mark(self.manifest.id) + name if self.unit == "percent" else name


def converted_mark(checkpoint_id: str) -> str:
    """Found in the members of each round in which that checkpoint was converted from percent."""
    return f"{checkpoint_id}-percent-"


def planned_runs(study: Study) -> list[Run]:
    if missing := missing_demonstrations(study):
        raise UserError(f"{len(missing)} demonstrations are not recorded yet. Run `pairlab record` first.")
    return designed_runs(study)


def designed_runs(study: Study) -> list[Run]:
    """On the episodes that there are, even where more are to come."""
    taken, settings = design_episodes(study), study.settings
    trained_here = {
        name: recipe.located(study.folder)
        for name, recipe in settings.policies.items()
        if not recipe.checkpoint
    }
    runs, finished = [], finished_runs(study)
    for seed, design, (policy, recipe) in product(
        settings.training.seeds, settings.designs, trained_here.items()
    ):
        episodes = tuple(taken[study.draws.design_key(design, seed)])
        name = run_id(recipe, [_as_learnt(study, recipe, episode) for episode in episodes], seed)
        name = with_base(study.ledger, name, recipe, finished[name][0][1] if name in finished else None)
        runs.append(Run(name, policy, design, seed, recipe, episodes))
    return runs


def _as_learnt(study: Study, recipe: Recipe, episode: Episode) -> str:
    """A digest of all that this recipe reads of it."""
    if episode.reworded and reads_text(recipe.resolved().policy_type):
        return digest(episode.digest, study.settings.instruction(episode.placement.condition))
    return episode.digest


def untrained_runs(study: Study) -> list[Run]:
    """Each once: two policies or designs that come to the same inputs share a run."""
    finished = finished_runs(study)
    return list({run.id: run for run in planned_runs(study) if run.id not in finished}.values())


def run_spec(study: Study, run: Run, jobs: ParallelJobs = ALONE) -> RunSpec:
    return RunSpec(
        recipe=run.recipe,
        dataset=study.dataset.root,
        dataset_revision=revision(run.episodes),
        episodes=[episode.index for episode in run.episodes],
        trained_on=TrainingSet.of(study.draws.matrix, _conditions_learnt(study, run)),
        on_arm=[name for name, camera in study.settings.rig.cameras.items() if camera.on_arm],
        seed=run.seed,
        output=study.runs / run.id,
        cache=study.cache,
        cache_gb=study.settings.training.cache_gb,
        threads=jobs.threads,
        jobs=jobs.number,
    )


def _conditions_learnt(study: Study, run: Run) -> list[Condition]:
    conditions = [episode.placement.condition for episode in run.episodes]
    return without_eval_split(
        conditions, run.recipe.options.get("dataset.eval_split"), study.settings.instruction
    )


def record_run(study: Study, run: Run, manifests: Sequence[Manifest]) -> None:
    folder = (study.runs / run.id).relative_to(study.folder)
    rows = [
        CheckpointRow(run.id, one.step or 0, (folder / one.checkpoint).as_posix(), one.model_dump_json())
        for one in manifests
    ]
    digests = [one for row in rows for one in measure_checkpoint(study.files, study.folder / row.folder)]
    with study.ledger.transaction():
        study.ledger.checkpoints.replace(run.id, rows)
        study.ledger.files.forget(folder.as_posix())
        study.ledger.files.put(digests)
        keep_base(study.ledger, run.id, run.recipe, manifests[-1])
        study.ledger.edits.set_basis(study.settings)


def current_checkpoints(study: Study) -> list[Checkpoint]:
    """What `study.toml` now asks to evaluate, in the order of its policies."""
    settings, finished = study.settings, finished_runs(study)
    if not settings.policies:
        raise UserError("The study has no policy. Add a [policies.NAME] table to study.toml.")
    checkpoints = _named_checkpoints(study)
    for named in checkpoints:
        if named.manifest.fps not in (None, settings.rig.fps):
            raise UserError(
                f"Policy {named.policy!r} learnt at {named.manifest.fps:g} frames a second, and at "
                f"{settings.rig.fps} it would move at another speed. Set `fps` in [rig] to match."
            )
    for run in planned_runs(study):
        if run.id not in finished:
            raise UserError(f"{run} is not trained yet. Run `pairlab train` first.")
        learnt = TrainedOn(Counter(_conditions_learnt(study, run)), run.design)
        checkpoints += [
            Checkpoint(run.policy, run.design, run.seed, *kept, trained_on=learnt)
            for kept in finished[run.id]
        ]
    return sorted(checkpoints, key=lambda checkpoint: list(settings.policies).index(checkpoint.policy))


def _named_checkpoints(study: Study) -> list[Checkpoint]:
    """Those with the same training set share a name for it, as those of one design do."""
    spare = (f"own set{f' {n}' if n > 1 else ''}" for n in count(1))
    names: dict[frozenset[Condition], str] = {}
    checkpoints = []
    policies = (name for name, recipe in study.settings.policies.items() if recipe.checkpoint)
    for named in (one for policy in policies for one in checkpoints_named_by(study, policy)):
        learnt = trained_on(study, named.policy, named.folder, named.manifest)
        design = learnt.design or ""
        if not design and learnt.episodes is not None:
            if (conditions := frozenset(learnt.episodes)) not in names:
                names[conditions] = next(name for name in spare if name not in study.settings.designs)
            design = names[conditions]
        checkpoints.append(replace(named, design=design, trained_on=learnt))
    return checkpoints


def keep_training_sets(study: Study, checkpoints: Iterable[Checkpoint]) -> None:
    """So that a named checkpoint keeps its split when its dataset is gone, and new processors show."""
    sets = study.ledger.training_sets
    for one in checkpoints:
        if one.seed is None:
            keep_processors(study.ledger, one.manifest.id, one.folder)
        if (record := one.trained_on.record) and record != sets.get(one.manifest.id):
            sets.put(one.manifest.id, record, in_place_of=study.settings.policies[one.policy].checkpoint)


def named_checkpoint(study: Study, policy: str) -> Checkpoint:
    """The last of `checkpoints_named_by`."""
    return checkpoints_named_by(study, policy)[-1]


def checkpoints_named_by(study: Study, policy: str) -> list[Checkpoint]:
    """One, or all of a run for a plan that picks the best. `current_checkpoints` adds their training sets."""
    reference = study.settings.policies[policy].checkpoint
    assert reference
    if study.settings.plan.aim == "best":
        return [_named(study, policy, *found) for found in every_checkpoint(reference, study.folder)]
    return [_named(study, policy, *existing_checkpoint(reference, study.folder))]


def shown_folder(study: Study, checkpoint: Checkpoint) -> str:
    """Where it lies, fit for a report: its Hub repo, its path from the study, or the end of its full path."""
    reference, folder = study.settings.policies[checkpoint.policy].checkpoint, checkpoint.folder
    if reference and HUB_REFERENCE.fullmatch(located(reference, study.folder)):
        return reference
    if folder.is_relative_to(study.folder):
        return folder.relative_to(study.folder).as_posix()
    in_a_run = folder.parent.parent.name == "checkpoints"
    return "/".join(["…", *folder.parts[1:][-4 if in_a_run else -2 if folder.name == MODEL else -1 :]])


def _named(study: Study, policy: str, folder: Path, manifest: Manifest) -> Checkpoint:
    from pairlab.policies.statistics import joint_statistics  # loads numpy, which `status` can often spare

    recipe = study.settings.policies[policy]
    manifest = manifest.model_copy(update={"id": with_processors(study.ledger, manifest.id, folder)})
    joints = joint_statistics(folder, by_pairlab=manifest.by_pairlab)
    converts = joints.unit == "percent" and not _only_ran_unconverted(study, manifest.id)
    unit = recipe.unit or ("percent" if converts else "degrees")
    return Checkpoint(policy, "", None, folder, manifest, unit=unit, joints=joints)


def _only_ran_unconverted(study: Study, checkpoint_id: str) -> bool:
    """Such trials stay the study's result, until its owner states the unit and so asks for new ones."""
    return study.ledger.trials.ran_without(checkpoint_id, converted_mark(checkpoint_id))


def finished_runs(study: Study) -> dict[str, list[tuple[Path, Manifest]]]:
    """By the ledger alone: a checkpoint that was deleted is damage, and not work to do."""
    runs: dict[str, list[tuple[Path, Manifest]]] = {}
    for row in study.ledger.checkpoints.all():
        kept = study.folder / row.folder, Manifest.model_validate_json(row.manifest)
        runs.setdefault(row.run, []).append(kept)
    return runs
