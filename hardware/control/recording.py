"""The simulator's scripted demonstrations, into the study's dataset."""

from collections.abc import Callable, Iterator, Sequence
from itertools import batched

from hardware.control.loop import ticks
from hardware.robots.rig import Observation, Rig
from pairlab.dataset.demonstrations import commit_episodes
from pairlab.dataset.writer import DraftWriter
from pairlab.design.placement import Placement
from pairlab.errors import UserError
from pairlab.store.folder import Study

SIMULATED_EPISODES_A_COMMIT = 25
"""Each commit makes new files, and a kill costs only the seconds that it takes to simulate these again."""


def record(study: Study, rig: Rig, placements: Sequence[Placement], on_episode: Callable[[], None]) -> None:
    for batch in batched(placements, SIMULATED_EPISODES_A_COMMIT):
        writer = DraftWriter(study.dataset, fps=rig.fps, features=rig.features, robot_type=rig.robot_type)
        episodes = []
        try:
            for placement in batch:
                frames = _demonstrate(rig, placement, seconds=study.settings.recording.seconds)
                episodes.append(writer.add(frames, placement, task=study.settings.task))
                on_episode()
        finally:
            writer.finish()
        commit_episodes(study, episodes)


def _demonstrate(rig: Rig, placement: Placement, *, seconds: float) -> Iterator[Observation]:
    rig.place(placement)
    for observation, sent in ticks(rig, rig.demonstrator(), seconds=seconds):
        yield observation | {"action": sent.action}
    if rig.stage() != "place":
        raise UserError(
            f"The demonstration on {placement.condition} got no further than {rig.stage()!r} "
            f"in {seconds:g} s. Move its levels within the arm's reach, "
            "or list the pair under `forbidden` in [pairs]."
        )
