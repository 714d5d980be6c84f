from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from hardware.robots.sim import arm
from hardware.robots.sim.camera import VIEWS, RayCamera
from hardware.robots.sim.cube_cup import CubeCup
from hardware.robots.sim.demonstrator import plan_demonstration
from pairlab.design.plan import make_plan
from pairlab.design.settings import PlanSettings
from pairlab.errors import UserError
from pairlab.store.draws import Draws
from pairlab.study.presets import preset_settings


def placements(repeats):
    matrix = Draws(preset_settings("sim")).matrix
    return make_plan(matrix, [], PlanSettings(pairs="all", repeats=repeats, seed=7)).placements


def demonstrate(scene, placement, fps=10):
    scene.reset(placement)
    stages = []
    for goals in plan_demonstration(scene, fps=fps):
        scene.advance(goals, seconds=1 / fps)
        stages.append(scene.stage)
    return list(dict.fromkeys(stages))


@pytest.mark.slow
def test_the_demonstrator_succeeds_on_all_81_pairs(request):
    scene, repeats = CubeCup(), 10 if request.config.getoption("--full-drills") else 2
    reached = Counter(demonstrate(scene, placement)[-1] for placement in placements(repeats))
    assert reached.total() == 81 * repeats
    assert reached["place"] >= 0.99 * reached.total()


@pytest.mark.parametrize("fps", [10, 30])
def test_the_judge_sees_each_stage_in_turn(fps):
    stages = demonstrate(CubeCup(), placements(1)[0], fps)
    assert stages == ["none", "approach", "grasp", "lift", "transport", "place"]


def test_the_grasp_is_friction_and_nothing_else():
    scene = CubeCup()
    assert scene.model.neq == 0
    for jaw in arm.JAWS:
        scene.model.geom(jaw).friction[:] = 0
    assert all(demonstrate(scene, placement)[-1] != "place" for placement in placements(1)[:5])


def test_an_arm_that_stays_home_reaches_no_stage():
    scene = CubeCup()
    scene.reset(placements(1)[0])
    scene.advance(arm.HOME, seconds=2)
    assert scene.stage == "none"


def test_a_cube_that_would_start_in_the_cup_is_refused():
    placement = placements(1)[0]
    with pytest.raises(UserError, match="forbidden"):
        CubeCup().reset(replace(placement, target_at=placement.goal_at, target_shift=placement.goal_shift))


@pytest.mark.parametrize("view", VIEWS)
def test_each_camera_sees_the_red_cube_and_the_blue_cup(view):
    scene = CubeCup()
    scene.reset(placements(1)[0])
    red, green, blue = RayCamera(view, height=64, width=96).render(scene.model, scene.data).T.astype(int)
    assert (red > 4 * green).any()
    assert (blue > 4 * red).any()


def test_motor_units_are_degrees_and_a_gripper_percentage():
    assert arm.to_motor_units(arm.LOWER)[[0, 5]] == pytest.approx([-110, 0], abs=0.01)
    assert arm.to_motor_units(arm.UPPER)[[0, 5]] == pytest.approx([110, 100], abs=0.01)
    np.testing.assert_allclose(arm.to_radians(arm.to_motor_units(arm.HOME)), arm.HOME, atol=1e-6)
