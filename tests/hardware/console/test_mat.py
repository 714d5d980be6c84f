import re

import pytest
from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from hardware.console.mat import render_mat
from hardware.console.serving import serving
from pairlab.design.matrix import Factor, Matrix
from pairlab.errors import UserError

PIXELS_A_MILLIMETRE = 96 / 25.4
CUBES = Factor("cube", ("<b>", "T2"), {"<b>": (0.25, 0.14), "T2": (0.15, 0.04)})
CUPS = Factor("cup", ("G1",), {"G1": (0.25, -0.15)})


@pytest.mark.slow
def test_the_mat_prints_at_true_scale_with_a_sheet_a_page(browser):
    router = APIRouter()
    router.get("/", response_class=HTMLResponse)(lambda: render_mat(Matrix(CUBES, CUPS)))
    with serving(router, secret="s") as port, browser.new_page() as page:
        page.goto(f"http://127.0.0.1:{port}/?secret=s")
        page.emulate_media(media="print")
        first, second, _ = (
            one.bounding_box() for one in page.locator(".sheet").first.locator(".cross").all()
        )
        for axis in "xy":
            assert (second[axis] - first[axis]) / PIXELS_A_MILLIMETRE == pytest.approx(100, abs=0.1)
        assert page.locator(".level text").first.text_content() == "<b>"
        for paper in "A4", "Letter":
            pages = re.findall(rb"/Type /Page\b", page.pdf(format=paper, landscape=True))
            assert len(pages) == page.locator(".sheet").count() == 4


def test_levels_without_positions_give_no_mat():
    with pytest.raises(UserError, match="positions"):
        render_mat(Matrix(Factor("cube", ("T1",)), Factor("cup", ("G1",))))
