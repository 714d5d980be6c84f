import filecmp
import shutil

import numpy as np
import pytest

from pairlab.errors import UserError
from pairlab.policies.manifest import saved_manifests
from tests.training.samples import (
    LENGTHS,
    OWN_EPISODES,
    SIZE,
    Stop,
    changed,
    observation,
    prepared,
    run_spec,
    train_here,
)

pytestmark = pytest.mark.slow


def interrupted(spec):
    from pairlab.training.session import Session

    class Interrupted(Session):
        def should_save(self, stock, step, *arguments):
            if step == 11:
                raise Stop
            return step in (3, 9)  # the second lies in the second epoch

    return train_here(spec, Interrupted)


@pytest.fixture
def no_native_bf16(monkeypatch):
    monkeypatch.setattr("torch.cpu.get_capabilities", dict)


@pytest.mark.usefixtures("no_native_bf16")
@pytest.mark.parametrize("name", ["act", "smolvla", "pi05-small"])
def test_a_resumed_run_in_a_moved_folder_ends_with_the_same_weights(name, tables, dataset, tmp_path):
    table = changed(tables[name], steps=12, frozen_stages=4 if name == "act" else None)
    train_here(whole := run_spec(table, dataset, tmp_path / "whole"))
    interrupted(run_spec(table, shutil.copytree(dataset, tmp_path / "a" / "data"), tmp_path / "a"))
    moved = (tmp_path / "a").rename(tmp_path / "déplacé")
    assert [manifest.step for manifest in saved_manifests(moved / "run")] == [9]
    train_here(run_spec(table, moved / "data", moved))
    [resumed], [expected] = saved_manifests(moved / "run"), saved_manifests(whole.output)
    assert (resumed.losses, resumed.samples_seen) == (expected.losses, 47)
    weights = [output / resumed.checkpoint / "model.safetensors" for output in (moved / "run", whole.output)]
    assert filecmp.cmp(*weights, shallow=False)


def test_fp32_weights_are_not_rounded_on_this_machine_or_the_next(tables, dataset, tmp_path, monkeypatch):
    from safetensors.torch import load_file

    from pairlab.policies.policy import load_policy

    monkeypatch.setattr("torch.cpu.get_capabilities", dict)
    interrupted(spec := run_spec(changed(tables["smolvla"], steps=12), dataset, tmp_path))
    folder = spec.output / saved_manifests(spec.output)[0].checkpoint
    stored, models = load_file(folder / "model.safetensors"), [load_policy(folder).policy]
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"avx512_bf16": True})
    models += [load_policy(folder).policy, prepared(spec).model]
    assert any(not x.equal(x.bfloat16().float()) for key, x in stored.items() if "lm_expert" in key)
    for weights in (model.state_dict() for model in models):
        assert [key for key, tensor in stored.items() if not tensor.equal(weights[key].cpu())] == []


def test_a_half_trained_run_keeps_its_camera_map(tables, dataset, tmp_path):
    table = changed(tables["smolvla"], steps=12)
    begun = interrupted(run_spec(table, dataset, tmp_path, on_arm=["front"]))
    assert list(begun.slots) == ["observation.images.wrist", "observation.images.front"]
    resumed = train_here(run_spec(table, dataset, tmp_path, on_arm=["wrist"]))
    assert list(resumed.slots.items()) == list(begun.slots.items())
    assert resumed.cfg.rename_map == begun.slots


def test_augmentation_reads_cached_frames_and_bypasses_cached_features(tables, dataset, tmp_path):
    options = {"dataset.image_transforms.enable": True, "num_workers": 0}
    session = train_here(run_spec(changed(tables["smolvla"], steps=2, options=options), dataset, tmp_path))
    assert session.step is not None and session.history.step == 2
    frame_bytes = {LENGTHS[episode] * SIZE[0] * SIZE[1] * 3 for episode in OWN_EPISODES}
    assert {path.stat().st_size for path in (tmp_path / "cache").glob("*.rows")} == frame_bytes


def test_options_without_a_fast_path_train_as_stock_does_with_the_same_losses(tables, dataset, tmp_path):
    def losses(name, **options):
        options |= {"policy.dropout": 0.0, "accelerator.mixed_precision": "no", "num_workers": 0}
        session = train_here(
            run_spec(changed(tables["act"], steps=3, options=options), dataset, tmp_path / name)
        )
        assert (session.step is None) == (name == "stock")
        return [loss for _, loss in session.history.losses]

    assert losses("stock", **{"ema.type": "constant"}) == pytest.approx(losses("fast"), rel=1e-3)
    assert saved_manifests(tmp_path / "stock" / "run")[0].checkpoint.endswith("_ema")


def test_another_policy_type_trains_and_acts(dataset, tmp_path):
    from pairlab.policies.policy import load_policy

    small = {"gpt_n_layer": 1, "gpt_hidden_dim": 16, "gpt_n_head": 2, "n_vqvae_training_steps": 1}
    small |= {"n_obs_steps": 2, "crop_shape": [56, 56], "pretrained_backbone_weights": "null"}
    table = {"recipe": "vqbet", "steps": 3, "batch_size": 2, "cameras": {"front": "front"}}
    spec = run_spec(table | {"options": {"policy": small, "num_workers": 0}}, dataset, tmp_path)
    train_here(spec)
    policy = load_policy(spec.output / saved_manifests(spec.output)[0].checkpoint)
    assert policy.chunk(observation(np.random.default_rng(0)), "").shape == (1, 6)


def test_a_loss_that_is_not_finite_stops_the_run_before_a_save(dataset, tmp_path):
    options = {"optimizer.lr": 1e30, "scheduler.num_warmup_steps": 0}
    spec = run_spec({"recipe": "act-positions", "steps": 3, "options": options}, dataset, tmp_path)
    with pytest.raises(UserError, match=r"finite at step 2\. Lower the learning rate"):
        train_here(spec)
    assert saved_manifests(spec.output) == []


def test_too_little_disk_or_memory_is_found_before_the_first_step(dataset, tmp_path, monkeypatch):
    spec = run_spec({"recipe": "act-positions"}, dataset, tmp_path)
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr("shutil.disk_usage", lambda path: usage._replace(free=10**6))
    with pytest.raises(UserError, match="GB of disk"):
        prepared(spec)
    monkeypatch.setattr("pairlab.policies.device.free_bytes", lambda device: 10**6)
    with pytest.raises(UserError, match=r"GB of \w+ memory"):
        prepared(spec)
