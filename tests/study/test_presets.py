from collections import Counter
from pathlib import Path

import pytest

from pairlab.config.parsing import parse_settings
from pairlab.errors import UserError
from pairlab.store.draws import Draws
from pairlab.store.folder import Study
from pairlab.study.presets import init_demo, init_study, preset_settings
from tests.support.studies import edit_study

EXPERIMENT = Path(__file__).parents[2] / "examples/follow-up"
DIAGONAL = {"T1-G5", "T2-G9", "T3-G7", "T4-G6", "T5-G8", "T6-G4", "T7-G3", "T8-G2", "T9-G1"}
PUBLISHED = DIAGONAL | {f"T{n}-G8" for n in range(1, 10)} | {f"T5-G{n}" for n in range(1, 10)}


@pytest.mark.parametrize("preset", ["sim", "cube-cup", "follow-up"])
def test_each_preset_demonstrates_the_published_25_pairs_four_times(preset):
    [placements] = Draws(preset_settings(preset)).demonstrations.values()
    assert Counter(str(placement.condition) for placement in placements) == dict.fromkeys(PUBLISHED, 4)


def test_cube_cup_carries_the_published_plan():
    plan = Draws(preset_settings("cube-cup")).plan
    tested = ["T1-G8", "T5-G2", "T7-G3", "T6-G8", "T9-G5", "T4-G9", "T2-G7", "T3-G1", "T8-G6", "T1-G9"]
    assert Counter(str(placement.condition) for placement in plan.placements) == dict.fromkeys(tested, 3)


def test_follow_up_tests_more_pairs_five_times_each():
    trials = Counter(
        str(placement.condition) for placement in Draws(preset_settings("follow-up")).plan.placements
    )
    assert set(trials.values()) == {5}
    assert len(trials.keys() & PUBLISHED) == len(trials.keys() - PUBLISHED) == 12


def test_init_never_overwrites(tmp_path):
    text = init_study(tmp_path, "cube-cup").read_text()
    with pytest.raises(UserError, match="already exists"):
        init_study(tmp_path, "sim")
    assert (tmp_path / "study.toml").read_text() == text


def test_the_demos_share_a_folder_until_its_file_is_edited(tmp_path):
    for operator, scorer in [(False, "simulator"), (True, "operator"), (False, "simulator")]:
        init_demo(tmp_path, operator=operator)
        assert Study(tmp_path).settings.scorer == scorer
    edit_study(tmp_path, "seconds = 8", "seconds = 9")
    with pytest.raises(UserError, match="was edited"):
        init_demo(tmp_path, operator=True)
    assert Study(tmp_path).settings.plan.seconds == 9


def test_the_demo_refuses_a_study_of_a_real_arm(tmp_path):
    init_study(tmp_path, "cube-cup")
    with pytest.raises(UserError, match="real arm"):
        init_demo(tmp_path, operator=False)


@pytest.mark.parametrize("preset", ["sim", "cube-cup", "follow-up"])
def test_init_recommends_a_design_that_the_experiment_tested(tmp_path, preset):
    text = init_study(tmp_path, preset).read_text(encoding="utf-8")
    advice = text[text.index("# [designs.recommended]") :].partition("\n\n")[0].replace("# ", "")
    recommended = parse_settings(f"{text}\n{advice}").designs["recommended"]
    assert recommended.model_copy(update={"redraw": True}) in Study(EXPERIMENT).settings.designs.values()


def test_the_experiment_tests_on_pairs_that_no_design_and_no_pilot_trial_has():
    draws, pilot = Study(EXPERIMENT).draws, Study(EXPERIMENT.with_name("follow-up-pilot")).draws
    tested = Counter(placement.condition for placement in draws.plan.placements)
    assert (len(tested), set(tested.values())) == (16, {5})
    assert tested.keys().isdisjoint(pair for design in draws.designs.values() for pair in design.pairs)
    assert tested.keys() == pilot.matrix.forbidden
    assert set(draws.settings.training.seeds).isdisjoint(pilot.settings.training.seeds)


def test_the_designs_of_the_composition_example_have_one_budget():
    study = Study(EXPERIMENT.with_name("composition"))
    assert {len(placements) for placements in study.draws.demonstrations.values()} == {54}
    assert (study.draws.matrix.shape, study.scenes.undrawn) == ((3, 3, 3, 3), [])
