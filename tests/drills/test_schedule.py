"""Three ticks of scheduled retraining. In full the clock starts them; otherwise the test does."""

import pytest

from hardware.control.recording import record
from hardware.robots.rigs import open_rig
from pairlab.dataset.demonstrations import missing_demonstrations
from pairlab.evaluation.best import best_checkpoints
from pairlab.store.folder import Study, working_on
from tests.support import lab
from tests.support.studies import TINY, pairlab, write_study
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
STUDY = TINY.replace("seconds = 2", "seconds = 6") + '[hub]\nrepo = "lab/tiny"\n'


def test_only_new_episodes_retrain_and_a_worse_candidate_is_not_best(tmp_path, hub, server_home, request):
    by_the_clock = request.config.getoption("--full-drills")
    cron = "* * * * *" if by_the_clock else "0 3 1 1 *"
    text = STUDY + f'[retraining]\ncron = "{cron}"\ntimezone = "Europe/Warsaw"\n'
    folder = write_study(tmp_path / "study", text.replace("steps = 20", "steps = 400"))
    with working_on(write_study(tmp_path / "elsewhere", TINY + "[recording]\nseed = 1")) as source:
        record(source, open_rig(source.settings.rig), missing_demonstrations(source), lambda: None)

    server_home(folder / ".server")
    with lab.up(folder, tmp_path) as api:
        [schedule] = lab.deployment(api, "retrain")["schedules"]
        assert schedule["schedule"]["timezone"] == "Europe/Warsaw"

        def tick():
            if not by_the_clock:
                return lab.ended(api, lab.start_run(api, "retrain"))["name"]
            due = wait_until(
                lambda: [run for run in api.runs(folder, "retrain") if run["state_name"] == "Scheduled"]
            )
            return lab.ended(api, due[-1])["name"]

        assert api.url in pairlab("run", folder)  # it joins the server that is up
        [(first, _)] = best_checkpoints(Study(folder))
        tags = hub.repos["model", "lab/tiny-brief"].tags
        best, commits = tags["best"], len(hub.matching("POST .*/commit/"))
        assert tick() == "Unchanged"
        assert len(hub.matching("POST .*/commit/")) == commits

        write_study(
            folder, text.replace("steps = 20", "steps = 2") + '[follow]\ndataset = "../elsewhere/dataset"'
        )
        assert tick() == "Completed", lab.logged(api)
        assert tick() == "Unchanged"
        assert len(api.runs(flow="train-run")) == 2  # the first best, and one candidate

    [(still, reason)] = best_checkpoints(Study(folder))
    assert (still, tags["best"]) == (first, best)
    assert "stays best" in reason and "the candidate runs/" in reason
    assert Study(folder).dataset.episode_count() == 12
    assert len(set(tags.values())) == 2  # the candidate is published all the same
