"""The simulator's scripted demonstrations, into the study's dataset."""

from collections.abc import Callable, Sequence
from itertools import batched

from hardware.control.loop import ticks
from hardware.robots.rig import Rig
from pairlab.dataset.demonstrations import commit_episodes
from pairlab.dataset.episode import POSITIONS, TIMING, with_positions_as
from pairlab.dataset.episode_recorder import EpisodeRecorder
from pairlab.design.placement import Placement
from pairlab.errors import UserError
from pairlab.store.folder import Study

SIMULATED_EPISODES_A_COMMIT = 25
"""Each commit makes new files, and a kill costs only the seconds that it takes to simulate these again."""


def record(study: Study, rig: Rig, placements: Sequence[Placement], on_episode: Callable[[], None]) -> None:
    for batch in batched(placements, SIMULATED_EPISODES_A_COMMIT):
        with demonstration_recorder(study, rig) as recorder:
            for placement in batch:
                rig.place(placement, study.scenes.of(placement))
                _demonstrate(rig, placement, recorder, seconds=study.settings.recording.seconds)
                on_episode()
            commit_episodes(study, [episode for episode in recorder.finish() if episode])


def demonstration_recorder(study: Study, rig: Rig) -> EpisodeRecorder:
    """The simulator's ticks take no time, so it has none to record."""
    features = with_positions_as(POSITIONS, rig.features) | ({} if study.settings.rig.simulated else TIMING)
    return EpisodeRecorder(study.dataset, study.settings, features=features, robot_type=rig.robot_type)


def _demonstrate(rig: Rig, placement: Placement, recorder: EpisodeRecorder, *, seconds: float) -> None:
    recorder.begin(placement)
    for observation, sent in ticks(rig, rig.demonstrator(), seconds=seconds):
        recorder.add(observation | {"action": sent.action})
    if rig.stage() != "place":
        raise UserError(
            f"The demonstration on {placement.condition} got no further than {rig.stage()!r} "
            f"in {seconds:g} s. Move its levels within the arm's reach, "
            "or list the pair under `forbidden` in [pairs]."
        )
