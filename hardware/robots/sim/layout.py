"""Where each object and container of a scene stands at the start. Lengths are in metres."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from hardware.robots.sim.props import CONTAINERS, DISTRACTORS, half_length
from pairlab.config.scene import MIN_SPACING, Look, Scene
from pairlab.design.chance import uniform, within
from pairlab.design.placement import Placement
from pairlab.errors import UserError

FIXED_GOAL = (0.20, -0.10)
"""Where the container stands in a study without [goals]."""
DISTRACTOR_AREA = np.array([(0.10, -0.18), (0.28, 0.18)])
DISTRACTOR_GAP = 0.045
"""Between the centres of two distractors. Half of it lies between one and a container's wall."""


@dataclass(frozen=True)
class Prop:
    look: Look
    at: np.ndarray
    yaw: float = 0.0
    """Degrees."""


def objects_of(scene: Scene) -> list[Look]:
    """The named one first, then a decoy, then the distractors."""
    decoys = [scene.other_object.look] if scene.other_object else []
    return [scene.object, *decoys, *DISTRACTORS[: scene.distractors]]


def containers_of(scene: Scene) -> list[Look]:
    return [scene.container, *([scene.other_container.look] if scene.other_container else [])]


def lay_out(placement: Placement, scene: Scene) -> tuple[list[Prop], list[Prop]]:
    """The objects and the containers, in the order of `objects_of` and `containers_of`.

    A decoy is shifted and turned with the named one, so that neither stands out.
    """
    assert placement.target_at, "the study's settings demand positions"
    objects = [
        Prop(look, np.add(at, placement.target_shift), placement.target_yaw)
        for look, at in filter(None, [(scene.object, placement.target_at), scene.other_object])
    ]
    containers = [
        Prop(look, np.add(at, placement.goal_shift))
        for look, at in filter(
            None, [(scene.container, placement.goal_at or FIXED_GOAL), scene.other_container]
        )
    ]
    for one in objects:
        for container in containers:
            if _gap(one.at, container) < half_length(one.look):
                remedy = (
                    "Move one of the two levels, or list the pair under `forbidden` in [pairs]."
                    if one is objects[0] and container is containers[0]
                    else "A decoy may stand on any level, forbidden or not: move the two levels apart."
                )
                raise UserError(
                    f"On {placement.condition} the {one.look.shape} would start in the "
                    f"{container.look.shape} or against it. {remedy}"
                )
    distractors: list[Prop] = []
    for look in DISTRACTORS[: scene.distractors]:
        key = "distractor", placement.id, look
        spots = (_spot(*key, attempt) for attempt in count())  # the area is never full
        at = next(spot for spot in spots if _is_free(spot, objects, containers, distractors))
        distractors.append(Prop(look, at, within(180, *key)))
    return objects + distractors, containers


def _gap(at: np.ndarray, container: Prop) -> float:
    shape = CONTAINERS[container.look.shape]
    return shape.distance(at - container.at) - shape.radius


def _spot(*key: object) -> np.ndarray:
    low, high = DISTRACTOR_AREA
    return low + (high - low) * [uniform(*key, axis) for axis in "xy"]


def _is_free(at: np.ndarray, objects: list[Prop], containers: list[Prop], distractors: list[Prop]) -> bool:
    return (
        all(np.linalg.norm(at - one.at) >= MIN_SPACING["object"] for one in objects)
        and all(np.linalg.norm(at - one.at) >= DISTRACTOR_GAP for one in distractors)
        and all(_gap(at, one) >= DISTRACTOR_GAP / 2 for one in containers)
    )
