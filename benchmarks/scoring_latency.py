"""The figure in docs/evaluation.md: `python -m benchmarks.scoring_latency [sequential]`.

From a score's key until the next placement is on the screen, in Chromium, with the flow and its server
running. The time for which the emulated motors were sent goals is the arm's own travel, and is left out.
"""

import shutil
import signal
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.queue import open_trials
from pairlab.evaluation.scores import Answer
from pairlab.evaluation.trials import Sitting
from pairlab.store.folder import Study
from tests.hardware.emulator import EmulatedTable
from tests.support.console import Page, sitting
from tests.support.rounds import emulated_round, named_checkpoints, train_with_stock_lerobot

FIRST_TRIALS, MEASURED = (5, 500), 20
PLANS = {"fixed": "repeats = 50", "sequential": "sequential = true\ntrials = 200\nmargin = 0.001"}


def skip_to(study: Study, trial: int) -> None:
    """Scores for the plan's next trials, but for the one on the screen. All policies get the same."""
    earlier = Sitting(study)
    for planned in open_trials(study, plan_trials(study))[1:][: trial - study.ledger.trials.next_number()]:
        earlier.record_trial(planned, (Answer(reached="0.5"), "console"), seconds=1)


def timed_trial(console: Page, emulator: EmulatedTable) -> float:
    console.hit(" ", "go")
    console.wait_for("0.5")
    emulator.clear_log()
    seconds = console.seconds_from("5", until="go")
    writes = emulator.log()
    return seconds - (writes[-1].time - writes[0].time)


def main(plan: str = "fixed") -> None:
    with tempfile.TemporaryDirectory() as scratch, EmulatedTable(scratch) as emulator:
        train_with_stock_lerobot(Path(scratch))
        checkpoints, folder = named_checkpoints(Path(scratch)), Path(scratch, "study")
        study = Study(
            emulated_round(folder, emulator, checkpoints, f'pairs = "all"\nseconds = 0.3\n{PLANS[plan]}')
        )
        with sync_playwright() as playwright, sitting("evaluate", folder) as command:
            with Page(
                playwright.chromium.launch(executable_path=shutil.which("chromium")), folder
            ) as console:
                console.click("start")
                console.click("home")
                for first in FIRST_TRIALS:
                    console.wait_for("go")
                    skip_to(study, first)
                    waits = [timed_trial(console, emulator) for _ in range(MEASURED)]
                    median, high = np.percentile(waits, [50, 95])
                    print(f"{plan}, from trial {first}: median {median:.2f} s, 95% within {high:.2f} s")
            command.send_signal(signal.SIGINT)
            command.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
