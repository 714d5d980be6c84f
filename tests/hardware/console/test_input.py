"""Input belongs to the screen that it was meant for."""

import time

import pytest

from hardware.console.screens import FORWARD, Key, Screen
from hardware.operator.scoring import take_score
from pairlab.evaluation.scores import Answer, open_question, record_score
from tests.support.console import Operator
from tests.support.rounds import enter_trial, last_word
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
NOT_AT_HOME = Screen("The arm is not at home", keys=[Key("home", "Send it home", FORWARD, moves=True)])
SENTENCE = "a b 1 not lifted"


def ask_for_score(live):
    """The score's screen, and after it one on which Space moves the arm."""
    if not (question := open_question(live.study, {planned.id for planned in live.planned_trials})):
        enter_trial(live.study, live.planned_trials[0])
        return ask_for_score(live)

    def sit():
        take_score(live.study, live.console_state, question, homes=False)
        live.console_state.show(NOT_AT_HOME)

    return live.sitting.submit(sit)


def stored(live):
    return tuple(live.study.ledger.read("SELECT note, tags, scorer FROM scored_trials")[0])


def undo(live):
    assert record_score(live.study, 1, live.study.ledger.scores.revision(1), None, "console")
    ask_for_score(live)
    live.console.wait_for("place")


def test_a_note_that_is_being_typed_stays_a_note_when_the_form_answers(live):
    console, keyboard = live.console, live.console.page.keyboard
    ask_for_score(live)
    console.wait_for("place")
    keyboard.press("m")
    keyboard.type("It was ")
    record_score(live.study, 1, 0, Answer(reached="lift"), "prefect")
    console.wait_for("home")  # a pause for thought, long enough for the keys to light up
    keyboard.type(SENTENCE)
    console.page.reload()
    console.wait_for("home")
    keyboard.press("End")
    keyboard.type(" at all")
    console.reads("Trial 1 is no longer asked for")
    assert console.page.get_by_label("Note").input_value() == f"It was {SENTENCE} at all"
    list(console.stream(["Enter", *" and on"], gap=0.1))
    assert live.console_state.pressed is None

    undo(live)
    console.hit("g", "grasp")
    assert (last_word(live.study, 1), stored(live)[0]) == ("grasp", f"It was {SENTENCE} at all")


@pytest.mark.parametrize("press", ["pedal", "tap"])
def test_a_stream_of_presses_never_acts_on_the_next_screen(live, press):
    console = live.console
    ended = live.sitting.submit(live.console_state.ask, Screen("Trial 1", keys=[Key("end", "End", FORWARD)]))
    live.sitting.submit(live.console_state.show, NOT_AT_HOME)
    console.wait_for("end")
    list(console.stream([" " if press == "pedal" else console.centre_of("end")] * 4, gap=0.5))
    assert ended.result() == "end"
    console.reads("That press did not count")
    assert live.console_state.pressed is None
    console.wait_for("home")
    console.page.keyboard.press(" ")
    assert wait_until(lambda: live.console_state.pressed).key == "home"


def test_a_tap_just_after_the_screen_has_changed_does_not_score(live):
    console = live.console
    console.page.locator("body.ready").wait_for()
    before = time.time()
    ask_for_score(live)
    console.page.locator('[data-key="place"]').wait_for()
    list(console.stream([console.centre_of("place")], gap=0.23, since=before))
    console.reads("That press did not count")
    assert last_word(live.study, 1) is None


def test_a_held_key_and_a_sentence_for_another_window_move_nothing(live):
    console, keyboard = live.console, live.console.page.keyboard
    console.page.locator("body.ready").wait_for()
    keyboard.down(" ")
    live.console_state.show(NOT_AT_HOME)
    console.wait_for("home")
    keyboard.down(" ")
    keyboard.up(" ")
    console.wait_for("home")
    list(console.stream("so be it", gap=0.2))
    console.wait_for("home")
    assert live.console_state.pressed is None


def test_a_trial_is_scored_by_keys_alone_and_undo_brings_back_its_remarks(live):
    console, keyboard = live.console, live.console.page.keyboard
    ask_for_score(live)
    console.wait_for("place")
    for key in "r", "y", *"Ada", "Shift+Tab", *"odd", "Tab", "Tab":
        keyboard.press(key)
    console.wait_for("void")
    list(console.stream(["v", "ArrowLeft", "v", "7"], gap=0.02))
    console.wait_for("home")
    assert last_word(live.study, 1) == "void"
    assert stored(live) == ("It was placed wrongly. odd", "recovered", "Ada")
    keyboard.press("Shift+B")
    assert wait_until(lambda: live.console_state.pressed).key == "home"

    console.page.evaluate("sessionStorage.clear()")  # as on another device
    undo(live)
    console.hit("l", "lift")
    assert stored(live) == ("odd", "recovered", "Ada")


def test_space_works_on_the_next_screen_wherever_tab_had_led(live):
    console = live.console
    ask_for_score(live)
    console.wait_for("place")
    console.page.get_by_role("link", name="Review").focus()
    console.hit("p", "place")
    console.wait_for("home")
    console.page.keyboard.press(" ")
    assert wait_until(lambda: live.console_state.pressed).key == "home"


def test_a_press_during_a_network_cut_says_so_and_never_counts_later(live):
    console, held = live.console, []
    live.console_state.show(NOT_AT_HOME)
    console.wait_for("home")
    console.page.route("**/press", lambda route: held.append(route.request.post_data_json))
    console.page.keyboard.press(" ")
    console.reads("No answer came to that press")
    assert not Operator(live.study.folder).request("POST", "press", json=held[0]).json()
    assert live.console_state.pressed is None
