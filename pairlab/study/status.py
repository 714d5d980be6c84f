"""How far a study has come."""

from dataclasses import dataclass

from pairlab.study.agenda import agenda, open_slots
from pairlab.study.episodes import design_episodes, missing_demonstrations
from pairlab.study.folder import Study
from pairlab.study.reporting import report_is_current
from pairlab.study.runs import planned_runs, untrained_runs
from pairlab.study.slots import planned_slots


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
    units = {"record": "demonstrations", "train": "runs", "evaluate": "trials", "report": "report"}
    stages: list[StageStatus] = []
    for (command, unit), count in zip(units.items(), (_recorded, _trained, _scored, _reported), strict=True):
        ready = all(stage.finished for stage in stages) and (study.settings.policies or command == "record")
        stages.append(StageStatus(command, unit, *count(study)) if ready else StageStatus(command, unit))
    return stages


def _recorded(study: Study) -> tuple[int, int]:
    done = len({episode.index for episodes in design_episodes(study).values() for episode in episodes})
    return done, done + len(missing_demonstrations(study))


def _trained(study: Study) -> tuple[int, int]:
    total = len({run.id for run in planned_runs(study)})
    return total - len(untrained_runs(study)), total


def _scored(study: Study) -> tuple[int, int]:
    slots = planned_slots(study)
    total = len({slot.id for slot in slots})
    done = total - len(open_slots(study, slots))
    stopped_early = study.settings.plan.sequential and next(agenda(study), None) is None
    return done, done if stopped_early else total


def _reported(study: Study) -> tuple[int, int]:
    return int(report_is_current(study)), 1
