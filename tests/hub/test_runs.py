import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

from pairlab.config.hub import HubSettings
from pairlab.errors import UserError
from pairlab.hub.runs import fetch_run, push_run, pushed_run
from pairlab.policies.manifest import Manifest
from pairlab.sources import MANIFEST_FILE, weights_digest
from tests.support.damage import FINISHED, MODEL, cut, remove, zero
from tests.support.hub_repos import Blob

HUB = HubSettings(repo="lab/cubes", private=False)


KEPT = [7, 20]
STATE = "training_state/optimizer_state.safetensors"


def save(output, step):
    folder = output / f"checkpoints/{step:06}"
    model = shutil.copytree(FINISHED / MODEL, folder / "pretrained_model")
    save_file({f"weights {step}": np.ones(99)}, model / "model.safetensors")
    manifest = Manifest(
        checkpoint=model.relative_to(output).as_posix(),
        id=weights_digest(model),
        policy_type="act",
        step=step,
    )
    for name, text in {
        f"pretrained_model/{MANIFEST_FILE}": manifest.model_dump_json(),
        "pretrained_model/train_config.json": f'{{"output_dir": "{output}"}}',
        "training_state/training_step.json": f'{{"step": {step}}}',
        "../.partial/pretrained_model/model.safetensors": "half saved",
        "../../train.log": f"Training in {output}",
    }.items():
        (folder / name).resolve().parent.mkdir(parents=True, exist_ok=True)
        (folder / name).resolve().write_text(text)
    save_file({f"moments {step}": np.ones(9)}, folder / STATE)
    return manifest


def test_another_worker_gets_the_last_whole_checkpoint_and_nothing_else(hub, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    assert pushed_run(HUB, "abc") is None
    save(first, 5)
    push_run(HUB, "abc", first, KEPT, finished=False)
    shutil.rmtree(first / "checkpoints/000005")
    last = save(first, 10)
    pinned = push_run(HUB, "abc", first, KEPT, finished=False)
    assert push_run(HUB, "abc", first, KEPT, finished=False) == pushed_run(HUB, "abc") == pinned
    assert fetch_run(pinned, second) == [last]
    assert [path.name for path in second.iterdir()] == ["checkpoints"]
    assert b"moments 10" in (second / "checkpoints/000010" / STATE).read_bytes()
    assert hub.repos["dataset", "lab/cubes-runs"].private
    assert not any(word in hub.everything() for word in (str(tmp_path).encode(), b"half saved"))


def test_runs_keep_apart_and_a_finished_one_drops_its_optimizer(hub, tmp_path):
    one, other = save(tmp_path / "a", 5), save(tmp_path / "b", 7)
    pins = [push_run(HUB, run, tmp_path / run, KEPT, finished=True) for run in "ab"]
    assert [fetch_run(pin, tmp_path / pin.commit) for pin in pins] == [[one], [other]]
    assert b"moments" not in hub.everything()


def test_a_cut_push_leaves_the_earlier_checkpoint_and_a_cut_fetch_leaves_none(hub, tmp_path):
    earlier = save(tmp_path / "first", 5)
    push_run(HUB, "abc", tmp_path / "first", KEPT, finished=False)
    save(tmp_path / "first", 10)
    hub.fail("cut", "PUT|GET .*optimizer", times=1000)
    with pytest.raises(UserError):
        push_run(HUB, "abc", tmp_path / "first", KEPT, finished=False)
    with pytest.raises(UserError):
        fetch_run(pushed_run(HUB, "abc"), tmp_path / "second")
    assert not (tmp_path / "second/checkpoints").exists()
    hub.faults.clear()
    assert fetch_run(pushed_run(HUB, "abc"), tmp_path / "second") == [earlier]


def test_a_pushed_manifest_cannot_name_a_folder_elsewhere(hub, tmp_path):
    save(tmp_path / "first", 5)
    pinned = push_run(HUB, "abc", tmp_path / "first", KEPT, finished=True)
    elsewhere = Manifest(checkpoint="../../../private", id="5", policy_type="act", step=5).model_dump_json()
    blobs = hub.repos["dataset", "lab/cubes-runs"].blobs("run-abc")
    blobs[f"checkpoints/000005/pretrained_model/{MANIFEST_FILE}"] = Blob(elsewhere.encode(), lfs=False)
    with pytest.raises(UserError, match="names another folder"):
        fetch_run(pinned, tmp_path / "second")
    assert not (tmp_path / "second/checkpoints").exists()


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("pretrained_model/model.safetensors", zero),
        ("pretrained_model/config.json", cut),
        (STATE, cut),
        (STATE, remove),
    ],
)
def test_a_damaged_checkpoint_does_not_supersede_a_sound_one(hub, tmp_path, name, damage):
    save(tmp_path, 5)
    pinned = push_run(HUB, "abc", tmp_path, KEPT, finished=False)
    save(tmp_path, 10)
    damage(tmp_path / "checkpoints/000010" / name)
    with pytest.raises(UserError, match=r"000010.*Delete that checkpoint"):
        push_run(HUB, "abc", tmp_path, KEPT, finished=False)
    assert pushed_run(HUB, "abc") == pinned


def test_neither_a_lost_checkpoint_nor_a_worker_that_lags_costs_what_was_pushed(hub, tmp_path):
    kept = save(tmp_path / "first", 7)
    push_run(HUB, "abc", tmp_path / "first", KEPT, finished=False)
    last = save(tmp_path / "second", 20)
    pinned = push_run(HUB, "abc", tmp_path / "second", KEPT, finished=True)
    with pytest.raises(UserError, match="to step 20"):
        push_run(HUB, "abc", tmp_path / "first", KEPT, finished=False)
    assert fetch_run(pinned, tmp_path / "third") == [kept, last]
