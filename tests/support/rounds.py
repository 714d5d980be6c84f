"""Evaluation-only studies on the emulated arm, of checkpoints that stock LeRobot trained."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.scores import Answer, in_a_word
from pairlab.evaluation.trials import Sitting
from pairlab.store.folder import working_on
from tests.support.fixtures import built_once
from tests.support.studies import TINY, tiny_settings, write_study

NAMES = ("walrus", "pelican", "ocelot")
STOCK_OPTIONS = {
    "dataset.repo_id": "local/wiggle",
    "dataset.video_backend": "pyav",
    "policy.type": "act",
    "policy.device": "cpu",
    "policy.push_to_hub": "false",
    "policy.pretrained_backbone_weights": "null",
    "policy.dim_model": 32,
    "policy.dim_feedforward": 64,
    "policy.n_encoder_layers": 1,
    "policy.use_vae": "false",
    "policy.chunk_size": 50,
    "policy.n_action_steps": 50,
    "trackio.enable": "false",
    "steps": len(NAMES),
    "save_freq": 1,
    "batch_size": 2,
    "num_workers": 0,
}


def train_with_stock_lerobot(folder):
    """Three small ACT checkpoints that keep the arm near home."""
    from lerobot.utils.feature_utils import hw_to_dataset_features

    from hardware.robots.so101.links import MOTORS
    from pairlab.dataset.writer import DraftWriter
    from pairlab.design.matrix import Condition
    from pairlab.design.placement import Placement
    from pairlab.store.datasets.store import DatasetStore
    from tests.hardware.emulator.client import HOME

    motors, store = dict.fromkeys(MOTORS, float), DatasetStore(folder / "dataset")
    features = hw_to_dataset_features(motors, "action")
    features |= hw_to_dataset_features(motors | {"top": (96, 128, 3)}, "observation")
    writer = DraftWriter(store, tiny_settings().matrix, fps=30, features=features, robot_type="so_follower")
    poses = (HOME + 3 * np.sin(np.arange(60) / 5)[:, None]).astype(np.float32)
    seen = {"observation.images.top": np.full((96, 128, 3), 190, np.uint8)}
    frames = [seen | {"observation.state": pose, "action": pose} for pose in poses]
    writer.add(frames, Placement(Condition("T1", "G1"), 0, None, None), task="Wiggle")
    writer.finish()
    store.commit_draft()
    options = STOCK_OPTIONS | {"dataset.root": store.root, "output_dir": folder / "run"}
    command = [
        sys.executable,
        "-m",
        "lerobot.scripts.lerobot_train",
        *(f"--{k}={v}" for k, v in options.items()),
    ]
    alone = os.environ | {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    run = subprocess.run(command, env=alone, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-3000:]


def named_checkpoints(folder):
    return dict(zip(NAMES, sorted(folder.glob("run/checkpoints/0*/pretrained_model")), strict=True))


@pytest.fixture(scope="session")
def stock_checkpoints(tmp_path_factory):
    return named_checkpoints(built_once(tmp_path_factory, "stock", train_with_stock_lerobot))


def restated(checkpoint, copy, change):
    """A copy with other statistics of the joints. `change(statistic, values)` gives None to drop one."""
    from safetensors.numpy import load_file, save_file

    for path in shutil.copytree(checkpoint, copy).glob("policy_*.safetensors"):
        figures = load_file(path)
        for key in list(figures):
            feature, _, statistic = key.rpartition(".")
            if feature in ("action", "observation.state") and statistic != "count":
                figures[key] = change(statistic, figures[key])
        save_file({key: np.array(one, np.float32) for key, one in figures.items() if one is not None}, path)
    return copy


def in_percent(checkpoint, copy, travel, middle=(0,) * 5):
    """What the same training would have given in LeRobot's earlier unit, on joints with these ranges."""
    size, middle = np.append(np.array(travel) / 200, 1), np.append(middle, 0)

    def change(statistic, values):
        ends = {"min": np.full(6, -100), "max": np.full(6, 100), "std": values / size}
        return ends.get(statistic, (values - middle) / size)

    return restated(checkpoint, copy, change)


def made_up_checkpoint(folder, state, action=None, **config):
    """One that cannot be loaded, with these statistics by name."""
    from safetensors.numpy import save_file

    folder.mkdir(parents=True, exist_ok=True)
    config = {"type": "act", "input_features": {"observation.state": {}}} | config
    (folder / "config.json").write_text(json.dumps(config))
    save_file({}, folder / "model.safetensors", {"name": folder.name})
    for side, feature, figures in ("pre", "observation.state", state), ("post", "action", action or state):
        (folder / f"policy_{side}processor.json").write_text('{"steps": []}')
        tensors = {f"{feature}.{name}": np.array(values, np.float32) for name, values in figures.items()}
        save_file(tensors, folder / f"policy_{side}processor_step_0.safetensors")
    return folder


def bounds_of(states):
    return {"min": np.min(states, axis=0), "max": np.max(states, axis=0), "mean": np.mean(states, axis=0)}


def round_text(checkpoints, plan, text=TINY, unit="degrees"):
    """`text` with these policies, by name, and this `[plan]`."""
    stated = f'unit = "{unit}"\n' if unit else ""
    policies = "".join(
        f'[policies.{name}]\ncheckpoint = "{path}"\n{stated}' for name, path in checkpoints.items()
    )
    return f"{text[: text.index('[policies.')]}{policies}[plan]\n{plan}\n"


def emulated_round(folder, emulator, checkpoints, plan, text=TINY):
    from tests.hardware.emulator.client import HOME
    from tests.support.console import emulated_study

    emulated_study(folder, emulator, round_text(checkpoints, plan, text))
    emulator.teach(folder)
    emulator.move_by_hand(HOME)
    return folder


def made_up_round(folder, plan='pairs = "all"'):
    """A simulated study, and its planned trials, of two checkpoints that cannot be loaded."""
    for name in "ab":
        made_up_checkpoint(folder / name, bounds_of([[-50] * 6, [50] * 6]))
    text = round_text({name: folder / name for name in "ab"}, f'{plan}\nscorer = "operator"')
    with working_on(write_study(folder, text)) as study:
        return study, plan_trials(study)


def stages_line(scores):
    """For `[plan]`, from each stage's score by its name."""
    return "stages = [" + ", ".join(f'{{ name = "{n}", score = {s} }}' for n, s in scores.items()) + "]"


def enter_trial(study, planned, reached=None):
    return Sitting(study).record_trial(planned, reached and (Answer(reached=reached), "console"), seconds=1)


def last_word(study, trial):
    return in_a_word(study.ledger.trials.get(trial))
