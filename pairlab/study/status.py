"""How far a study has come."""

from dataclasses import dataclass

from pairlab.dataset.demonstrations import Snapshot, design_episodes, missing_demonstrations
from pairlab.evaluation.planned import plan_trials, planned_names
from pairlab.evaluation.queue import count_scored, due_trials
from pairlab.evaluation.reporting import read_summary, report_is_current, report_is_published
from pairlab.store.folder import Study
from pairlab.training.runs import current_checkpoints, finished_runs, planned_runs
from pairlab.wording import Json


@dataclass(frozen=True)
class StageStatus:
    command: str
    unit: str
    done: int = 0
    total: int | None = None
    """None until the stage before it is finished."""

    @property
    def finished(self) -> bool:
        return self.done == self.total


def study_status(study: Study) -> list[StageStatus]:
    study = Snapshot(study)
    counters = [
        ("record", "demonstrations", _recorded),
        ("train", "runs", _trained),
        ("evaluate", "trials", _scored),
        ("report", "report", _reported),
    ]
    if study.settings.hub:
        counters.append(("publish", "report", _published))
    stages: list[StageStatus] = []
    for command, unit, count in counters:
        ready = all(stage.finished for stage in stages) and (study.settings.policies or command == "record")
        stages.append(StageStatus(command, unit, *count(study)) if ready else StageStatus(command, unit))
    return stages


def next_stage(study: Study) -> str | None:
    """The command of the first stage that is not finished."""
    return next((stage.command for stage in study_status(study) if not stage.finished), None)


def operator_is_in_a_round(study: Study) -> bool:
    [trials] = [stage for stage in study_status(study) if stage.command == "evaluate"]
    return study.settings.scorer == "operator" and trials.done > 0 and not trials.finished


def picked_checkpoint(study: Study) -> Json | None:
    """The pick of a report that is up to date, with its full path, which no report holds."""
    if study.settings.plan.aim != "best":
        return None
    choice = read_summary(study)["choice"]
    picked = (choice["policy"], choice["checkpoint"])
    folder = next(one.folder for one in current_checkpoints(study) if (one.policy, one.manifest.id) == picked)
    return {key: choice[key] for key in ("name", "chance", "verdict")} | {"folder": str(folder.resolve())}


def _recorded(study: Study) -> tuple[int, int]:
    done = len({episode.index for episodes in design_episodes(study).values() for episode in episodes})
    return done, done + len(missing_demonstrations(study))


def _trained(study: Study) -> tuple[int, int]:
    names = {run.id for run in planned_runs(study)}
    return len(names & finished_runs(study).keys()), len(names)


def _scored(study: Study) -> tuple[int, int]:
    done, total = count_scored(study, planned_names(study))
    is_decided = study.settings.plan.may_stop_early and not due_trials(study, plan_trials(study))
    return done, done if is_decided else total


def _reported(study: Study) -> tuple[int, int]:
    return int(report_is_current(study)), 1


def _published(study: Study) -> tuple[int, int]:
    return int(report_is_published(study)), 1
