from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from hardware.console.live import live_routes
from hardware.console.review import review_routes
from hardware.console.state import Desk, SittingClosedError
from hardware.operator.address import choose_port, serving_console
from pairlab.store.folder import working_on
from tests.support.console import Operator, Page


@pytest.fixture
def at_the_desk(browser):
    """Runs `sit(study, desk)` in a thread of the test's own process, with its page open in a browser."""

    @contextmanager
    def start(folder, sit):
        with working_on(folder) as study, ThreadPoolExecutor(1) as thread:
            desk = Desk(simulated=study.settings.rig.simulated)
            choose_port(study)
            routes = live_routes(study, desk), review_routes(study, live=True)
            with serving_console(study, *routes), Page(browser, folder) as console:
                sitting = thread.submit(sit, study, desk)
                try:
                    yield SimpleNamespace(study=study, desk=desk, console=console, api=Operator(folder))
                finally:
                    desk.interrupted.set()
                    desk.stop()
                    if not isinstance(sitting.exception(), SittingClosedError):
                        sitting.result()

    return start
