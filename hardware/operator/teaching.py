"""Teaching the arm its poses by hand. Nothing is replaced before the last step is confirmed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hardware.console.screens import FORWARD, GO_BACK, Key, Screen
from hardware.console.state import ConsoleState
from hardware.operator.resting import rest
from hardware.robots.rig import Rig
from hardware.robots.so101.taught import POSES, PoseName, TaughtPoses
from hardware.safety.faults import HaltError
from pairlab.errors import UserError
from pairlab.evaluation.start_pose import StartPose

HERE, MORE = Key("here", "It is there", FORWARD), Key("more", "It is there, and I will touch more", "M")
PROPOSED, AS_TAUGHT = Key("proposed", "Take the data's pose", "D"), Key("skip", "Leave it as taught", "S")
REPLACE, DISCARD = Key("replace", "Replace them", "R"), Key("discard", "Keep the old poses", FORWARD)


@dataclass(frozen=True)
class _Step:
    number: int
    draft: TaughtPoses
    touches: int = 0
    """Of the floor, so far in this step."""


def teach(rig: Rig, console: ConsoleState, names: Sequence[PoseName], start: StartPose | None) -> bool:
    """False if the operator went back, and all is as it was. `start` is where the study's data starts."""
    assert rig.taught
    by_hand = Screen("Teach the arm", "It is taught by hand, so its torque must be off.", [GO_BACK])
    if console.powered and rest(console, by_hand, unless=lambda: not console.powered):
        return False
    steps = [_Step(0, rig.taught)]
    while steps:
        step = steps[-1]
        if step.number < len(names):
            key = console.ask(_screen(names[step.number], step, start))
        elif changes := step.draft.changes_since(rig.taught):
            key = console.ask(
                Screen("Replace the taught poses?", " ".join(changes), [DISCARD, REPLACE, GO_BACK])
            )
        else:
            key = REPLACE.name
        if key == REPLACE.name:
            rig.teach(step.draft)
            return True
        if key == DISCARD.name:
            break
        if key == GO_BACK.name:
            steps.pop()
            continue
        try:
            steps.append(_after(key, names[step.number], step, rig, start))
        except (UserError, HaltError) as mistake:
            console.tell(str(mistake), warning=True)
    console.tell("The taught poses are as they were.")
    return False


def objection_to_home(poses: TaughtPoses, start: StartPose | None) -> str | None:
    return start.objection(poses.home) if start and poses.home else None


def _screen(name: PoseName, step: _Step, start: StartPose | None) -> Screen:
    (title, text), keys = POSES[name], [HERE]
    if name == "floor":
        keys.append(MORE)
        text += f" Touches so far: {step.touches}." if step.touches else ""
    if name == "home" and start and start.pose is not None:
        keys.append(PROPOSED)
        text = f"Take the start pose of {start.source}, or put the arm there by hand."
    unfit = step.touches or (name == "home" and objection_to_home(step.draft, start))
    if name not in step.draft.untaught and not unfit:
        keys.append(AS_TAUGHT)
    return Screen(title, text, [*keys, GO_BACK], "ready")


def _after(key: str | None, name: PoseName, step: _Step, rig: Rig, start: StartPose | None) -> _Step:
    if key == AS_TAUGHT.name:
        return _Step(step.number + 1, step.draft)
    pose = np.asarray(start.pose) if start and key == PROPOSED.name else rig.pose()
    draft = (step.draft if step.touches else step.draft.without(name)).with_pose(name, pose)
    if name == "home" and (objection := objection_to_home(draft, start)):
        raise UserError(f"{objection} A policy would not know that start.")
    return _Step(step.number, draft, step.touches + 1) if key == MORE.name else _Step(step.number + 1, draft)
