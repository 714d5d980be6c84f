"""A checkpoint that was trained elsewhere, as `pairlab evaluate` meets it."""

import json
import shutil

import numpy as np
import pytest

from pairlab.errors import UserError
from pairlab.store.folder import Study
from pairlab.training.runs import current_checkpoints
from tests.support.foreign import REAL
from tests.support.rounds import bounds_of, made_up_checkpoint, restated, round_text
from tests.support.studies import TINY, pairlab, write_study

pytestmark = pytest.mark.slow
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1000\n"


@pytest.fixture
def theirs(trained_study, tmp_path):
    return shutil.copytree(current_checkpoints(Study(trained_study))[0].folder, tmp_path / "their model")


def naming(checkpoint, text=TINY):
    plan = "trials = 2\nseconds = 1"
    return write_study(
        checkpoint.with_name("study"), round_text({"theirs": checkpoint}, plan, text, unit=None)
    )


def test_bounds_of_exactly_100_are_converted_and_the_summary_says_so(theirs, prefect):
    ends = {"min": [-100] * 6, "max": [100] * 6}
    folder = naming(restated(theirs, theirs.with_name("percent"), ends.get))
    pairlab("run", folder, env=prefect.env)
    [policy] = json.loads((folder / "report/summary.json").read_bytes())["policies"]
    assert (policy["unit"], policy["overall"]["trials"]) == ("percent", 2)


def test_a_real_arm_waits_for_the_unit_before_any_console_opens(tmp_path, prefect):
    smooth = bounds_of(np.random.default_rng(0).uniform(-80, 80, (50, 6)))
    folder = naming(made_up_checkpoint(tmp_path / "theirs", smooth), REAL)
    output = pairlab("evaluate", folder, env=prefect.env, status=2)
    assert 'Add `unit = "degrees"` under [policies.theirs]' in output
    assert not (folder / ".table").exists()


def test_a_git_lfs_pointer_is_named(theirs, prefect):
    (theirs / "model.safetensors").write_text(POINTER)
    output = pairlab("evaluate", naming(theirs), env=prefect.env, status=2)
    assert "model.safetensors is a Git LFS pointer" in output
    assert "`git lfs pull`" in output


def test_a_key_of_another_lerobot_version_is_named(theirs, prefect):
    config = json.loads((theirs / "config.json").read_bytes())
    (theirs / "config.json").write_text(json.dumps(config | {"retired_option": 7}))
    output = pairlab("evaluate", naming(theirs), env=prefect.env, status=2)
    for words in "config.json seems to come from another LeRobot version", "retired_option", "remove":
        assert words in output


def test_a_checkpoint_without_processors_is_sent_to_lerobots_converter(theirs):
    for path in theirs.glob("policy_p*"):
        path.unlink()
    with pytest.raises(UserError, match=r"python -m lerobot\.processor\.migrate_policy_normalization"):
        current_checkpoints(Study(naming(theirs)))
