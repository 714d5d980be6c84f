import json

import pytest
import tomli_w

from pairlab.store.folder import Study
from pairlab.training.runs import current_checkpoints
from tests.support.studies import TINY, pairlab, write_study
from tests.training import miniatures

pytestmark = pytest.mark.slow
FAMILIES = ["act", "smolvla", "pi05"]


def test_all_three_families_go_from_recording_to_the_report(tmp_path, prefect):
    tables = miniatures.build_miniatures(tmp_path / "bases")
    policies = tomli_w.dumps({"policies": {name: tables[name] for name in FAMILIES}})
    text = TINY.replace('[policies.brief]\nrecipe = "act-positions"\nsteps = 20\n', policies)
    folder = write_study(tmp_path / "study", text)
    pairlab("run", folder, env=prefect.env)

    summary = json.loads((folder / "report/summary.json").read_bytes())
    assert [(one["name"], one["overall"]["trials"]) for one in summary["policies"]] == [
        (name, 4) for name in FAMILIES
    ]
    for checkpoint in current_checkpoints(Study(folder)):
        losses = [loss for _, loss in checkpoint.manifest.losses]
        third = len(losses) // 3
        assert checkpoint.manifest.policy_type == checkpoint.policy
        assert sum(losses[-third:]) < sum(losses[:third])
