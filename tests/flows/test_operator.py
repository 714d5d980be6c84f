"""The simulated arm under an operator, for whom Prefect's form alone must be enough."""

import os
import subprocess
import sys
from base64 import b64decode
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

from pairlab.evaluation.rollouts import trial_clips
from pairlab.evaluation.scores import Answer, record_score
from pairlab.evaluation.trials import Sitting
from pairlab.stages import STAGE_MEANINGS
from tests.support.console import sitting, table_processes
from tests.support.prefect_ui import run_page
from tests.support.review import FRAMES, film_trials, in_view, middle_pixels, read_pixel
from tests.support.rounds import enter_trial, last_word, made_up_round
from tests.support.studies import edit_study, scored_trials
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
FORMS_ALONE = """
import sys, time
from prefect import flow
from deployments.launch import noticing_deletion
from pairlab.store.folder import Study
from pairlab.evaluation.scores import open_question
from pairlab.evaluation.planned import planned_names
from tasks.ui.pause import Pauses

@flow
def evaluate(folder):
    study = Study(folder)
    pauses, names = Pauses(study), planned_names(study)
    while True:
        pauses.follow(open_question(study, names))
        time.sleep(0.1)

with noticing_deletion():
    evaluate(sys.argv[1])
"""


@contextmanager
def following(study, prefect):
    """The lines of a flow that offers the forms with no table, so that a test says when a video is stored."""
    command = [sys.executable, "-c", FORMS_ALONE, study.folder]
    with subprocess.Popen(command, env=os.environ | prefect.env, stderr=subprocess.PIPE, text=True) as flow:
        try:
            yield flow.stderr
        finally:
            flow.kill()


def test_the_form_shows_the_whole_trial_and_refuses_a_stale_answer_in_words(tmp_path, prefect, browser):
    study, planned_trials = made_up_round(tmp_path)
    for planned in planned_trials[:2]:
        enter_trial(study, planned, "0")
    trial = Sitting(study).record_trial(planned_trials[2], None, seconds=1, remark="<b>It</b> *stalled*.")
    study.last_frame(trial).parent.mkdir(parents=True)
    Image.new("RGB", (64, 48), "white").save(study.last_frame(trial))
    with following(study, prefect) as log, run_page(browser, prefect, prefect.paused_run(tmp_path, 3)) as ui:
        ui.open()
        assert "<b>It</b> *stalled*." in ui.form.inner_text() and "No video so far" in ui.form.inner_text()
        ui.form.get_by_alt_text("How it ended").wait_for()
        ui.close()

        film_trials(study, planned_trials, [2, 3, 1])
        run = prefect.paused_run(tmp_path, 3)
        description = (
            f"/flow_runs/{run['id']}/input/{run['state']['state_details']['run_input_keyset']['description']}"
        )
        wait_until(lambda: "The whole trial" in prefect.http.get(description).text)
        ui.open()
        shown = ui.form.get_by_alt_text("The whole trial")
        assert shown.evaluate("image => image.decode().then(() => image.naturalWidth)") == 320
        assert in_view(shown) and in_view(ui.form.get_by_text("Select").first)
        *film, ending = middle_pixels(b64decode(shown.get_attribute("src").partition(",")[2]))
        numbers, frames = zip(*map(read_pixel, film), strict=True)
        assert set(numbers) == {3 % 3} and min(ending) > 240
        assert (frames[0], frames[-1]) == (0, FRAMES - 1) and max(np.diff(frames)) <= 3
        ui.form.get_by_text("What the stages mean").press("Enter")
        assert all(meaning in ui.form.inner_text() for meaning in STAGE_MEANINGS.values())
        ui.close()

        ui.fill("place")
        assert record_score(study, 3, 0, Answer(reached="grasp"), "console")
        enter_trial(study, planned_trials[3])
        prefect.paused_run(tmp_path, 4)
        assert prefect.http.get(description).status_code == 404
        assert ui.send() == "REJECT"
        ui.page.get_by_text("This form is out of date, and your answer was not saved").wait_for()

        # A damaged video costs the form its animation, and nothing else.
        trial_clips(study)[3]["front"].video.write_bytes(b"cut short")
        with study.ledger.transaction() as ledger:
            ledger.execute("UPDATE rollouts SET trial = 4 WHERE trial = 3")
        next(line for line in log if "cannot show the video of trial 4" in line)
        assert prefect.resume(prefect.paused_run(tmp_path, 4), trial="4", reached="lift") == "ACCEPT"
        wait_until(lambda: last_word(study, 4))
    assert [last_word(study, trial) for trial in (3, 4)] == ["grasp", "lift"]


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


def test_a_run_that_is_deleted_while_paused_ends_in_words_and_its_trial_still_waits(tmp_path, prefect):
    study, planned_trials = made_up_round(tmp_path)
    trial = Sitting(study).record_trial(planned_trials[0], None, seconds=1)
    with following(study, prefect) as log:
        prefect.delete(f"/flow_runs/{prefect.paused_run(tmp_path, trial)['id']}")
        assert "UserError: The flow run was deleted" in log.read().splitlines()[-1]
    assert [one.trial for one in study.ledger.trials.waiting()] == [trial]
