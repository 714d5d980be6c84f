import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from pairlab.store.folder import Study
from pairlab.training.runs import current_checkpoints
from tests.support.studies import edit_study, pairlab

pytestmark = pytest.mark.slow
BROKEN_AND_LONGER = """\
[policies.broken]
recipe = "act-positions"
options.policy.chunk_size = "many"

[policies."<b>longer</b>"]
recipe = "act-positions"
steps = 21

[plan]"""


def changed_at(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_only_what_changed_is_redone(trained_study, prefect):
    folder, env = trained_study, prefect.env
    table = pairlab("run", folder, env=env).partition("Policy")[2]
    assert "brief" in table
    [aggregate] = prefect.runs(folder, "aggregate")
    artifacts = prefect.post("/artifacts/filter", artifacts={"flow_run_id": {"any_": [aggregate["id"]]}})
    assert {artifact["type"] for artifact in artifacts} == {"markdown", "image"}
    assert len(prefect.runs(folder)) >= 6  # the study and each of its stages

    before = changed_at(folder)
    assert pairlab("run", folder, env=env).partition("Policy")[2] == table
    assert changed_at(folder) == before

    [first] = current_checkpoints(Study(folder))
    kept = changed_at(first.folder) | changed_at(folder / "dataset")
    edit_study(folder, "[plan]", BROKEN_AND_LONGER)
    assert "chunk_size" in pairlab("run", folder, env=env, status=2)
    assert "2 of 3 runs" in pairlab("status", folder)

    edit_study(folder, '[policies.broken]\nrecipe = "act-positions"\noptions.policy.chunk_size = "many"', "")
    edit_study(folder, "seconds = 2", "seconds = 2\nmargin = 0.2")
    output = pairlab("run", folder, env=env)
    assert "Training" not in output
    assert changed_at(first.folder) | changed_at(folder / "dataset") == kept
    assert len(Study(folder).ledger.read("SELECT * FROM trials")) == 8
    summary = json.loads((folder / "report/summary.json").read_bytes())
    assert [policy["name"] for policy in summary["policies"]] == ["brief", "<b>longer</b>"]
    assert "amend" in (folder / "report/index.html").read_text(encoding="utf-8").lower()

    again = json.loads(pairlab("analyze", folder / "report/trials.csv", "--json"))
    for part in ("seen", "novel", "overall"):
        assert [policy[part] for policy in again["policies"]] == [
            policy[part] for policy in summary["policies"]
        ]


def test_the_server_answers_only_to_its_secret(prefect):
    assert prefect.url.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=f"{prefect.url}/api", trust_env=False) as stranger:
        assert stranger.get("/admin/settings").status_code == 401
        assert stranger.post("/flow_runs/filter").status_code in (401, 403)
    assert prefect.http.post("/flow_runs/filter").status_code == 403  # the secret, but no CSRF token


def test_runs_started_at_once_are_all_taken_once(prefect):
    flow = prefect.post("/flows/", name="crowd")
    deployment = prefect.post("/deployments/", name="crowd", flow_id=flow["id"])
    with ThreadPoolExecutor(8) as clicks:
        list(clicks.map(prefect.post, [f"/deployments/{deployment['id']}/create_flow_run"] * 24))
    assert len(prefect.runs(flow="crowd")) == 24
