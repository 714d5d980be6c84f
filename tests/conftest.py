import os
import shutil
import signal
from contextlib import suppress

import psutil
import pytest
from hypothesis import settings

from pairlab.processes import collect_garbage_less_often

pytest_plugins = ["tests.support.fixtures", "tests.support.rounds", "tests.training.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_machine_folder(tmp_path_factory):
    """Or a command would join the developer's own `pairlab up`."""
    os.environ["PAIRLAB_HOME"] = str(tmp_path_factory.mktemp("machine"))


def pytest_collection_modifyitems(items):
    """Files with slow tests go first, so that the two workers end together."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


def pytest_configure(config):
    collect_garbage_less_often()
    if hasattr(config, "workerinput"):
        os.environ["OMP_NUM_THREADS"] = "1"  # two tests with two threads each spend their time waiting
    else:
        # Started in the background, pytest is deaf to Ctrl-C, and so would be the commands under test.
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--full-drills", action="store_true", help="run each drill at full length")


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        assert not os.environ.get("CI"), "CI must install chromium"
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    # Module scope: Playwright holds an event loop in this thread, which Prefect's client must not meet.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def hub(tmp_path_factory):
    from tests.support.hub import running_hub

    with running_hub(tmp_path_factory.mktemp("hf-home")) as running:
        yield running


@pytest.fixture(scope="module", autouse=True)
def _no_table_left_watching(tmp_path_factory):
    """One whose emulated arm has vanished would wait minutes for it to come back."""
    yield
    own = f"{tmp_path_factory.getbasetemp()}{os.sep}"
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            words = process.cmdline()
            if "hardware.operator.process" in words and any(word.startswith(own) for word in words):
                process.kill()
