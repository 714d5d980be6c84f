from concurrent.futures import ThreadPoolExecutor

import pytest

from hardware.console.progress import Progress
from hardware.console.screens import Key, Press, Screen
from hardware.console.state import ConsoleState, SittingClosedError

SCREEN = Screen("Place", keys=[Key("go", "Go", moves=True), Key("break", "Break")])


def test_of_many_presses_on_one_screen_one_counts():
    console_state = ConsoleState()
    console_state.show(SCREEN)
    presses = [Press(screen=console_state.showing[0], key=key) for key in ["go", "break"] * 10]
    with ThreadPoolExecutor(8) as tabs:
        counted = list(tabs.map(console_state.press, presses))
    assert sum(counted) == 1
    assert console_state.answer() == presses[counted.index(True)].key


def test_a_press_meant_for_an_earlier_screen_or_for_no_key_does_not_count():
    console_state = ConsoleState()
    console_state.show(SCREEN)
    earlier = console_state.showing[0]
    console_state.show(SCREEN)
    assert not console_state.press(Press(screen=earlier, key="go"))
    assert not console_state.press(Press(screen=console_state.showing[0], key="click"))
    assert console_state.pressed is None


def test_a_closing_table_takes_no_key():
    console_state = ConsoleState()
    console_state.interrupted.set()
    with pytest.raises(SittingClosedError):
        console_state.ask(SCREEN)
    assert not console_state.press(Press(screen=console_state.showing[0], key="go"))


def test_time_left_follows_the_operators_pace_and_ignores_a_break(monkeypatch):
    clock = iter([0, 60, 120, 4000, 4060])
    monkeypatch.setattr("hardware.console.progress.time.monotonic", lambda: next(clock))
    progress = Progress()
    progress.reach(0, of=100, seconds_each=30)
    assert str(progress) == "0 of 100 · about 50 min left"
    for done in range(1, 5):
        progress.reach(done, of=100, seconds_each=30)
    assert str(progress) == "4 of 100 · about 1 h 36 min left"
