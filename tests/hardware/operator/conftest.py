from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from hardware.console.live import live_routes
from hardware.console.review import review_routes
from hardware.console.state import ConsoleState, SittingClosedError
from hardware.operator.address import choose_port, serving_console
from hardware.operator.resting import drop_rig
from pairlab.store.folder import working_on
from tests.support.console import Operator, Page


@pytest.fixture
def in_a_sitting(browser):
    """Runs `sit(study, console_state)` in a thread, with its page open in a browser."""

    @contextmanager
    def start(folder, sit):
        with working_on(folder) as study, ThreadPoolExecutor(1) as thread:
            console_state = ConsoleState(simulated=study.settings.rig.simulated)
            choose_port(study)
            routes = live_routes(study, console_state), review_routes(study, live=True)
            with serving_console(study, *routes), Page(browser, folder) as console:
                sitting = thread.submit(sit, study, console_state)
                try:
                    yield SimpleNamespace(
                        study=study, console_state=console_state, console=console, api=Operator(folder)
                    )
                finally:
                    console_state.interrupted.set()
                    console_state.stop()
                    ending = sitting.exception()
                    drop_rig(console_state)
                    if not isinstance(ending, SittingClosedError):
                        sitting.result()

    return start
