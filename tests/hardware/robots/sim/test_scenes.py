from collections import Counter
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

from hardware.robots.sim import arm
from hardware.robots.sim.camera import VIEWS
from hardware.robots.sim.cube_cup import CubeCup
from hardware.robots.sim.demonstrator import plan_demonstration
from hardware.robots.sim.rig import SimRig
from pairlab.config.scene import COLOURS, LEVELS, PLAIN, SHAPES, Decoy, Look, Scene, Scenes
from pairlab.design.matrix import Condition
from pairlab.design.placement import Placement
from pairlab.design.plan import make_plan
from pairlab.design.settings import PlanSettings
from pairlab.errors import UserError
from pairlab.study.presets import preset_settings

SETTINGS = preset_settings("sim-factors")
AT = Placement(Condition("T", "G"), 0, (0.2, 0.12), (0.2, -0.05))
TWO_OF_EACH = Scene(
    other_object=Decoy(Look("green", "cylinder"), (0.2, 0.05)),
    other_container=Decoy(Look("white", "bowl"), (0.2, -0.15)),
)


def placements(settings, repeats=1):
    return make_plan(settings.matrix, [], PlanSettings(pairs="all", repeats=repeats, seed=7)).placements


def played(world, placement, scene, *, meant=None):
    """The stage and the mistakes. The demonstrator plans for the placement `meant`."""
    world.reset(meant or placement, scene if meant is None else PLAIN)
    plan = plan_demonstration(world, fps=10)
    world.reset(placement, scene)
    for goals in plan:
        world.advance(goals, seconds=0.1)
    return world.stage, *world.mistakes


@pytest.mark.slow
def test_the_demonstrator_succeeds_on_all_conditions_of_the_preset(request):
    world, scenes = CubeCup(), Scenes(SETTINGS)
    tested = placements(SETTINGS, 20 if request.config.getoption("--full-drills") else 1)
    reached = Counter(played(world, one, scenes.of(one)) for one in tested)
    print(reached)
    assert len({one.condition for one in tested}) == 64
    assert reached["place",] >= 0.99 * len(tested)


@pytest.mark.slow
def test_the_demonstrator_puts_each_shape_in_each_container_among_distractors(request):
    world = CubeCup()
    tested = [  # 2 cm beyond the demo's, where a bar could start against a bowl
        replace(one, goal_at=(one.goal_at[0], one.goal_at[1] - 0.02))
        for one in placements(preset_settings("sim"))
    ]
    reached = Counter(
        played(world, one, Scene(Look("red", shape), Look("blue", container), distractors=3))
        for shape, container in product(*SHAPES.values())
        for one in (tested if request.config.getoption("--full-drills") else tested[:2])
    )
    print(reached)
    assert reached["place",] >= 0.99 * reached.total()


@pytest.mark.parametrize(
    ("meant", "verdict"),
    [
        ({}, ("place",)),
        ({"target_at": (0.2, 0.05)}, ("none", "wrong object")),
        ({"goal_at": (0.2, -0.15)}, ("lift", "wrong container")),
        ({"target_at": (0.14, 0.18)}, ("none",)),
        ({"goal_at": (0.13, 0.05)}, ("lift",)),
    ],
)
def test_the_judge_tells_a_wrong_object_or_container_from_a_miss(meant, verdict):
    world = CubeCup()
    assert played(world, AT, TWO_OF_EACH, meant=replace(AT, **meant)) == verdict
    world.reset(AT, TWO_OF_EACH)
    assert (world.stage, world.mistakes) == ("none", [])


def test_a_distractor_is_a_wrong_object_too():
    world, scene = CubeCup(), Scene(distractors=1)
    world.reset(AT, scene)
    meant = replace(AT, target_at=tuple(world.data.joint("object1").qpos[:2]))
    assert played(world, AT, scene, meant=meant)[1:] == ("wrong object",)


@pytest.mark.parametrize("shape", SHAPES["object"])
def test_each_shape_is_held_by_friction_and_nothing_else(shape):
    world = CubeCup(scene := Scene(Look("red", shape)))
    for jaw in arm.JAWS:
        world.model.geom(jaw).friction[:] = 0
    assert world.model.neq == 0 and played(world, AT, scene) != ("place",)


def test_a_decoy_that_would_start_in_a_container_is_refused():
    with pytest.raises(UserError, match="ball would start in the cup"):
        CubeCup().reset(AT, Scene(other_object=Decoy(Look("red", "ball"), AT.goal_at)))


@pytest.mark.slow
def test_each_camera_tells_all_levels_of_a_factor_apart():
    rig = SimRig(fps=10, cameras=dict.fromkeys(VIEWS, (64, 96)))
    factors = [
        *([{kind: Look(colour, shapes[0])} for colour in COLOURS] for kind, shapes in SHAPES.items()),
        *([{kind: Look("red", shape)} for shape in shapes] for kind, shapes in SHAPES.items()),
        *([{kind: level} for level in LEVELS[kind]] for kind in ("table", "light")),
        [{"distractors": count} for count in range(len(LEVELS["distractors"]))],
        [{"poses": dict.fromkeys(VIEWS, pose)} for pose in LEVELS["camera"]],
    ]
    for levels in factors:
        seen = [rig.place(AT, Scene(**level)) or rig.images() for level in levels]
        for (one, other), view in product(combinations(range(len(levels)), 2), VIEWS):
            assert (seen[one][view] != seen[other][view]).any(), (view, levels[one], levels[other])


def test_the_other_instruction_has_the_same_image_and_other_true_positions():
    rig, scenes = SimRig(fps=10, cameras=SETTINGS.rig.image_sizes), Scenes(SETTINGS)
    for one in placements(SETTINGS)[:6]:
        decoy = scenes.of(one).other_object
        target = "T2" if one.condition[0] == "T1" else "T1"
        condition = one.condition.with_level(0, target).with_level(2, " ".join(decoy.look))
        twin = replace(one, condition=condition, target_at=decoy.at)
        first, second = (rig.place(each, scenes.of(each)) or rig.observe() for each in (one, twin))
        differ = [key for key in first if not np.array_equal(first[key], second[key])]
        assert differ == ["observation.environment_state"]
        red, green, blue = first["observation.images.front"].T.astype(int)
        assert (red > 5 * green).sum() >= 20 and (green > 4 * np.maximum(red, blue)).sum() >= 20


def test_without_goals_the_container_stays_in_one_place():
    assert played(CubeCup(), Placement(Condition("T"), 0, (0.2, 0.09), None), PLAIN) == ("place",)


def test_a_decoy_in_the_container_is_not_blamed_on_the_pair():
    with pytest.raises(UserError, match=r"ball would start in the cup.*A decoy may stand on any level"):
        CubeCup().reset(AT, Scene(other_object=Decoy(Look("green", "ball"), AT.goal_at)))


def test_an_object_that_lands_on_a_wrong_one_in_the_container_is_placed():
    world, scene = CubeCup(), replace(TWO_OF_EACH, other_container=None)
    plans = []
    for at in (scene.other_object.at, AT.target_at):
        world.reset(replace(AT, target_at=at))
        plans.append(plan_demonstration(world, fps=10))
    world.reset(AT, scene)
    for goals in (*plans[0], *[plans[1][0]] * 10, *plans[1]):
        world.advance(goals, seconds=0.1)
    assert world.cube[2] > 0.035 and (world.stage, *world.mistakes) == ("place", "wrong object")
