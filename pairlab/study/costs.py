"""What a change of the settings, or a rejection, costs in work that is done."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pairlab.dataset.demonstrations import Snapshot, design_episodes, missing_by_design
from pairlab.errors import UserError
from pairlab.evaluation.planned import Lineup
from pairlab.store.folder import Study
from pairlab.training.runs import designed_runs, finished_runs
from pairlab.wording import counted, listed


@dataclass(frozen=True)
class Cost:
    """How much stops counting. Nothing is deleted, so it counts again once the change is taken back."""

    demonstrations: int = 0
    runs: int = 0
    trials: int = 0
    """Only those that an operator scored."""

    def __bool__(self) -> bool:
        return any((self.demonstrations, self.runs, self.trials))

    def __str__(self) -> str:
        counts = {"demonstration": self.demonstrations, "trained run": self.runs, "scored trial": self.trials}
        return listed([counted(count, noun) for noun, count in counts.items() if count] or ["nothing"])


@dataclass(frozen=True)
class Work:
    """What a study has done and uses."""

    episodes: set[int] = field(default_factory=set)
    runs: set[str] = field(default_factory=set)
    trials: dict[str, str | None] | None = None
    """By planned id, each with its run if it is simulated. None while a checkpoint is still to be trained."""

    def lost_in(self, after: "Work") -> Cost:
        trials = self.trials or {}
        if after.trials is None:  # a new checkpoint opens a new round, in which a real arm tries all again
            lost = sum(run is None or run in self.runs - after.runs for run in trials.values())
        else:
            lost = len(trials.keys() - after.trials.keys())
        return Cost(len(self.episodes - after.episodes), len(self.runs - after.runs), lost)


def work_of(study: Study) -> Work:
    episodes = {episode.index for own in design_episodes(study).values() for episode in own}
    if not ((finished := finished_runs(study)) or study.ledger.trials.changes()):
        return Work(episodes)  # a run's id needs its base model, which recording can do without
    missing, designed = missing_by_design(study), designed_runs(study)
    done = [
        run.id
        for run in designed
        if run.id in finished and not missing[study.draws.design_key(run.design, run.seed)]
    ]
    if len(done) < len(designed):
        return Work(episodes, set(done))
    return Work(
        episodes, set(done), _scored(study, {folder: run for run in done for folder, _ in finished[run]})
    )


def cost_of_rejecting(study: Study, episode: int, *, rejected: bool) -> Cost:
    """Or of keeping one after all."""
    before, now = Snapshot(study), study.ledger.episodes.rejected()
    after = Snapshot(before, rejected=now | {episode} if rejected else now - {episode})
    return work_of(before).lost_in(work_of(after))


def pending_cost(study: Study) -> Cost:
    """Of all that was changed or rejected since work was last done."""
    basis = study.ledger.edits.basis()
    if basis is None or (
        basis.settings.model_dump_json() == study.settings.model_dump_json()
        and basis.rejected == study.ledger.episodes.rejected()
    ):
        return Cost()
    before = Work()
    with suppress(UserError):  # such as a named checkpoint that has gone since
        before = work_of(Snapshot(study, *basis))
    return before.lost_in(work_of(Snapshot(study)))


def _scored(study: Study, runs: dict[Path, str]) -> dict[str, str | None]:
    settings = study.settings
    if not (settings.policies and settings.scorer == "operator" and study.ledger.trials.changes()):
        return {}
    lineup, scored = Lineup(study), set(study.ledger.trials.planned_ids(void=False))
    own = [runs.get(one.folder, "") if settings.rig.simulated else None for one in lineup.checkpoints]
    return {
        name: run for names in lineup.names for name, run in zip(names, own, strict=True) if name in scored
    }
