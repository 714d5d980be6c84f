import json

import pytest

from pairlab.errors import UserError
from pairlab.policies.manifest import existing_checkpoint


@pytest.fixture
def stock_run(tmp_path):
    files = {
        "pretrained_model/config.json": {"type": "act"},
        "pretrained_model/policy_preprocessor.json": {"steps": []},
        "pretrained_model/train_config.json": {
            "steps": 100_000,
            "batch_size": 8,
            "dataset": {"episodes": None},
        },
        "pretrained_model/model.safetensors": "weights",
        "training_state/training_step.json": {"step": 20_000},
    }
    for name, content in files.items():
        path = tmp_path / "out/checkpoints/last" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))
    return tmp_path


def test_a_stock_run_tells_the_step_it_reached_and_leaves_the_rest_unknown(stock_run):
    folder, manifest = existing_checkpoint("out", stock_run)
    assert folder == stock_run / "out/checkpoints/last/pretrained_model"
    assert (manifest.step, manifest.batch_size, manifest.seconds, manifest.episodes) == (
        20_000,
        8,
        None,
        None,
    )


def test_new_weights_in_the_same_place_are_a_new_checkpoint(stock_run):
    folder, before = existing_checkpoint("out", stock_run)
    (folder / "model.safetensors").write_text("other weights")
    assert existing_checkpoint("out", stock_run)[1].id != before.id


@pytest.mark.parametrize(
    ("lost", "message"), [("model.safetensors", "holds no model"), ("config.json", "no whole")]
)
def test_a_folder_that_is_no_checkpoint_is_refused(stock_run, lost, message):
    next(stock_run.rglob(lost)).unlink()
    with pytest.raises(UserError, match=message):
        existing_checkpoint("out", stock_run)
