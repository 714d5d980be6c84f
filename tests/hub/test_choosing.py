import pytest
from safetensors.numpy import save_file

from pairlab.errors import UserError
from pairlab.evaluation.reporting import write_study_report
from pairlab.hub.rebuild import rebuild_study
from pairlab.hub.studies import publish_study
from pairlab.store.folder import working_on
from tests.evaluation.test_choosing import choice_of, counts, only, run_through, whole_run
from tests.hub.studies import on_hub
from tests.support.studies import edit_study


@pytest.mark.slow
def test_a_choice_is_published_and_rebuilt_once_each_checkpoint_has_a_name(hub, tmp_path):
    folder = on_hub(whole_run(tmp_path / "first", steps=(100, 200)).folder)
    models = sorted(folder.glob("outputs/act/checkpoints/0*/pretrained_model"))
    for model in models:
        save_file({}, model / "model.safetensors")
        (model / "train_config.json").write_text('{"dataset": {"repo_id": "lab/raw"}}')
        config = model / "config.json"
        config.write_text(config.read_text().replace("{", f'{{"seed": {int(model.parent.name)}, ', 1))
    with working_on(folder) as study:
        done = len(run_through(study, only(100)))
        with pytest.raises(UserError, match="names a folder of 2 checkpoints"):
            publish_study(study)
    edit_study(
        folder,
        '"outputs/act"',
        f'"{models[0]}"\nunit = "degrees"\n[policies.late]\ncheckpoint = "{models[1]}"',
    )
    with working_on(folder) as study:
        published = write_study_report(study).summary["choice"]
        publish_study(study)
    rebuild_study(tmp_path / "again", "lab/cubes-study")
    with working_on(tmp_path / "again") as study:
        assert counts(study) == (done, done)
        rebuilt = choice_of(study)
    assert (rebuilt["name"], rebuilt["chance"]) == ("act", published["chance"])
    assert rebuilt["folder"].startswith("lab/")
