"""A round goes on through kills, a server outage and faults of the rig. No score may be lost or doubled."""

import signal
import socket
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from deployments.server import own_server
from pairlab.study.presets import preset_text
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.safety import assert_safe
from tests.support.console import Operator, kill_table, sitting
from tests.support.prefect_api import PrefectApi
from tests.support.rounds import emulated_round
from tests.support.studies import pairlab, scored_trials, start

pytestmark = pytest.mark.slow


def begin(operator, emulator):
    operator.press("start")
    operator.press("home")
    operator.wait_for("go")
    emulator.clear_log()


def run_and_score(operator, reached):
    operator.press("go")
    operator.press(reached)


def test_kills_an_outage_and_a_fault(tmp_path, stock_checkpoints, server_home, request):
    outage = 120 if request.config.getoption("--full-drills") else 2
    two = dict(list(stock_checkpoints.items())[:2])
    with ExitStack() as stack, ExitStack() as running:
        server = running.enter_context(own_server(server_home(tmp_path / "prefect")))
        emulator = stack.enter_context(EmulatedTable(tmp_path))
        folder = emulated_round(tmp_path / "study", emulator, two, 'pairs = "all"\nseconds = 1')
        server.wait_until_ready()
        prefect, operator = PrefectApi(server), stack.enter_context(Operator(folder))

        # The flow is killed while it is paused, and the table goes on without it.
        with sitting("evaluate", folder, env=prefect.env):
            begin(operator, emulator)
            operator.press("go")
            dead_run = prefect.paused_run(folder, trial=1)
        operator.press("approach")
        run_and_score(operator, "grasp")
        operator.press("go")
        command = stack.enter_context(sitting("evaluate", folder, env=prefect.env))
        prefect.paused_run(folder, trial=3)
        assert prefect.resume(dead_run, trial="1", reached="none") != "ACCEPT"

        # The table is killed while a trial waits, and its successor asks for the same one.
        stale = operator.wait_for("lift")["screen"]
        kill_table(folder)
        operator.press("start")
        assert operator.wait_for("lift")["title"] == "Score trial 3"
        assert not operator.press("none", stale)
        operator.press("lift")
        operator.press("home")

        # The server goes away while the flow is paused.
        operator.press("go")
        prefect.paused_run(folder, trial=4)
        running.close()
        operator.press("transport")
        operator.press("go")
        time.sleep(outage)
        running.enter_context(
            own_server(tmp_path / "prefect", port=urlsplit(server.url).port)
        ).wait_until_ready()
        assert prefect.resume(prefect.paused_run(folder, trial=5), trial="5", reached="place") == "ACCEPT"
        operator.press("home")

        # A fault of the rig voids a trial, and Ctrl-C holds the arm and ends the work.
        operator.wait_for("go")
        operator.press("go")
        emulator.pull_cable()
        assert (
            "cut its power" in operator.wait_until(lambda polled: "is void" in str(polled["note"]))["alarm"]
        )
        emulator.plug_in()
        operator.press("home")
        operator.wait_for("go")
        command.send_signal(signal.SIGINT)
        assert command.wait(120) == 130
        assert "pairlab park" in command.stdout.read()
        assert operator.wait_for("park")["ended"]
        assert all(emulator.torque())
        assert_safe(emulator)

        assert "--unblind" in pairlab("report", folder, env=prefect.env, status=2)
        assert "unblinded early, after 5 scored trials" in pairlab(
            "report", folder, "--unblind", env=prefect.env
        )
    assert scored_trials(folder, "stage", "void", "scored_in") == [
        *((stage, "False", "console") for stage in ("approach", "grasp", "lift", "transport")),
        ("place", "False", "prefect"),
        ("", "True", "rig"),
    ]


def test_the_reference_plan_with_one_policy_served(tmp_path, stock_checkpoints, prefect, request):
    if not request.config.getoption("--full-drills"):
        pytest.skip("only with --full-drills")
    from lerobot.datasets import LeRobotDataset

    text = preset_text("cube-cup")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    plan = (
        text.partition("[plan]")[2].replace("seconds = 30", "seconds = 0.5")
        + f"[inference]\nservers = [{port}]"
    )
    with (
        start("serve-policy", stock_checkpoints["ocelot"], "--port", port) as server,
        EmulatedTable(tmp_path) as emulator,
    ):
        folder = emulated_round(tmp_path / "study", emulator, stock_checkpoints, plan, text)
        assert any("Serving" in line for line in server.stdout)
        with sitting("run", folder, env=prefect.env) as command, Operator(folder) as operator:
            begin(operator, emulator)
            entered = [("0", "0.5", "1")[trial % 7 % 3] for trial in range(90)]
            for reached in entered:
                run_and_score(operator, reached)
            output = command.communicate(timeout=300)[0]
            assert command.returncode == 0, output
        assert_safe(emulator)
    assert [float(score) for (score,) in scored_trials(folder, "score")] == list(map(float, entered))
    assert len(set(scored_trials(folder, "policy", "placement"))) == 90
    assert len(set(scored_trials(folder, "target", "goal"))) == 10
    rollouts = LeRobotDataset("local/rollouts", root=folder / "rollouts/dataset", video_backend="pyav")
    assert (rollouts.num_episodes, rollouts[len(rollouts) - 1]["trial"]) == (90, 90)
