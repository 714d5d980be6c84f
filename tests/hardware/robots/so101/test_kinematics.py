import mujoco
import numpy as np
from hypothesis import given

from hardware.robots.sim.cube_cup import CubeCup
from hardware.robots.so101.kinematics import extremities
from hardware.robots.so101.links import JAWS, to_radians
from tests.hardware.poses import poses

SCENE = CubeCup()


@given(poses)
def test_the_extremities_are_where_mujoco_puts_them(pose):
    SCENE.joints[:] = to_radians(pose)
    mujoco.mj_kinematics(SCENE.model, SCENE.data)
    fixed, moving = (SCENE.data.geom(jaw) for jaw in JAWS)
    expected = [
        SCENE.data.body("elbow_flex").xpos,
        SCENE.data.body("wrist_flex").xpos,
        fixed.xpos + fixed.xmat.reshape(3, 3) @ (0, 0, -0.029),
        moving.xpos + moving.xmat.reshape(3, 3) @ (0, -0.028, 0),
    ]
    assert np.allclose(extremities(pose), expected, atol=1e-6)
