"""The live page in a browser, on a desk whose screens the test shows itself."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from hardware.console.live import live_routes
from hardware.console.state import Desk
from hardware.operator.address import choose_port, serving_console
from tests.support.console import Page
from tests.support.rounds import made_up_round


@pytest.fixture
def live(tmp_path, browser):
    """`live.sitting` is the thread that would run the sitting."""
    (study, slots), desk = made_up_round(tmp_path), Desk()
    choose_port(study)
    with (
        serving_console(study, live_routes(study, desk)),
        ThreadPoolExecutor(1) as sitting,
        Page(browser, tmp_path) as console,
    ):
        yield SimpleNamespace(study=study, slots=slots, desk=desk, console=console, sitting=sitting)
        desk.interrupted.set()
