"""Adoption into studies with other than two factors."""

import pandas as pd
import pytest

from deployments.commands.adopt import Labelling, adopt_dataset
from pairlab.dataset.demonstrations import counted_episodes
from pairlab.errors import UserError
from pairlab.store.folder import Study
from tests.dataset.adoption.test_command import asking, pairs, press
from tests.support.foreign import REAL
from tests.support.review import in_view, opened
from tests.support.studies import write_study

pytestmark = pytest.mark.slow
RIG = REAL[: REAL.index("[targets]")]
DESIGN = '[designs.l]\nstrategy = "l"\n'
OBJECT = '[factors.object]\nlevels = ["red cube", "sky-blue cube"]\n'
LIGHT = '[factors.light]\nlevels = ["day", "lamp"]\n'
PLACES = REAL[: REAL.index("[designs")]


def test_a_sheet_gives_each_episode_its_columns_and_sentence_and_another_study_reads_them(
    source, tmp_path, capsys
):
    text = PLACES.replace("the cube in", "the {object} in") + OBJECT + LIGHT + DESIGN
    first = write_study(tmp_path / "first", text)
    (sheet := tmp_path / "labels.csv").write_text(
        "light,episode,cube,cup,object\nday,0,T1,G2,red cube\nlamp,1,T2,G1,sky-blue cube\n"
    )
    adopt_dataset(first, str(source), Labelling(sheet=sheet), calibration=None)
    frames, tasks = (pd.read_parquet(first / "dataset" / name) for name in ("data", "meta/tasks.parquet"))
    episodes = frames.groupby("episode_index").first()
    labels = episodes[[f"placement.{key}" for key in ("target", "goal", "object", "light")]]
    assert labels.to_numpy().tolist() == [
        ["T1", "G2", "red cube", "day"],
        ["T2", "G1", "sky-blue cube", "lamp"],
    ]
    assert [*tasks.index[episodes["task_index"]]] == [
        f"Put the {one} in the cup" for one in labels.iloc[:, 2]
    ]

    second = write_study(tmp_path / "second", RIG + LIGHT + DESIGN)
    for _ in range(2):
        adopt_dataset(second, str(first / "dataset"), Labelling(), calibration=None)
    assert pairs(Study(second)) == {"0": "day", "1": "lamp"}
    assert "no such factor: placement.target, placement.goal, placement.object" in capsys.readouterr().out


def test_without_a_factor_nothing_needs_a_label(monkeypatch, browser, source, tmp_path):
    study = Study(write_study(tmp_path / "study", RIG))
    with pytest.raises(UserError, match="need no labels"):
        adopt_dataset(study.folder, str(source), Labelling(per_pair=7), calibration=None)
    with (
        asking(monkeypatch, study, source, Labelling(review=True)) as (link, outcome),
        opened(browser, link) as page,
    ):
        press(page, "Episode 2", "Leave out", "Episode 2", "Keep", "Episode 3", "Leave out")
        press(page, "Adopt 6 episodes")
        outcome.result()
    assert list(pairs(study)) == [*"012456"]
    adopt_dataset(study.folder, str(source), Labelling(), calibration=None)
    assert [one.placement.condition for one in counted_episodes(study)] == [()] * 7


def test_eight_factors_are_labelled_on_a_phone(monkeypatch, browser, source, tmp_path):
    more = "".join(f'[factors.distractor_{n}]\nlevels = ["without {n}", "with {n}"]\n' for n in range(4))
    study = Study(write_study(tmp_path / "study", PLACES + OBJECT + LIGHT + more + DESIGN))
    levels = ["T2", "G1", "sky-blue cube", "lamp", *(f"with {n}" for n in range(4))]
    with (
        asking(monkeypatch, study, source, Labelling()) as (link, outcome),
        opened(browser, link, "phone") as page,
    ):
        press(page, *levels[:3])
        page.get_by_role("heading", name="Episode 0: choose its light").wait_for()
        for level in levels[3:]:  # the next factor comes into view by itself
            assert in_view(page.get_by_role("button", name=level))
            press(page, level)
        assert in_view(page.get_by_role("button", name="T1")) and in_view(page.locator("#frame"))
        press(page, "Same as before", "Adopt 2 episodes")
        outcome.result()
    assert [one.placement.condition for one in counted_episodes(study)] == [tuple(levels)] * 2
