"""A study that is started in the Prefect UI and trained by workers that share no folder with it."""

import json
from contextlib import ExitStack

import pytest

from pairlab.store.folder import Study
from pairlab.training.runs import current_checkpoints
from tests.support import lab
from tests.support.hub import WRITE_TOKEN
from tests.support.processes import gone, kill_and_see_its_children_go, trainers
from tests.support.studies import TINY, edit_study, pairlab, write_study
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
REMOTE = """
[hub]
repo = "lab/tiny"

[training]
workers = true
worker_timeout = {timeout}
seeds = {seeds}
"""


def pushed_halfway(hub):
    runs = hub.repos.get(("dataset", "lab/tiny-runs"))
    names = [name for branch in list(runs.branches if runs else ()) for name in runs.files(branch)]
    return any(name.endswith("pairlab_manifest.json") for name in names)


def test_from_the_ui_to_a_published_report_though_a_worker_dies(tmp_path, hub, browser, server_home, request):
    seeds = [0, 1] if request.config.getoption("--full-drills") else [0]
    text = TINY.replace("steps = 20", "steps = 600\ncheckpoints = 2") + REMOTE.format(timeout=15, seeds=seeds)
    folder = write_study(tmp_path / "mon étude", text)
    server_home(folder / ".server")
    with lab.up(folder, tmp_path) as api, ExitStack() as machines:
        page = browser.new_page()
        page.goto(f"{api.url}/v2/deployments/deployment/{lab.deployment(api, 'study')['id']}")
        api.log_in(page)
        page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_role("menuitem", name="Quick run").click()
        page.get_by_role("dialog").get_by_role("button", name="Run", exact=True).click()
        page.get_by_text("Flow run created").wait_for()
        [study_run] = api.runs(folder, "study")
        page.close()
        lab.wait_during(api, study_run, lambda: "waits for a worker with 2 GB or more" in lab.logged(api))

        doomed = machines.enter_context(lab.worker(tmp_path / "doomed", api, hub))
        lab.wait_during(api, study_run, lambda: pushed_halfway(hub))
        [trainer] = trainers(doomed)
        kill_and_see_its_children_go(doomed)
        assert gone(trainer)
        for heir in seeds:
            machines.enter_context(lab.worker(tmp_path / f"heir-{heir}", api, hub))

        assert lab.ended(api, study_run)["type"] == "COMPLETED", lab.logged(api)
        attempts = sorted(run["state_type"] for run in api.runs(flow="train-on-worker"))
        assert attempts == ["COMPLETED"] * len(seeds) + ["CRASHED"]
        shown = {artifact["key"] for artifact in api.post("/artifacts/filter")}
        assert {"design", "loss", "results", "hub", None} <= shown  # progress has no key

    checkpoints = current_checkpoints(Study(folder))
    assert [one.manifest.step for one in checkpoints] == [300, 600] * len(seeds)
    [left_behind] = (tmp_path / "doomed").glob("runs/*/checkpoints/000300/*/pairlab_manifest.json")
    halfway = json.loads(left_behind.read_bytes())
    assert (halfway["id"], halfway["seconds"]) in [
        (one.manifest.id, one.manifest.seconds) for one in checkpoints
    ]
    published = hub.repos["dataset", "lab/tiny-study"].files("main")
    assert published["report/summary.json"] == (folder / "report/summary.json").read_bytes()
    assert "Finished." in pairlab("status", folder)
    kept = [path.read_bytes() for path in (*folder.rglob("*"), *tmp_path.glob("**/*.log")) if path.is_file()]
    assert not any(WRITE_TOKEN.encode() in content for content in kept)


def test_a_run_outlasts_a_server_restart_and_stops_when_cancelled(tmp_path, hub, trained_study, server_home):
    server_home(trained_study / ".server")
    edit_study(trained_study, "steps = 20", "steps = 1_000_000")
    edit_study(trained_study, "[plan]", REMOTE.format(timeout=60, seeds=[0]) + "[plan]")
    with ExitStack() as machines:
        with lab.up(trained_study, tmp_path) as api:
            first = lab.start_run(api, "train")
            worker = machines.enter_context(lab.worker(tmp_path / "worker", api, hub))
            [trainer] = lab.wait_during(api, first, lambda: trainers(worker))
            trainer.nice(19)  # it never ends, and would hold up all else
        with lab.up(trained_study, tmp_path) as api:
            again = lab.start_run(api, "train")
            logs = {"flow_run_id": {"any_": [again["id"]]}}
            lab.wait_during(
                api, again, lambda: "is with a worker" in str(api.post("/logs/filter", logs=logs))
            )
            assert trainers(worker) == [trainer]

            api.post(f"/flow_runs/{again['id']}/set_state", state={"type": "CANCELLING"})
            wait_until(lambda: gone(trainer))
            [attempt] = api.runs(flow="train-on-worker")
            assert [lab.ended(api, run)["type"] for run in (again, attempt)] == ["CANCELLED"] * 2
    assert "0 of 1 runs" in pairlab("status", trained_study)
