"""Prefect's REST API as its UI uses it, so that tests need not import Prefect."""

from threading import get_ident

import httpx

from tests.support.waiting import wait_until


class PrefectApi:
    def __init__(self, server):
        self.env = server.client_environment()
        self.url = server.url
        self.password = server.password_file.read_text()
        self.http = httpx.Client(
            base_url=f"{self.url}/api", auth=tuple(self.password.split(":")), timeout=60, trust_env=False
        )

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(path, json=body, headers=self._csrf()).raise_for_status().json()

    def delete(self, path):
        self.http.delete(path, headers=self._csrf()).raise_for_status()

    def _csrf(self):
        client = f"thread-{get_ident()}"  # a token lasts an hour, or until its client asks for another
        token = self.get(f"/csrf-token?client={client}")["token"]
        return {"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": client}

    def log_in(self, page):
        page.get_by_placeholder("admin:pass").fill(self.password)
        page.keyboard.press("Enter")

    def runs(self, folder=None, flow=None):
        """Newest first. `folder` keeps those of one study, and `flow` those of one flow."""
        flows = {"name": {"any_": [flow]}} if flow else None
        runs = self.post("/flow_runs/filter", flows=flows, sort="EXPECTED_START_TIME_DESC")
        return [run for run in runs if folder is None or run["parameters"].get("folder") == str(folder)]

    def paused_run(self, folder, trial=None):
        """Wait until a run of this study is paused and its form is ready, for this trial if one is given."""

        def ready():
            for run in self.runs(folder, "evaluate")[:1]:
                keys = (
                    run["state"]["state_details"]["run_input_keyset"]
                    if run["state_type"] == "PAUSED"
                    else None
                )
                form = f"/flow_runs/{run['id']}/input/{keys and keys['description']}"
                if (
                    keys
                    and f"trial-{f'{trial}-' if trial else ''}" in form
                    and self.http.get(form).is_success
                ):
                    return run
            return None

        return wait_until(ready, every=0.2)

    def resume(self, run, **answer):
        """ACCEPT, REJECT or ABORT."""
        return self.post(f"/flow_runs/{run['id']}/resume", run_input=answer)["status"]
