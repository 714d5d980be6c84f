import json

import pytest
from safetensors.numpy import save_file

from pairlab.evaluation.reporting import write_study_report
from pairlab.evaluation.units import check_units_of_due_trials
from pairlab.hub.rebuild import rebuild_study
from pairlab.hub.studies import publish_study
from pairlab.store.folder import Study, working_on
from pairlab.training.runs import current_checkpoints
from tests.hub.studies import on_hub, score
from tests.support.rounds import bounds_of, made_up_checkpoint, round_text
from tests.support.studies import edit_study, write_study


def naming(folder, ends, unit=None):
    """Its checkpoint names a local path, and so has another id once it is published."""
    bounds = bounds_of([[-ends] * 6, [ends] * 6])
    checkpoint = made_up_checkpoint(folder / "theirs", bounds, pretrained_path=str(folder))
    save_file({}, checkpoint / "model.safetensors")
    (checkpoint / "train_config.json").write_text('{"dataset": {"repo_id": "lab/raw"}}')
    return on_hub(write_study(folder, round_text({"theirs": checkpoint}, 'pairs = "all"', unit=unit)))


@pytest.mark.slow
@pytest.mark.parametrize("driven_in", ["percent", "degrees"])
def test_a_rebuilt_study_keeps_its_trials_and_the_unit_that_they_were_driven_in(hub, tmp_path, driven_in):
    folder = naming(tmp_path / "first", 100, driven_in)
    score(folder, report=False)
    edit_study(folder, f'unit = "{driven_in}"\n', "")
    with working_on(folder) as study:
        published = write_study_report(study).summary
        publish_study(study)
    rebuild_study(tmp_path / "again", "lab/cubes-study")
    with working_on(tmp_path / "again") as study:
        check_units_of_due_trials(study)
        assert write_study_report(study).summary["policies"] == published["policies"]
    assert (published["policies"][0]["unit"], published["policies"][0]["overall"]["trials"]) == (driven_in, 4)


def test_publishing_a_checkpoint_does_not_prove_its_unit(hub, tmp_path):
    with working_on(naming(tmp_path / "first", 80)) as study:
        publish_study(study)
    rebuild_study(tmp_path / "again", "lab/cubes-study")
    [fetched] = current_checkpoints(Study(tmp_path / "again"))
    assert ((fetched.folder / "pairlab_manifest.json").exists(), fetched.joints.unit) == (True, None)
    assert json.loads((fetched.folder / "train_config.json").read_bytes())["dataset"]["repo_id"] == "lab/raw"
