"""Studies that name a place on the Hub."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.reporting import write_study_report
from pairlab.evaluation.scores import Answer
from pairlab.evaluation.trials import Sitting
from pairlab.hub.studies import publish_study
from pairlab.store.folder import Study, working_on
from pairlab.training.runs import current_checkpoints
from tests.support.hub import LoopbackHub
from tests.support.hub_repos import Blob
from tests.support.studies import edit_study


def on_hub(folder, table='repo = "lab/cubes"'):
    edit_study(folder, "[plan]", f"[hub]\n{table}\n\n[plan]")
    return folder


def score(folder, *, trials=None, report=True):
    """Made-up scores, for all trials or for the first few, and their report."""
    with working_on(folder) as study:
        sitting = Sitting(study)
        for number, planned in enumerate(plan_trials(study)[:trials]):
            given = Answer(scorer=study.settings.scorer, reached=("place", "grasp", "none")[number % 3])
            sitting.record_trial(planned, (given, "console"), seconds=1.0 + number)
        return write_study_report(study).summary if report else None


def add_local_checkpoint(folder, where):
    """A second policy, whose configuration names a local path."""
    [trained] = current_checkpoints(Study(folder))
    config = shutil.copytree(trained.folder, where) / "config.json"
    changes = {"pretrained_path": str(where), "n_action_steps": 5}
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    edit_study(folder, "[plan]", f'[policies.mine]\ncheckpoint = "{where}"\n[plan]')


def commit_count(hub):
    return sum(len(repo.commits) for repo in hub.repos.values())


@dataclass
class Publisher:
    hub: LoopbackHub
    folder: Path

    def publish(self):
        with working_on(self.folder) as study:
            return publish_study(study)

    def edit(self, repo, name, change):
        """Change a file in the newest commit. Without `change`, delete all that starts with `name`."""
        [blobs] = [one.blobs() for one in self.hub.repos.values() if one.id == repo]
        if change:
            old = blobs.get(name, Blob(b"", lfs=False))
            blobs[name] = Blob(change(old.content), old.lfs)
        for path in [] if change else [path for path in blobs if path.startswith(name)]:
            del blobs[path]
