"""Random keys, taps, typing, reloads and Prefect answers, at random moments, on the emulated arm.

The page is watched from outside of its own code, by `spy.js`. Afterwards each write on the bus and each score
in the ledger must be explained by a press that began on the screen that offered it.
"""

import json
import random
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import Error as PageError

from hardware.operator.scoring import REASONS
from pairlab.evaluation.scores import in_a_word
from pairlab.stages import STAGES
from pairlab.store.folder import Study
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.client import HOME
from tests.support.console import Page, emulated_study, kill_table, sitting
from tests.support.rounds import emulated_round
from tests.support.studies import TINY
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
PEDALS = {"Space": {" ", "ENTER", "ARROWRIGHT", "PAGEDOWN", "B"}, "←": {"ARROWLEFT", "PAGEUP"}}
KEYS = [*" " * 8, *"nagltp015v7hkzxysB", "Enter", "PageDown", "ArrowLeft", "Tab", "Escape"]
SENTENCE = "lost at 5 cm, go"
SCORES = {*STAGES, "0", "0.5", "1"}
STILL = (
    "Place",
    "Score",
    "The arm",
    "The table",
    "On a break",
    "All done",
    "Put the arm",
    "Cut the",
    "Teach",
)
"""How the titles begin of the screens on which the arm must not move."""
MAX_GAP = 0.6
"""Seconds between the presses of one stream."""


class Fidget:
    """An operator who gets on with the work now and then, and does anything at all in between."""

    def __init__(self, console, emulator, seed, answer_form):
        self.console, self.page, self.emulator = console, console.page, emulator
        self.chance, self.answer_form = random.Random(seed), answer_form
        self.home_page = self.page.url
        self.page.add_init_script(path=Path(__file__).with_name("spy.js"))
        self.page.reload()

    def act(self):
        acts = {self.work: 6, self.mash: 4, self.type: 1, self.page.reload: 1, self.answer_form: 1}
        self.page.wait_for_timeout(self.chance.choice([0, 100, 300, 900]))
        with suppress(PageError):  # a link was followed
            self.chance.choices(list(acts), list(acts.values()))[0]()
        if self.page.url != self.home_page:
            self.page.goto(self.home_page)

    def work(self):
        self.page.evaluate("document.activeElement.blur()")
        keys = self.page.locator("body.ready #panel:not(.answered) [data-key]:visible")
        keys.first.wait_for()
        offered = keys.evaluate_all("all => all.map((one) => one.dataset.key)")
        self.emulator.move_leader(HOME + np.array([8 * ("done" in offered), 0, 0, 0, 0, 0]))
        self.page.wait_for_timeout(300)
        onward = [key for key in offered if key in {*SCORES, "back", "no"}] or offered[:1] or ["none"]
        if self.page.locator(f'[data-key="{(key := self.chance.choice(onward))}"]').count():
            self.stream([self.console.centre_of(key), *self.presses(self.chance.choice([0, 0, 1, 3]))])

    def mash(self):
        self.stream(self.presses(self.chance.randint(1, 6)))

    def type(self):
        if box := self.page.get_by_label("Note").bounding_box():
            self.stream([(box["x"] + 9, box["y"] + 9), *SENTENCE[:5]], gap=0.05)
            self.answer_form()
            self.page.wait_for_timeout(1500)
        self.stream(SENTENCE, gap=0.08)

    def presses(self, count):
        right, bottom = self.page.viewport_size.values()
        taps = [(self.chance.uniform(10, right - 10), bottom - self.chance.uniform(30, 170)) for _ in KEYS]
        return self.chance.choices([*KEYS, *taps], k=count)

    def stream(self, presses, gap=None):
        for _ in self.console.stream(presses, gap=gap or self.chance.uniform(0.02, MAX_GAP - 0.05)):
            if self.page.url != self.home_page:
                return

    def can_park(self):
        keys = self.page.locator('#park:visible, [data-key="park"]:visible')
        return not any(self.emulator.torque()) or keys.count()

    def notes(self):
        return [json.loads(line) for line in self.page.evaluate("sessionStorage.spy").splitlines()]


def deliberate_presses(notes):
    """Those that the page sent and the table did not refuse. Each must be its screen's own."""
    refused, stream, presses = {note["id"] for note in notes if note["kind"] == "refusal"}, [], []
    for note in notes:
        if note["kind"] == "screen":
            drawn = note
        elif note["kind"] == "input":
            goes_on = stream and note["began"] - stream[-1]["began"] < MAX_GAP
            stream = [*stream, note] if goes_on else [note]
        elif note["kind"] == "press":
            first, last, shortcut = stream[0], stream[-1], note["shortcut"]
            assert first.get("screen") == note["screen"] == drawn["screen"], (note, stream)
            assert first["began"] > drawn["at"] + MAX_GAP, (note, stream)
            assert not last["typing"], (note, stream)
            by_key = last.get("key", "").upper() in PEDALS.get(shortcut, {shortcut})
            assert by_key or last.get("on") == note["key"], (note, last)
            presses += [] if note["id"] in refused else [note]
    return presses


def assert_moved_only_when_asked(notes, presses, writes):
    """From a key that says so, until the page has shown a screen on which the arm stands still."""

    def asks_for_it(press):
        homes = press["key"] in SCORES and "then goes home" in press["text"]
        return homes or press["key"] in ("go", "home", "park", "yes")

    stills = [note for note in notes if note["kind"] == "screen" and note["title"].startswith(STILL)]
    spans = []
    for press in filter(asks_for_it, presses):
        later = (one["at"] for one in stills if one["at"] > press["at"] and one["screen"] != press["screen"])
        spans.append((press["at"], next(later, np.inf)))
    moves = [write for write in writes if not (write.register == "goal" and write.echo)]
    assert moves
    lag = time.time() - time.monotonic()
    for write in moves:
        assert any(start <= write.time + lag <= end + 0.01 for start, end in spans), write


def assert_scored_only_when_asked(study, presses, forms):
    given = Counter(("prefect", trial, reached) for trial, reached in forms)
    for press in presses:
        if press["title"].startswith("Score trial"):
            reached = "void" if press["key"] in REASONS else press["key"]
            given["console", int(press["title"].split()[-1]), reached] += 1
    rows = [row for trial in study.ledger.trials.numbers() for row in study.ledger.scores.of(trial)]
    rows = [row for row in rows if row.scored_in != "rig"]
    stored = Counter((row.scored_in, row.trial, in_a_word(row)) for row in rows if in_a_word(row))
    assert not stored - given
    assert len(rows) - stored.total() <= sum(press["key"] == "undo" for press in presses)


def sources_of_scores(study):
    return Counter(row[0] for row in study.ledger.read("SELECT scored_in FROM scores WHERE NOT void"))


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(5 if metafunc.config.getoption("--full-drills") else 1))


@pytest.mark.parametrize("job", ["record", "evaluate"])
def test_nothing_moves_or_is_scored_by_accident(job, seed, tmp_path, request, prefect, browser):
    with EmulatedTable(tmp_path) as emulator:
        folder, forms = tmp_path / "study", []
        if job == "record":
            text = TINY.replace("demonstrations = 2", "demonstrations = 20") + "[recording]\nseconds = 2\n"
            emulator.teach(emulated_study(folder, emulator, text))
        else:
            one = dict(list(request.getfixturevalue("stock_checkpoints").items())[:1])
            emulated_round(folder, emulator, one, 'pairs = "all"\nrepeats = 20\nseconds = 1.5')
        study = Study(folder)

        def answer_form():
            """For the latest trial, or from a form that was left open."""
            [(latest,)] = study.ledger.read("SELECT coalesce(max(trial), 0) FROM trials")
            trial, reached = latest - (fidget.chance.random() < 0.2), fidget.chance.choice(STAGES)
            for run in prefect.runs(folder, "evaluate"):
                if prefect.resume(run, trial=str(trial), reached=reached) == "ACCEPT":
                    forms.append((trial, reached))

        def far_enough():
            if job == "record":
                return study.dataset.episode_count() >= 2
            return (sources := sources_of_scores(study))["console"] >= 2 and sources["prefect"]

        phone = {"width": 375, "height": 553}
        with sitting(job, folder, env=prefect.env), Page(browser, folder, viewport=phone) as console:
            fidget = Fidget(console, emulator, seed, answer_form)
            console.click("start")
            acts = 0
            while acts < (120 if request.config.getoption("--full-drills") else 30) or not far_enough():
                fidget.act()
                wait_until(fidget.can_park)
                acts += 1
                assert acts < 400
            console.page.keyboard.press("Escape")
            writes, notes = emulator.log(), fidget.notes()
        kill_table(folder)

    presses = deliberate_presses(notes)
    assert_moved_only_when_asked(notes, presses, writes)
    assert_scored_only_when_asked(study, presses, forms)
    assert study.dataset.episode_count() <= sum(press["key"] == "keep" for press in presses)
    print(f"{sum(note['kind'] == 'input' for note in notes)} inputs, of which {len(presses)} counted")
