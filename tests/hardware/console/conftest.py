"""The live page in a browser, with screens that the test shows itself."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from hardware.console.live import live_routes
from hardware.console.state import ConsoleState
from hardware.operator.address import choose_port, serving_console
from tests.support.console import Page
from tests.support.rounds import made_up_round


@pytest.fixture
def live(request, tmp_path, browser):
    """`live.sitting` is the thread that would run the sitting. A parameter gives the lines of `[plan]`."""
    plan = getattr(request, "param", 'pairs = "all"')
    (study, planned_trials), console_state = made_up_round(tmp_path, plan), ConsoleState()
    choose_port(study)
    with (
        serving_console(study, live_routes(study, console_state)),
        ThreadPoolExecutor(1) as sitting,
        Page(browser, tmp_path) as console,
    ):
        yield SimpleNamespace(
            study=study,
            planned_trials=planned_trials,
            console_state=console_state,
            console=console,
            sitting=sitting,
        )
        console_state.interrupted.set()
