"""Both VLAs in one blind round on the emulated arm: one in the table's own process, and the other served."""

import socket

import pytest

from pairlab.policies.manifest import saved_manifests
from tests.drills.test_evaluation import begin, run_and_score
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.safety import assert_safe
from tests.support.console import Operator, sitting
from tests.support.rounds import emulated_round
from tests.support.studies import scored_trials, start
from tests.training.samples import changed, run_spec, train_here

pytestmark = pytest.mark.slow
VLAS = ("smolvla-small", "pi05-small")
LONG_CHUNKS = {"policy.chunk_size": 50, "policy.n_action_steps": 50}


@pytest.fixture(scope="module")
def vlas(request, tmp_path_factory):
    """Trained on the episode that keeps the emulated arm near home."""
    if not request.config.getoption("--full-drills"):
        pytest.skip("only with --full-drills")
    dataset = request.getfixturevalue("stock_checkpoints")["walrus"].parents[3] / "dataset"
    checkpoints = {}
    for name in VLAS:
        table = changed(request.getfixturevalue("tables")[name], steps=3, options=LONG_CHUNKS)
        train_here(spec := run_spec(table, dataset, tmp_path_factory.mktemp("run"), episodes=[0]))
        checkpoints[name] = spec.output / saved_manifests(spec.output)[-1].checkpoint
    return checkpoints


@pytest.mark.parametrize("served", VLAS)
def test_a_blind_round_of_vlas(served, vlas, tmp_path, prefect):
    from lerobot.datasets import LeRobotDataset

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    plan = f'pairs = [["T1", "G1"]]\nrepeats = 1\nseconds = 2\n[inference]\nservers = [{port}]'
    with (
        start("serve-policy", vlas[served], "--port", port, "--picture", "96x128") as server,
        EmulatedTable(tmp_path) as emulator,
    ):
        folder = emulated_round(tmp_path / "study", emulator, vlas, plan)
        assert any("Serving" in line for line in server.stdout)
        with sitting("run", folder, env=prefect.env) as command, Operator(folder) as operator:
            begin(operator, emulator)
            for _ in VLAS:
                shown = command.opening + "".join(operator.seen.copy())
                run_and_score(operator, "approach")
            output = command.communicate(timeout=300)[0]
            assert command.returncode == 0, output
        assert_safe(emulator)
    assert [word for word in ("smolvla", "pi05") if word in shown.lower()] == []
    assert sorted(scored_trials(folder, "policy", "void")) == [(name, "False") for name in sorted(VLAS)]
    rollouts = LeRobotDataset("local/rollouts", root=folder / "rollouts/dataset", video_backend="pyav")
    frames = rollouts.hf_dataset.to_pandas()
    for _, trial in frames.groupby("episode_index"):
        assert len({tuple(action) for action in trial["action"]}) > 10
    assert rollouts.num_episodes == len(VLAS)
