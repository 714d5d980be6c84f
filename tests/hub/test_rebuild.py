import json
import shutil

import pytest

from pairlab.config.hub import Repo
from pairlab.errors import UserError
from pairlab.evaluation.reporting import read_summary, write_study_report
from pairlab.evaluation.rollouts import trial_clips
from pairlab.hub.rebuild import rebuild_study
from pairlab.hub.studies import publish_study
from pairlab.hub_client.pushing import push
from pairlab.store.folder import Study, working_on
from pairlab.study.status import study_status
from pairlab.training.runs import current_checkpoints
from tests.hub.studies import add_local_checkpoint, on_hub, score
from tests.support.hub import READ_TOKEN
from tests.support.studies import pairlab, write_study

STUDY_REPO = Repo(id="lab/cubes-study", kind="dataset")


def publish(folder):
    summary = score(on_hub(folder))
    with working_on(folder) as study:
        publish_study(study)
    return summary


def summary_of(folder):
    with working_on(folder) as study:
        return write_study_report(study).summary


def unfinished(folder):
    return [stage.command for stage in study_status(Study(folder)) if not stage.finished]


@pytest.mark.slow
def test_the_commands_publish_a_study_and_rebuild_the_same_figures_elsewhere(
    hub, trained_study, prefect, tmp_path
):
    pairlab("evaluate", trained_study, env=prefect.env)
    on_hub(trained_study)
    hub.fail(429, "/commit/")
    assert f"{hub.url}/datasets/lab/cubes-study/tree/" in pairlab("publish", trained_study, env=prefect.env)
    summary, filmed = read_summary(Study(trained_study)), trial_clips(Study(trained_study)).keys()
    shutil.rmtree(trained_study)
    elsewhere = hub.environment(tmp_path / "another-home", token=READ_TOKEN)
    assert "Next: pairlab report" in pairlab("init", tmp_path / "again", "--from", "lab/cubes", env=elsewhere)
    assert summary_of(tmp_path / "again") == summary
    assert json.loads((tmp_path / "again/published-summary.json").read_text()) == summary
    clips = trial_clips(Study(tmp_path / "again"))
    assert clips.keys() == filmed == {1, 2, 3, 4}
    assert all(cameras["front"].video.is_file() for cameras in clips.values())


@pytest.mark.slow
def test_a_cut_rebuild_leaves_no_study_and_resumes_and_trials_can_stay_behind(hub, trained_study, tmp_path):
    publish(trained_study)
    hub.fail(500, "model.safetensors", times=1000)
    with pytest.raises(UserError, match="Run the command again"):
        rebuild_study(tmp_path / "again", "lab/cubes-study", with_trials=False)
    assert not (tmp_path / "again/study.toml").exists()
    hub.faults.clear()
    rebuild_study(tmp_path / "again", "lab/cubes-study", with_trials=False)
    assert unfinished(tmp_path / "again") == ["evaluate", "report"]
    assert len(hub.matching(r"GET .*\.mp4")) == 1
    [ours], [theirs] = (current_checkpoints(Study(one)) for one in (tmp_path / "again", trained_study))
    assert ours.manifest == theirs.manifest


@pytest.mark.slow
def test_a_checkpoint_from_a_local_folder_is_published_and_keeps_its_trials(hub, trained_study, tmp_path):
    add_local_checkpoint(trained_study, tmp_path / "mine")
    summary = publish(trained_study)
    assert str(tmp_path).encode() not in hub.everything()
    rebuild_study(tmp_path / "again", "lab/cubes-study")
    again = summary_of(tmp_path / "again")
    for part in ("overall", "seen", "novel", "gap"):
        assert [one[part] for one in again["policies"]] == [one[part] for one in summary["policies"]]
    assert again["comparisons"] == summary["comparisons"]


def test_a_study_with_only_a_design_rebuilds_without_the_places_that_its_file_names(hub, tmp_path):
    with working_on(on_hub(write_study(tmp_path / "first"))) as study:
        publish_study(study)
    files = hub.repos["dataset", STUDY_REPO.id].files()
    files["study.toml"] += b'\n[hub]\nrepo = "other/inbox"\n'
    push(STUDY_REPO, files, message="Edited")
    rebuild_study(tmp_path / "again", STUDY_REPO.id)
    again = Study(tmp_path / "again")
    assert (again.settings.hub, again.draws.plan.id) == (None, study.draws.plan.id)

    for record, cause in ((b"[", "damaged"), (b'{"format": 99}', "newer pairlab")):
        push(STUDY_REPO, files | {"study.json": record}, message="Edited")
        with pytest.raises(UserError, match=cause):
            rebuild_study(tmp_path / "never", STUDY_REPO.id)


def test_what_is_no_study_or_has_no_room_is_refused(hub, repo, tmp_path):
    for reference, cause in (
        ("lab/cubes", "pairlab adopt"),
        ("cubes", "owner/name"),
        ("lab/x", "no dataset"),
    ):
        with pytest.raises(UserError, match=cause):
            rebuild_study(tmp_path / "new", reference)
    assert not (tmp_path / "new").exists()
    with pytest.raises(UserError, match="already exists"):
        rebuild_study(write_study(tmp_path / "old"), "lab/cubes")
