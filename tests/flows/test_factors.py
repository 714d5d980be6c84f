"""Studies with four factors and with none, from the console to the report, on the emulated arm."""

import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from pairlab.store.folder import Study
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.client import HOME
from tests.support.console import Page, sitting
from tests.support.studies import pairlab, scored_trials, write_study
from tests.support.waiting import wait_until
from tests.training.miniatures import save_backbone

pytestmark = pytest.mark.slow
POLICY = 'recipe = "act-small"\nbatch_size = 2\nbackbone = "../resnet"\nsteps ='
COMMON = f"[policies.walrus]\n{POLICY} 1\n[policies.pelican]\n{POLICY} 2\n[plan]\nseconds = 0.5\n"
FOUR = f"""
task = "Put the {{object}} in the cup"
targets.name = "spot"
targets.positions = {{ T1 = [0.22, 0.11], T2 = [0.18, 0.07], T3 = [0.2, 0.1], T4 = [0.2, 0] }}
goals = {{ name = "cup", levels = ["G1", "G2", "G3"] }}
factors.object.levels = ["red cube", "pen", "<b>ball</b>"]
factors.light = {{ levels = ["day", "lamp"], slow = true }}
designs.few = {{ strategy = "diagonal", demonstrations = 1 }}
{COMMON}pairs = 2
"""
NONE = f"""
task = "Wave"
designs.few = {{ strategy = "complete", demonstrations = 2 }}
{COMMON}trials = 2
"""


def shown(console):
    console.wait_for("go")
    console.fits_a_phone()
    return tuple(console.page.locator(".ends b").all_inner_texts())


def demonstrate(console, emulator):
    emulator.move_leader(HOME)
    console.reads("The leader is at the start pose")
    condition = shown(console)
    console.hit(" ", "go")
    console.wait_for("done")
    told = console.page.locator("#text").inner_text()
    emulator.move_leader(HOME + np.array([8, 0, 0, 0, 0, 0]))
    wait_until(lambda: emulator.pose()[0] > HOME[0] + 6)
    console.hit(" ", "done")
    console.hit(" ", "keep")
    return (*condition, told)


@pytest.mark.parametrize(("text", "episodes"), [(FOUR, 4), (NONE, 2)], ids=["four", "none"])
def test_from_the_console_to_the_report(text, episodes, tmp_path, prefect, browser):
    save_backbone(tmp_path)
    with EmulatedTable(tmp_path) as emulator:
        folder = write_study(tmp_path / "study", f'title = "Factors"{text}{emulator.rig_toml()}')
        emulator.teach(folder)
        emulator.move_by_hand(HOME)
        with sitting("run", folder, env=prefect.env) as command, Page(browser, folder) as console:
            console.click("start")
            demonstrated = [demonstrate(console, emulator) for _ in range(episodes)]
            console.page.set_default_timeout(600_000)  # for the training
            console.click("start")
            console.hit(" ", "home")
            tried, pages = [], ""
            for score in "p", "n", "l", "p":
                tried.append(shown(console))
                console.hit(" ", "go")
                console.wait_for("place")
                pages += console.page.content()
                console.hit(score, "place")
            output = command.communicate(timeout=300)[0]
            assert command.returncode == 0, output
    assert "walrus" not in pages and "pelican" not in pages

    keys = list(Study(folder).settings.matrix.factors)
    first = pd.read_parquet(folder / "dataset/data").groupby("episode_index").first()
    tasks = pd.read_parquet(folder / "dataset/meta/tasks.parquet").index[first["task_index"]]
    assert list(zip(*(first[f"placement.{key}"] for key in keys), tasks, strict=True)) == demonstrated
    columns = [key if key in ("target", "goal") else f"factor.{key}" for key in keys]
    assert scored_trials(folder, *columns) == tried
    summary = json.loads((folder / "report/summary.json").read_bytes())
    assert sorted(policy["policy"] for policy in summary["policies"]) == ["pelican", "walrus"]
    assert "<b>ball</b>" not in (folder / "report/index.html").read_text()
    if keys:
        assert all(told == f"Put the {thing} in the cup" for _, _, thing, _, told in demonstrated)
        lights = [light for *_, light, _ in demonstrated]
        assert sum(a != b for a, b in pairwise(lights)) <= 2
        splits = {condition[:4] for condition in demonstrated}
        assert scored_trials(folder, "split") == [("seen" if one in splits else "novel",) for one in tried]
    assert "Finished" in pairlab("status", folder)
