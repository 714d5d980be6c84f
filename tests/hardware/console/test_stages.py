"""The score's screen with as many stages of a study's own as there may be."""

import pytest

from hardware.operator.scoring import take_score
from hardware.robots.rigs import open_rig
from pairlab.design.rubric import MAX_STAGES
from pairlab.evaluation.planned import planned_names
from pairlab.evaluation.scores import open_question
from tests.support.rounds import enter_trial, last_word, stages_line

NAMES = ["none", "back", "reach", "contact", "knob turned", "wholly withdrawn", "Schubladengriffe"]
NAMES += ["disturbed", "placed"]
STAGES = stages_line({name: number / 8 for number, name in enumerate(NAMES)}).replace(
    " }", ', meaning = "closed both jaws on the handle of the upper drawer, and kept them closed on it" }'
)


@pytest.mark.slow
@pytest.mark.parametrize("live", [f'pairs = "all"\n{STAGES}'], indirect=True, ids=["nine stages"])
def test_every_key_is_in_view_and_has_a_shortcut_of_its_own(live):
    study, console, page = live.study, live.console, live.console.page
    trial = enter_trial(study, live.planned_trials[0])
    live.console_state.rig = open_rig(study.settings.rig)
    question = open_question(study, planned_names(study))
    scoring = live.sitting.submit(take_score, study, live.console_state, question, homes=False)
    console.wait_for("stage-8")
    taken = page.locator("[data-shortcut]").evaluate_all("all => all.map(one => one.dataset.shortcut)")
    assert len(NAMES) == MAX_STAGES and len({*taken, "B"}) == len(taken) + 1
    console.fits_a_phone()
    page.set_viewport_size({"width": 1280, "height": 720})
    console.assert_in_view("#view, [data-key], h1, #text, #remark")
    page.keyboard.press("p")
    scoring.result()
    assert last_word(study, trial) == "placed"
