"""The simulated arm under an operator, for whom Prefect's form alone must be enough."""

import pytest

from tests.support.console import sitting, table_processes
from tests.support.prefect_ui import run_page
from tests.support.studies import edit_study, scored_trials

pytestmark = pytest.mark.slow


def test_scores_given_in_prefect_reach_the_report(trained_study, prefect, browser):
    edit_study(trained_study, 'pairs = "all"', 'pairs = [["T1", "G1"], ["T2", "G2"]]\nscorer = "operator"')
    with sitting("run", trained_study, env=prefect.env):
        run = prefect.paused_run(trained_study)
        assert run["state"]["state_details"]["pause_timeout"] is None
        assert prefect.resume(run, trial="1", reached="flew") == "REJECT"
        assert prefect.resume(run, trial="1", reached="1.5") == "REJECT"
        assert prefect.resume(run) == "REJECT"
    # The flow is killed. The server takes this answer, and the table waits for the next flow to fetch it.
    assert prefect.resume(run, trial="1", reached="lift", note="=slipped") == "ACCEPT"
    table = table_processes(trained_study)

    with sitting("run", trained_study, env=prefect.env) as command:
        assert table_processes(trained_study) == table != []
        run = prefect.paused_run(trained_study, trial=2)
        assert prefect.resume(run, trial="1", reached="none") == "REJECT"
        with run_page(browser, prefect, run) as ui:
            ui.fill("place")
            assert ui.send() == "ACCEPT"
        output = command.communicate(timeout=120)[0]
    assert command.returncode == 0, output
    assert not table_processes(trained_study)
    assert scored_trials(trained_study, "stage", "score", "note", "scorer", "scored_in") == [
        ("lift", "0.5", "'=slipped", "operator", "prefect"),
        ("place", "1.0", "", "operator", "prefect"),
    ]
