import numpy as np
import pytest

from pairlab.errors import UserError
from tests.training.samples import observation

pytestmark = pytest.mark.slow

TASK = "Put the cube in the cup"


@pytest.fixture
def frames():
    random = np.random.default_rng(0)
    return [observation(random) for _ in range(10)]


def play(policy, frames, seed, task=TASK):
    policy.reset(seed)
    actions = []
    while len(actions) < len(frames):
        actions.extend(policy.chunk(frames[len(actions)], task))
    return np.array(actions[: len(frames)])


def stock_actions(folder, policy_type, frames):
    import torch
    from lerobot.policies import get_policy_class, make_pre_post_processors
    from lerobot.policies.utils import prepare_observation_for_inference
    from safetensors.torch import load_model

    from pairlab.sources import offline

    with offline():
        policy = get_policy_class(policy_type).from_pretrained(str(folder))
        before, after = make_pre_post_processors(policy.config, str(folder))
    if policy_type == "smolvla" and policy.config.dtype == torch.float32:  # LeRobot has rounded it to bf16
        load_model(policy.float(), folder / "model.safetensors")
    torch.manual_seed(3)
    batches = (prepare_observation_for_inference(dict(f), torch.device("cpu"), TASK) for f in frames)
    return np.array([after(policy.select_action(before(batch)))[0].float().numpy() for batch in batches])


@pytest.mark.parametrize("name", ["act", "smolvla", "pi05", "pi05-expert", "smolvla-small", "pi05-small"])
def test_the_loss_falls_and_stock_lerobot_gives_the_same_actions(name, trained, frames):
    from pairlab.policies.policy import load_policy

    folder, manifest = trained(name)
    losses = [loss for _, loss in manifest.losses]
    assert np.mean(losses[-10:]) < 0.9 * np.mean(losses[:5])
    one_chunk = frames[:8]
    ours = play(load_policy(folder), one_chunk, seed=3)
    np.testing.assert_allclose(ours, stock_actions(folder, manifest.policy_type, one_chunk), atol=1e-3)


def test_nothing_of_one_trial_reaches_the_next(trained, frames, capsys):
    import torch

    from pairlab.policies.policy import load_policy

    folder, _ = trained("smolvla")
    capsys.readouterr()
    policy = load_policy(folder)
    assert capsys.readouterr().out == ""
    first = play(policy, frames, seed=1)
    torch.manual_seed(99)
    assert not np.allclose(first, play(policy, frames, seed=2))
    np.testing.assert_array_equal(first, play(policy, frames, seed=1))
    policy.reset(1)
    np.testing.assert_array_equal(first[:8], policy.chunk(frames[0], TASK))


@pytest.mark.parametrize("name", ["act", "smolvla", "pi05"])
def test_a_batch_gives_each_trial_the_chunk_that_it_would_get_alone(name, trained, frames):
    from pairlab.policies.policy import load_policy

    policy = load_policy(trained(name)[0])
    tasks = [TASK, "Put the cup", f"{TASK} now now"]
    alone = [play(policy, [frames[seed]] * 4, seed, task) for seed, task in enumerate(tasks)]
    np.testing.assert_allclose(policy.chunks(frames[:3], tasks, range(3))[:, :4], alone, atol=1e-2)
    ignores_its_task = np.array_equal(play(policy, [frames[1]] * 4, 1), alone[1])
    assert ignores_its_task == (name == "act")


def test_a_rig_s_cameras_are_mapped_by_dataset_name_or_slot(trained, frames):
    from pairlab.policies.policy import load_policy

    folder, _ = trained("smolvla")
    renamed = [{key.replace("front", "top").replace("wrist", "hand"): x for key, x in frames[0].items()}]
    mapped = load_policy(folder, {"top": "front", "hand": "camera2"})
    np.testing.assert_array_equal(play(mapped, renamed, 0), play(plain := load_policy(folder), frames[:1], 0))
    with pytest.raises(UserError, match=r"needs observation\.images\.front"):
        play(plain, renamed, 0)


def test_images_of_another_size_are_refused(trained):
    from pairlab.policies.policy import load_policy

    with pytest.raises(UserError, match=r"\(64, 96, 3\), and the rig gives \(96, 128, 3\)"):
        load_policy(trained("act")[0]).chunk(observation(np.random.default_rng(0), (96, 128)), TASK)
