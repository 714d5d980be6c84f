"""A script that stands in for the leader arm. It knows where the named object and container are."""

import mujoco
import numpy as np

from hardware.robots.sim import arm
from hardware.robots.sim.cube_cup import CubeCup
from hardware.robots.sim.props import HALF_HEIGHT

HOVER_HEIGHT, LIFT_HEIGHT, CARRY_HEIGHT = 0.07, 0.085, 0.075
RELEASE_PAST_CENTRE = 0.004
ORIENTATION_WEIGHT, DAMPING, ITERATIONS = 0.03, 1e-4, 40


def plan_demonstration(scene: CubeCup, *, fps: int) -> np.ndarray:
    """Joint goals in radians, a row for each tick, that carry the cube from where it is into the cup."""
    (cube_x, cube_y), (cup_x, cup_y) = scene.cube[:2], scene.cup[:2]
    cube_yaw = 2 * np.arctan2(scene.cube[6], scene.cube[3])
    release = (cup_x + RELEASE_PAST_CENTRE, cup_y, CARRY_HEIGHT)
    waypoints = [  # tool point, its yaw, gripper, seconds
        ((cube_x, cube_y, HOVER_HEIGHT), cube_yaw, arm.OPEN, 1.0),
        ((cube_x, cube_y, HALF_HEIGHT), cube_yaw, arm.OPEN, 0.8),
        ((cube_x, cube_y, HALF_HEIGHT), cube_yaw, arm.CLOSED, 0.6),
        ((cube_x, cube_y, LIFT_HEIGHT), cube_yaw, arm.CLOSED, 0.7),
        (release, 0.0, arm.CLOSED, 1.2),
        (release, 0.0, arm.OPEN, 0.7),
    ]
    scratch = mujoco.MjData(scene.model)
    start, segments = scene.joints.copy(), []
    for point, yaw, gripper, seconds in waypoints:
        end = np.append(_reach(scene.model, scratch, start, np.array(point), yaw), gripper)
        progress = np.linspace(0, 1, round(seconds * fps) + 1)[1:, None]
        segments.append(start + (end - start) * progress**2 * (3 - 2 * progress))
        start = end
    return np.concatenate(segments)


def _reach(
    model: mujoco.MjModel, data: mujoco.MjData, start: np.ndarray, point: np.ndarray, yaw: float
) -> np.ndarray:
    """The five arm joints that put the tool at `point`, pointing down, by damped least squares."""
    tool, joints = data.site("tool"), data.qpos[:5]
    joints[:] = start[:5]
    wanted_axes = np.array([[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
    weights = np.repeat([1, ORIENTATION_WEIGHT], 3)
    jacobian = np.zeros((6, model.nv))
    for _ in range(ITERATIONS):
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], tool.id)
        twist = wanted_axes.T @ tool.xmat.reshape(3, 3).T
        turn = (twist - twist.T)[[2, 0, 1], [1, 2, 0]] / 2
        error = weights * np.concatenate([point - tool.xpos, turn])
        slope = weights[:, None] * jacobian[:, :5]
        step = np.linalg.solve(slope.T @ slope + DAMPING * np.eye(5), slope.T @ error)
        joints[:] = np.clip(joints + step, arm.LOWER[:5], arm.UPPER[:5])
    return joints.copy()
