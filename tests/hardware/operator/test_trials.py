"""Undo, progress and the way back from "All done", on the simulated arm under an operator."""

import pytest

from hardware.console.presence import SECONDS_BETWEEN_PAGES
from hardware.operator.preparation import prepared_rig
from hardware.operator.trials import run_trials
from tests.support.rounds import last_word
from tests.support.studies import edit_study

pytestmark = pytest.mark.slow


def evaluate(study, console_state):
    run_trials(study, prepared_rig(study, console_state, leader=False), console_state)


def test_undo_works_after_a_rescore_and_on_the_last_score(trained_study, in_a_sitting):
    plan = 'pairs = [["T1", "G1"], ["T2", "G2"]]\nscorer = "operator"\nseconds = 0.5'
    edit_study(trained_study, 'pairs = "all"\nseconds = 2', plan)
    with in_a_sitting(trained_study, evaluate) as table:
        study, console, page = table.study, table.console, table.console.page
        console.wait_for("go")
        console.fits_a_phone()
        console.hit(" ", "go")
        console.wait_for("lift")
        console.fits_a_phone()
        console.hit("l", "lift")
        console.reads("1 of 2")

        page.get_by_role("link", name="Review").click()
        page.wait_for_timeout(1000 * (SECONDS_BETWEEN_PAGES + 1))
        assert study.ledger.trials.next_number() == 2, "the next trial waits while the operator is in Review"
        rescore = {"reached": "grasp", "scorer": "Second"}
        assert table.api.request("POST", "trials/1/1", json=rescore).is_success
        page.get_by_role("link", name="Console").click()
        console.reads("Trial 1 is scored “grasp”, as given in Review.")
        console.hit("ArrowLeft", "undo")
        console.reads("0 of 2")
        assert last_word(study, 1) is None
        console.hit("p", "place")

        console.hit(" ", "go")
        console.hit("n", "none")
        console.reads("All 2 done")
        console.hit("ArrowLeft", "undo")
        console.reads("1 of 2")
        console.hit("t", "transport")
        console.reads("All 2 done")
        assert [last_word(study, trial) for trial in (1, 2)] == ["place", "transport"]

        void = {"reached": "void", "note": "A hand helped.", "scorer": "Second"}
        assert table.api.request("POST", "trials/1/4", json=void).is_success
        console.reads("Place for trial 3")
        console.wait_for("go")
        assert not table.console_state.ended
