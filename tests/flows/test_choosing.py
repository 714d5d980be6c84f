"""Picking the best of a stock LeRobot run, on the emulated arm."""

import json

import pytest

from pairlab.analysis.choice import describe_choice
from pairlab.analysis.sheet import load_sheet
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.queue import due_trials
from pairlab.store.folder import Study
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.safety import assert_safe
from tests.support.console import Operator, sitting
from tests.support.rounds import emulated_round

pytestmark = pytest.mark.slow
TRIALS = 7


def test_a_blind_round_ends_with_the_folder_to_use(tmp_path, stock_checkpoints, prefect):
    _, best, _ = stock_checkpoints.values()
    plan = f'aim = "best"\ntrials = {TRIALS}\nseconds = 0.3'
    with EmulatedTable(tmp_path) as emulator:
        folder = emulated_round(tmp_path / "study", emulator, {"walrus": best.parents[2]}, plan)
        planned_trials = plan_trials(study := Study(folder))
        with sitting("run", folder, env=prefect.env) as command, Operator(folder) as operator:
            assert operator.press("start") and operator.press("home")
            operator.wait_for("go")
            emulator.clear_log()
            for _ in range(TRIALS):
                assert operator.press("go")
                operator.wait_for("place")
                is_best = due_trials(study, planned_trials)[0].checkpoint.folder == best
                seen = command.opening + "".join(operator.seen)
                assert operator.press("place" if is_best else "none")
            output = command.communicate(timeout=180)[0]
            assert command.returncode == 0, output[-2000:]
        assert_safe(emulator)

    assert f"{TRIALS - 1} of {TRIALS}" in seen
    assert [word for word in ("walrus", "pretrained_model", "step 2") if word in seen] == []
    assert "Use walrus (step 2)" in output and str(best.resolve()) in output
    assert str(best.parents[3]) not in (folder / "report/index.html").read_text()
    choice = json.loads((folder / "report/summary.json").read_bytes())["choice"]
    assert choice["folder"] == "…/run/checkpoints/000002/pretrained_model"
    from_sheet = describe_choice(*load_sheet(folder / "report/trials.csv"))
    assert (from_sheet["name"], from_sheet["chance"]) == (choice["name"], choice["chance"])
