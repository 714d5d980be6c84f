"""The control loop, the same for demonstrations and trials."""

from collections.abc import Generator

from hardware.robots.rig import Controller, Observation, Rig, TickResult


def ticks(rig: Rig, controller: Controller, *, seconds: float) -> Generator[tuple[Observation, TickResult]]:
    """Let `controller` move the arm until it ends, time is up or a `HaltError` is raised. Then hold."""
    with rig.motion():
        for _ in range(round(seconds * rig.fps)):
            observation = rig.observe()
            action = controller(observation)
            if action is None:
                return
            yield observation, rig.send(action)
