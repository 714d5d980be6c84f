"""What somebody else published cannot reach outside the study folder, or run code."""

import json
import tomllib

import pytest
import tomli_w

from pairlab.errors import UserError
from pairlab.hub.rebuild import rebuild_study
from pairlab.sources import MANIFEST_FILE
from tests.support.damage import INFO

pytestmark = pytest.mark.slow
DATASET, STUDY, POLICY = "lab/cubes", "lab/cubes-study", "lab/cubes-brief"


def keys(**changes):
    return lambda content: json.dumps(json.loads(content) | changes).encode()


def policy(**changes):
    def change(content):
        table = tomllib.loads(content.decode())
        recipe = table["policies"]["brief"]
        table["policies"]["brief"] = changes if "checkpoint" in changes else recipe | changes
        return tomli_w.dumps(table).encode()

    return change


def replaced(old, new):
    return lambda content: content.replace(old.encode(), new.encode())


@pytest.mark.parametrize(
    ("repo", "name", "change", "cause"),
    [
        (DATASET, INFO, keys(data_path="/nowhere/notes.txt"), "data_path"),
        (STUDY, f"rollouts/dataset/{INFO}", keys(video_path="../../../notes.txt"), "video_path"),
        (DATASET, INFO, replaced("observation.images.front", "../../../elsewhere"), "feature"),
        (DATASET, INFO, replaced('"video"', '"image"'), "feature"),
        (DATASET, INFO, keys(storage_format="lance"), "storage_format"),
        (DATASET, "videos/../chunk-000/file-000.mp4", lambda _: b"x", "outside"),
        (POLICY, "tokenizer/../../../notes.txt", lambda _: b"x", "outside"),
        (POLICY, MANIFEST_FILE, keys(step=None), "step"),
        (POLICY, "policy_preprocessor.json", replaced('"eps"', '"trust_remote_code"'), "run code"),
        (STUDY, "study.toml", policy(base="../their-other-study/runs"), "base"),
        (STUDY, "study.toml", policy(checkpoint="/nowhere/private"), "checkpoint"),
        (STUDY, "study.toml", policy(checkpoint="a/b@../../private"), "checkpoint"),
        (STUDY, "study.toml", policy(options={"policy.trust_remote_code": True}), "run code"),
        (STUDY, "study.toml", policy(options={"env.type": "gym_manipulator"}), "env.type"),
        (STUDY, "study.toml", policy(options={"job_name": "~/notes"}), "job_name"),
        (STUDY, "study.toml", policy(options={"accelerator.x": ["tcp://host.invalid"]}), "accelerator"),
    ],
)
def test_a_study_that_reaches_outside_is_refused(published, tmp_path, repo, name, change, cause):
    published.edit(repo, name, change)
    with pytest.raises(UserError, match=cause):
        rebuild_study(tmp_path / "new/study", STUDY)
    assert not [path for path in (tmp_path / "new").rglob("*") if path.is_file()]


def test_only_the_files_that_pairlab_publishes_come_down(published, tmp_path):
    for name in ("../notes.txt", "../ledger.sqlite", f".dataset-sealed/{INFO}", "last-frames/notes.txt"):
        published.edit(STUDY, f"rollouts/{name}", lambda _: b"smuggled")
    rebuild_study(tmp_path / "new/study", STUDY)
    assert not any(b"smuggled" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
