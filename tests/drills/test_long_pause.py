"""The operator walks away from a trial for longer than Prefect's default pause would last."""

import time

import pytest

from tests.support.console import sitting
from tests.support.prefect_ui import run_page
from tests.support.studies import edit_study, scored_trials

pytestmark = pytest.mark.slow
PREFECTS_PAUSE_TIMEOUT = 3600


def test_a_pause_of_over_an_hour(trained_study, prefect, browser, request):
    if not request.config.getoption("--full-drills"):
        pytest.skip("only with --full-drills; tests/flows/test_operator.py has the short form")
    edit_study(trained_study, 'pairs = "all"', 'pairs = [["T1", "G1"], ["T2", "G2"]]\nscorer = "operator"')
    with sitting("run", trained_study, env=prefect.env) as command:
        paused = prefect.paused_run(trained_study, trial=1)
        time.sleep(PREFECTS_PAUSE_TIMEOUT + 180)
        assert prefect.paused_run(trained_study, trial=1)["state"]["id"] == paused["state"]["id"]
        for trial, reached in ((1, "lift"), (2, "place")):
            with run_page(browser, prefect, prefect.paused_run(trained_study, trial=trial)) as ui:
                ui.fill(reached)
                assert ui.send() == "ACCEPT"
        output = command.communicate(timeout=300)[0]
    assert command.returncode == 0, output
    assert scored_trials(trained_study, "trial", "stage") == [("1", "lift"), ("2", "place")]
