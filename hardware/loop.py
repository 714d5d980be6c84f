"""The control loop, the same for demonstrations and trials."""

from collections.abc import Generator
from dataclasses import dataclass

from hardware.faults import PolicyError
from hardware.rig import Controller, Observation, Rig, Sent
from pairlab.stages import Stage


@dataclass(frozen=True)
class Outcome:
    stage: Stage | None
    seconds: float
    note: str | None = None


def ticks(rig: Rig, controller: Controller, *, seconds: float) -> Generator[tuple[Observation, Sent]]:
    """Let `controller` move the arm until it ends, time is up or a `HaltError` is raised. Then hold."""
    with rig.motion():
        for _ in range(round(seconds * rig.fps)):
            observation = rig.observe()
            action = controller(observation)
            if action is None:
                return
            yield observation, rig.send(action)


def roll_out(rig: Rig, policy: Controller, *, seconds: float) -> Outcome:
    """One trial from the present placement. It ends at success, at a bad action or when time is up."""
    count, note = 0, None
    try:
        for _ in ticks(rig, policy, seconds=seconds):
            count += 1
            if rig.stage() == "place":
                break
    except PolicyError as fault:
        note = str(fault)
    return Outcome(rig.stage(), count / rig.fps, note)
