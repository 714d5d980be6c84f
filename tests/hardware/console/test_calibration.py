import re

import numpy as np
import pytest

from hardware.console.calibration import Calibration, calibration_marks
from hardware.console.placing import settings_for
from hardware.console.screens import Screen
from hardware.console.serving import render
from hardware.robots.sim.camera import RayCamera
from hardware.robots.sim.cube_cup import CubeCup
from pairlab.config.rig import CameraSettings
from pairlab.design.matrix import Factor, Matrix
from pairlab.errors import UserError
from pairlab.store.folder import Study
from pairlab.study.presets import init_study

CAMERA = CameraSettings(height=480, width=640)
SIZE = np.array([CAMERA.width, CAMERA.height])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study(init_study(tmp_path_factory.mktemp("study"), "sim").parent)


def table_under_pixels(view):
    """Where each pixel's own ray meets the table, which owes nothing to a homography."""
    camera = RayCamera(view, height=CAMERA.height, width=CAMERA.width)
    rays = camera._rays.reshape(CAMERA.height, CAMERA.width, 3)
    return (camera._eye - rays * camera._eye[2] / rays[..., 2:])[..., :2]


def clicked(table, marks, slips=0):
    """On the nearest whole pixel, and then `slips` pixels off."""
    nearest = [
        np.unravel_index(((table - mark) ** 2).sum(axis=2).argmin(), table.shape[:2]) for mark in marks
    ]
    return Calibration(marks, ((np.fliplr(nearest) + 0.5 + slips) / SIZE).tolist())


def drawn_centres(study, placement, calibration):
    """In pixels, where the lines of each cross meet in the page's own drawing."""
    placed = settings_for(study.draws.matrix, placement, calibration)
    drawing = render("overlay.html", screen=Screen(""), ends=placed, camera=CAMERA)
    lines = [np.array(re.split("[ ,]", one.strip()), float) for one in re.findall('points="(.*?)"', drawing)]
    crosses = np.insert(np.reshape([line for line in lines if len(line) == 4], (2, 2, 2, 2)), 2, 1, axis=3)
    both = np.cross(crosses[:, :, 0], crosses[:, :, 1])
    meeting = np.cross(both[:, 0], both[:, 1])
    return meeting[:, :2] / meeting[:, 2:]


@pytest.mark.parametrize("view", ["top", "side"])
def test_the_drawn_placement_is_within_3_mm_of_the_true_one(study, view):
    table, scene = table_under_pixels(view), CubeCup()
    slips = np.random.default_rng(0).integers(-1, 2, (5, 2))
    calibration = clicked(table, calibration_marks(study.draws.matrix), slips)
    calibration.check()
    misses = []
    for placement in study.draws.plan.placements:
        scene.reset(placement)
        columns, rows = drawn_centres(study, placement, calibration).astype(int).T
        misses += list(np.linalg.norm(table[rows, columns] - [scene.cube[:2], scene.cup[:2]], axis=1))
    print(f"{view}: the worst of {len(misses)} is {1000 * max(misses):.1f} mm")
    assert max(misses) < 0.003


@pytest.mark.parametrize("mark", range(5))
def test_a_click_that_slipped_is_noticed(study, mark):
    slips = np.outer(np.arange(5) == mark, (20, 0))
    with pytest.raises(UserError, match="Click again"):
        clicked(table_under_pixels("top"), calibration_marks(study.draws.matrix), slips).check()


def test_five_clicks_on_one_spot_are_refused(study):
    with pytest.raises(UserError):
        Calibration(calibration_marks(study.draws.matrix), [(0.5, 0.5)] * 5).check()


def test_levels_in_a_line_still_give_marks_that_span_the_table():
    matrix = Matrix(Factor("a", ("A",), {"A": (0.2, 0.1)}), Factor("b", ("B",), {"B": (0.2, -0.1)}))
    assert calibration_marks(matrix) == [(0.25, 0.1), (0.25, -0.1), (0.15, -0.1), (0.15, 0.1), (0.2, 0.0)]
