import json

import pytest

from deployments.commands.design import show_design
from pairlab.config.parsing import parse_settings
from pairlab.errors import UserError
from pairlab.store.draws import Draws
from pairlab.study.overview import overview, render_overview
from pairlab.study.presets import preset_text

REAL = preset_text("cube-cup")
NO_FACTOR = REAL[: REAL.index("[targets]")]
FACTORS = f"""{NO_FACTOR}
[factors.object]
levels = ["red cube", "green cube", "ball"]
held_out = ["ball"]
[factors.table]
levels = ["wood", "cloth", "steel"]
[factors.light]
levels = ["day", "lamp"]
slow = true
"""
STAIR = '[designs.one]\nstrategy = "stair"\n'


def text(study):
    return render_overview(Draws(parse_settings(study)))


def test_a_study_with_no_factor_needs_no_design_and_no_plan():
    facts = overview(Draws(parse_settings(NO_FACTOR)))
    assert (facts["pairs"], facts["episodes_to_record"], facts["plan"]["trials"]) == ([[]], 50, 30)
    assert "30 trials a checkpoint.\n" in text(NO_FACTOR)


def test_new_levels_and_the_changes_of_a_slow_factor_are_counted():
    told = text(FACTORS + STAIR)
    assert "36 trials a checkpoint, on 18 conditions (5 seen, 7 novel, 6 with a new level)" in told
    assert "light changes 2 times in the recording, and 2 times in the trials" in told
    assert "needs each block drawn at random" in text(FACTORS + STAIR + "[plan]\nsequential = true")


def test_a_study_without_a_design_forecasts_no_split():
    told = text(FACTORS + '[policies.theirs]\ncheckpoint = "someone/act"')
    assert "on 18 conditions.\n" in told
    assert "novel" not in told


@pytest.mark.parametrize("size", ["5", "3x4x3x2", "2 X 2 × 2"])
def test_a_size_may_have_any_number_of_factors(size, capsys):
    show_design(None, size=size, preset=None, choices={"strategy": "l"}, as_json=True)
    facts = json.loads(capsys.readouterr().out)
    assert facts["size"] == [int(digit) for digit in size if digit.isdigit()]
    assert {len(pair) for pair in facts["pairs"]} == {len(facts["size"])}


@pytest.mark.parametrize("size", ["3x", "0x2", "2x" * 8 + "2", "100x" * 7 + "100"])
def test_a_wrong_size_is_refused(size):
    with pytest.raises(UserError, match=r"such as 9x9|the limit is 500,000"):
        show_design(None, size=size, preset=None, choices={}, as_json=False)
