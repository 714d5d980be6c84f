"""Each fast path against LeRobot's own loader, processors and forward pass, on one batch in fp32."""

import pytest

from tests.training.samples import OWN_EPISODES, changed, prepared, run_spec

pytestmark = pytest.mark.slow

LOSS_TOLERANCE = 1e-5  # relative
GRADIENT_TOLERANCE = 1e-3  # the norm of each tensor's error, relative to the norm of its gradient
ROWS = [0, 9, 10, 15, 30]  # three prompts' lengths, and chunks that run past their episode's end
FP32 = {"accelerator.mixed_precision": "no", "policy.device": "cpu", "policy.dtype": "float32"}
ACT = {"policy.dropout": 0.0}

CASES = {
    "act": ("act", {"options": ACT}),
    "act, pre-norm, no VAE": ("act", {"options": ACT | {"policy.pre_norm": True, "policy.use_vae": False}}),
    "act, own image statistics": ("act", {"options": ACT | {"dataset.use_imagenet_stats": False}}),
    "act, two stages frozen": ("act", {"options": ACT, "frozen_stages": 2}),
    "act, frozen": ("act", {"options": ACT, "frozen_stages": 4}),
    "act, positions": ("act", {"options": ACT, "recipe": "act-positions", "backbone": None}),
    "smolvla": ("smolvla", {}),
    "smolvla, one camera": (
        "smolvla",
        {"cameras": {"front": "camera2"}, "options": {"policy.empty_cameras": 1}},
    ),
    "smolvla, small": ("smolvla-small", {}),
    "pi05, small": ("pi05-small", {}),
    "pi05": ("pi05", {}),
    "pi05, frozen vision": ("pi05", {"options": {"policy.freeze_vision_encoder": True}}),
    "pi05, expert": ("pi05-expert", {}),
}


def stock_loss(session, root):
    from lerobot.datasets import LeRobotDataset
    from lerobot.datasets.factory import resolve_delta_timestamps
    from lerobot.scripts.lerobot_train import _preprocess_dataset_batch
    from torch.utils.data import default_collate

    deltas = resolve_delta_timestamps(session.cfg.policy, session.dataset.meta, session.cfg.rename_map)
    stock = LeRobotDataset("test/tiny", root, OWN_EPISODES, delta_timestamps=deltas, video_backend="pyav")
    batch = default_collate([stock[row] for row in ROWS])
    batch = _preprocess_dataset_batch(
        batch, stock.meta.camera_keys, session.cfg.rename_map, session.preprocessor
    )
    return session.model(batch)[0]


def loss_and_gradients(model, compute):
    import torch

    torch.manual_seed(0)
    model.train().zero_grad()
    (loss := compute()).backward()
    weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    return loss.item(), {name: torch.zeros(()) if w.grad is None else w.grad for name, w in weights.items()}


def assert_same(ours, stock):
    assert ours[0] == pytest.approx(stock[0], rel=LOSS_TOLERANCE)
    rounding = 1e-6 * max(gradient.norm() for gradient in stock[1].values())
    assert rounding > 0
    for name, gradient in stock[1].items():
        assert (ours[1][name] - gradient).norm() <= GRADIENT_TOLERANCE * gradient.norm() + rounding, name


def fp32_session(case, tables, dataset, folder, **changes):
    name, keys = CASES[case]
    return prepared(
        run_spec(changed(changed(tables[name], **keys), options=FP32), dataset, folder, **changes)
    )


@pytest.mark.parametrize("case", CASES)
def test_loss_and_gradients_are_stock(case, tables, dataset, tmp_path):
    session = fp32_session(case, tables, dataset, tmp_path)
    fast = session.step.fast
    ours = loss_and_gradients(session.model, lambda: fast.loss(fast.inputs(session.loader.gather(ROWS))))
    assert_same(ours, loss_and_gradients(session.model, lambda: stock_loss(session, dataset)))


def test_recomputing_activations_changes_nothing(tables, dataset, tmp_path):
    session = fp32_session("pi05", tables, dataset, tmp_path)
    fast = session.step.fast
    fast.room = 0
    ours = loss_and_gradients(session.model, lambda: fast.loss(fast.inputs(session.loader.gather(ROWS))))
    assert_same(ours, loss_and_gradients(session.model, lambda: stock_loss(session, dataset)))


@pytest.mark.parametrize("case", ["act, two stages frozen", "smolvla"])
def test_rows_that_fill_a_batch_up_add_nothing(case, tables, dataset, tmp_path):
    session = fp32_session(case, tables, dataset, tmp_path, cache_gb=0)
    fast = session.step.fast
    filled = fast.inputs(session.loader.gather(ROWS))
    filled["counts"][3:] = False
    short = {key: value[:3] for key, value in filled.items()}
    assert_same(*(loss_and_gradients(session.model, lambda x=x: fast.loss(x)) for x in (filled, short)))
