import socket
import threading
import time
from contextlib import closing, contextmanager, nullcontext

import numpy as np
import pytest

from hardware.robots.rigs import open_rig
from hardware.safety.faults import RigError
from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials
from pairlab.joints import JOINTS
from pairlab.policies.secret import make_secret
from pairlab.store.folder import Study
from pairlab.training.runs import current_checkpoints
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.safety import assert_held
from tests.support.rounds import emulated_round, in_percent
from tests.support.studies import edit_study

pytestmark = pytest.mark.slow
SECONDS_A_CHUNK = 0.3


@pytest.fixture
def table(tmp_path, stock_checkpoints):
    import torch

    torch.set_num_threads(1)
    with EmulatedTable(tmp_path) as emulator:
        checkpoints = dict(list(stock_checkpoints.items())[:2])
        study = Study(emulated_round(tmp_path, emulator, checkpoints, "trials = 1\nseconds = 3"))
        with closing(open_rig(study.settings.rig, tmp_path)) as rig:
            rig.go()
            rig.home()
            emulator.clear_log()
            yield study, rig, emulator


@pytest.fixture
def slow_walrus(monkeypatch, stock_checkpoints):
    """It takes 300 ms a chunk, and turns the wrist by the number in `turn` when it is asked."""
    from pairlab.policies.policy import load_policy

    turn = [0.0]

    def load(folder, *arguments):
        loaded = load_policy(folder, *arguments)
        predict = loaded.policy.predict_action_chunk

        def slowly(*arguments, **options):
            end, asked_at = time.monotonic() + SECONDS_A_CHUNK, turn[0]
            chunk = predict(*arguments, **options).clone()
            chunk[..., 4] = asked_at
            time.sleep(max(0, end - time.monotonic()))
            return chunk

        if folder == stock_checkpoints["walrus"]:
            loaded.policy.predict_action_chunk = slowly
            time.sleep(SECONDS_A_CHUNK)
        return loaded

    monkeypatch.setattr("hardware.control.policies.load_policy", load)
    return load, turn


@contextmanager
def served(study, load, ids=None):
    from pairlab.policies.server import policy_server

    make_secret()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    walrus = current_checkpoints(study)[0]
    server = policy_server(load(walrus.folder), ids or [walrus.manifest.id], port=port, image=(96, 128))
    thread = threading.Thread(target=server.serve, daemon=True)
    thread.start()
    edit_study(study.folder, "[plan]", f"[inference]\nservers = [{port}]\n[plan]")
    try:
        yield server
    finally:
        server.stop()
        thread.join()


@contextmanager
def rehearsed(study, rig):
    from hardware.control.policies import Policies

    with closing(Policies(Study(study.folder), rig, current_checkpoints(study))) as policies:
        for rehearsal in policies.rehearse():
            rehearsal.result()
        yield policies


def walrus_rollout(study, rig):
    from hardware.control.rollout import Rollout

    return Rollout(study, rig, next(one for one in plan_trials(study) if one.checkpoint.policy == "walrus"))


@pytest.mark.parametrize("where", ["local", "remote"])
def test_a_trials_own_instruction_reaches_its_policy(table, monkeypatch, where):
    from lerobot.policies.act.modeling_act import ACTPolicy

    from pairlab.policies.policy import load_policy

    (study, rig, _), heard, predict = table, [], ACTPolicy.predict_action_chunk
    monkeypatch.setattr(
        ACTPolicy,
        "predict_action_chunk",
        lambda policy, batch: heard.append(batch["task"]) or predict(policy, batch),
    )
    edit_study(study.folder, "Put the cube in the cup", "From {target} to {goal}")
    with (
        served(study, load_policy) if where == "remote" else nullcontext(),
        rehearsed(study, rig) as policies,
    ):
        planned = walrus_rollout(study, rig).planned
        policies.driver(planned)
    assert np.ravel(heard[-1]).tolist() == ["From {} to {}".format(*planned.placement.condition)]


@pytest.mark.parametrize("where", ["local", "remote"])
def test_a_slow_policy_never_stalls_and_nothing_reaches_the_next_trial(table, slow_walrus, where):
    (study, rig, _), (load, turn) = table, slow_walrus
    with served(study, load) if where == "remote" else nullcontext(), rehearsed(study, rig) as policies:
        turn[0], first = 3.0, walrus_rollout(study, rig)
        # It ends just after the second chunk was asked for, with that on its way and actions in the queue.
        wrist = [
            frame["action"][4]
            for frame in first.frames(policies.driver, ended=lambda: first.timing.ticks > 35)
        ]
        rig.home()
        turn[0], second = -3.0, walrus_rollout(study, rig)
        frames = list(second.frames(policies.driver))
    home = frames[0]["observation.state"][4]
    assert wrist[-1] > home + 3
    assert max(frame["action"][4] for frame in frames) < home + 0.5
    assert (second.halt, len(frames), second.measured()["stalled_ticks"]) == (None, 90, 0)
    assert np.median(np.diff([frame["timing.seconds"][0] for frame in frames])) == pytest.approx(
        1 / 30, rel=0.1
    )


@pytest.mark.parametrize("where", ["local", "remote"])
def test_a_checkpoint_in_percent_moves_the_follower_as_its_twin_in_degrees(table, where):
    from hardware.robots.so101.calibration import read_calibration
    from pairlab.policies.policy import load_policy

    study, rig, _ = table
    walrus = current_checkpoints(study)[0].folder
    calibration = read_calibration("follower", study.settings.rig, study.folder, "")
    twin = in_percent(walrus, study.folder / "twin", list(map(calibration.travel, JOINTS[:5])))
    edit_study(study.folder, f'{walrus}"\nunit = "degrees"', f'{twin}"')
    study = Study(study.folder)
    with rig.motion():
        seen = rig.observe()
    with (
        served(study, load_policy) if where == "remote" else nullcontext(),
        rehearsed(study, rig) as policies,
    ):
        asked = policies.with_policy(current_checkpoints(study)[0], lambda one: one.chunk(seen, "Wiggle"))
        np.testing.assert_allclose(asked.result(), load_policy(walrus).chunk(seen, "Wiggle"), atol=1e-3)


def test_a_server_that_goes_away_holds_the_arm_and_is_missed_whichever_policy_is_next(table, slow_walrus):
    (study, rig, emulator), (load, _) = table, slow_walrus
    with served(study, load) as server, rehearsed(study, rig) as policies:
        edit_study(study.folder, "seconds = 3", "seconds = 30")
        rollout = walrus_rollout(Study(study.folder), rig)
        for _ in rollout.frames(policies.driver):
            server.stop()
        assert isinstance(rollout.halt, RigError)
        assert_held(emulator)
        with pytest.raises(UserError, match="does not answer"):
            policies.fetch(current_checkpoints(study)[1]).result()


def test_a_server_with_another_checkpoint_is_refused(table, slow_walrus):
    (study, rig, _), (load, _) = table, slow_walrus
    with (
        served(study, load, ["other"]),
        pytest.raises(UserError, match="not one of this round"),
        rehearsed(study, rig),
    ):
        pass


def test_where_policies_are_swapped_no_wait_tells_them_apart(table, slow_walrus, monkeypatch):
    monkeypatch.setattr("hardware.control.policies.MEMORY_FOR_WEIGHTS", 0)
    study, rig, _ = table
    walrus, pelican = current_checkpoints(study)
    waits = []
    with rehearsed(study, rig) as policies:
        for checkpoint in walrus, pelican, pelican, walrus:
            times = [time.monotonic()]
            policies.fetch(checkpoint).result()
            times.append(time.monotonic())
            policies.controller(checkpoint, seed=0, task="Go")
            waits.append(np.diff([*times, time.monotonic()]))
            assert len(policies._loaded) == 1
    print(np.round(waits, 3))
    assert (np.min(waits, axis=0) > SECONDS_A_CHUNK).all()
    assert (np.ptp(waits, axis=0) < SECONDS_A_CHUNK / 2).all()
