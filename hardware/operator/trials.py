"""Blind trials: home, place, go, score."""

import gc
import os
import time
import traceback
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from io import BytesIO

import numpy as np
import torch
from PIL import Image

from hardware.console.screens import BACK, FORWARD, Key, Screen
from hardware.console.state import ConsoleState, View
from hardware.control.chunking import NO_REPLY
from hardware.control.policies import Policies
from hardware.control.rollout import Rollout
from hardware.control.trial_runner import TrialRunner, Verdict
from hardware.operator.homing import KEEP_CLEAR, go_home, while_sound
from hardware.operator.resting import BREAK, all_done
from hardware.operator.scoring import take_score, tell_score
from hardware.robots.rig import Observation, Rig
from hardware.safety.faults import HaltError, RigError, StoppedError
from pairlab.errors import UserError
from pairlab.evaluation.planned import PlannedTrial, plan_trials
from pairlab.evaluation.queue import count_scored, due_trials
from pairlab.evaluation.scores import Answer, open_question, record_score
from pairlab.store.folder import Study

SECONDS_TO_RESET = 20
"""A first guess at what a trial takes beyond its time limit."""
STAYS_WITHIN = 3.0
"""Degrees."""
GO, HOME = Key("go", "Go", FORWARD, moves=True), Key("home", "Send it home", FORWARD, moves=True)
END, AGAIN = Key("end", "End the trial", FORWARD), Key("again", "Try again", FORWARD)
UNDO = "undo"


def run_trials(study: Study, rig: Rig, console: ConsoleState) -> None:
    """Return for a break."""
    torch.set_num_threads(max(1, (os.cpu_count() or 1) // 2))  # the rest are for the loop and the encoder
    with closing(_Trials(study, rig, console)) as trials:
        trials.run()


class _Trials:
    def __init__(self, study: Study, rig: Rig, console: ConsoleState) -> None:
        self._study, self._rig, self._console = study, rig, console
        self._planned_trials = plan_trials(study)
        self._runner = TrialRunner(study, rig)
        self._policies: Policies | None = None
        self._homed_to: np.ndarray | None = None
        self._score_homes = False
        """Not after a halt: a hand may be in the way, or the arm may be caught."""
        self._undoable: int | None = None
        self._changes = 0

    def run(self) -> None:
        study, console, names = self._study, self._console, {planned.id for planned in self._planned_trials}
        may_move = False
        while True:
            self._changes = study.ledger.trials.changes()
            question, due = open_question(study, names), due_trials(study, self._planned_trials)
            done, total = count_scored(study, names)
            each = study.settings.plan.seconds + SECONDS_TO_RESET
            console.progress.reach(done, of=total if due or question else done, seconds_each=each)
            if question:
                homes, self._score_homes, self._undoable = self._score_homes, False, question.trial
                may_move = take_score(study, console, question, homes=homes)
                continue
            key = self._trial(due[0], may_move=may_move) if due else self._finish(may_move=may_move)
            may_move = False
            if key == BREAK.name:
                return
            if key == UNDO and self._undoable:
                record_score(
                    study, self._undoable, study.ledger.scores.revision(self._undoable), None, "console"
                )
            if self._undoable and self._rescored():
                tell_score(study, console, self._undoable)

    def close(self) -> None:
        self._runner.close()
        self._unload()

    def _rescored(self) -> bool:
        return self._study.ledger.trials.changes() != self._changes

    def _finish(self, *, may_move: bool) -> str | None:
        if may_move:
            self._home()
        self._runner.saved.result()
        self._unload()  # the table may stay for hours, and training may need the memory
        return all_done(self._console, self._undo(), until=self._rescored)

    def _undo(self) -> list[Key]:
        return [Key(UNDO, f"Undo trial {self._undoable}'s score", BACK)] if self._undoable else []

    def _load(self) -> Policies:
        if not self._policies:
            text = "Each is loaded and timed once, so that no wait gives one away."
            self._console.show(Screen("Loading the policies", text))
            self._policies = Policies(
                self._study, self._rig, (planned.checkpoint for planned in self._planned_trials)
            )
            for rehearsal in self._policies.rehearse():
                self._console.wait(rehearsal.done)
                rehearsal.result()
        return self._policies

    def _unload(self) -> None:
        if self._policies:
            self._policies.close()
            self._policies = None
            gc.collect()
            torch.cuda.empty_cache()

    def _trial(self, planned: PlannedTrial, *, may_move: bool) -> str | None:
        """Returns the key with which the operator turned away from it, if they did."""
        console, trial, others = (
            self._console,
            self._study.ledger.trials.next_number(),
            [*self._undo(), BREAK],
        )
        fetched = self._load().fetch(planned.checkpoint)
        if may_move:
            self._home()
        while not self._at_home():
            screen = Screen("The arm is not at home", KEEP_CLEAR, [HOME, *others])
            if (key := console.ask(while_sound(console, screen), unless=self._rescored)) != HOME.name:
                return key
            self._home()
        self._rig.place(planned.placement, self._study.scenes.of(planned.placement))
        title = f"Place for trial {trial}"
        if not (fetched.done() and self._runner.saved.done()):  # Go is offered only when it can act at once
            console.show(Screen(title, "Getting ready…", placement=planned.placement))
            console.wait(lambda: fetched.done() and self._runner.saved.done())
        if isinstance(trouble := fetched.exception(), UserError) and console.presence.was_open():
            return console.ask(Screen("Not ready", str(trouble), [AGAIN, *others], "warning"))
        fetched.result()
        advice = "Then take your hands off the table."
        view = while_sound(
            console, Screen(title, advice, [GO, *others], "ready", placement=planned.placement)
        )
        console.show(view())
        self._runner.prepare()
        if (key := self._wait_for_go(view)) != GO.name:
            return key
        self._roll_out(planned, trial)
        return None

    def _wait_for_go(self, view: View) -> str | None:
        console = self._console
        if not console.simulated:
            return console.answer(view, unless=lambda: self._rescored() or not self._at_home())
        # It has no hands to wait for, so Prefect's form alone is enough to get through.
        key = console.answer(unless=lambda: self._rescored() or not console.presence.in_view)
        self._rig.go()
        return key or (None if self._rescored() else GO.name)

    def _home(self) -> None:
        self._homed_to = None
        if go_home(self._rig, self._console):
            with suppress(HaltError):
                self._homed_to = self._rig.pose()

    def _at_home(self) -> bool:
        """It has not been parked, pushed or let go since it arrived."""
        if self._console.simulated:
            return True
        with suppress(HaltError):
            if self._homed_to is not None and self._console.powered:
                return bool(abs(self._rig.pose() - self._homed_to).max() < STAYS_WITHIN)
        return False

    def _roll_out(self, planned: PlannedTrial, trial: int) -> None:
        study, rig, console = self._study, self._rig, self._console
        self._homed_to = self._undoable = None
        rollout, task = Rollout(study, rig, planned), study.settings.instruction(planned.placement.condition)

        def frames() -> Iterator[Observation]:
            console.show(Screen(f"Trial {trial}", task, sound="start"))
            for frame in rollout.frames(self._load().driver, ended=lambda: console.pressed):
                if rollout.timing.ticks == 1:
                    console.show(Screen(f"Trial {trial}", task, [END]))
                    console.count_down(study.settings.plan.seconds)
                yield frame
                if console.simulated and console.presence.watched:
                    time.sleep(1 / rig.fps)

        def judge() -> Verdict:
            Image.fromarray(rig.image()).save(last_frame := BytesIO(), "JPEG", quality=85)
            study.files.write(study.last_frame(trial), last_frame.getvalue())
            return (
                (Answer(reached="void", note=fault, scorer="rig"), "rig") if (fault := why_void()) else None
            )

        why_void = cache(lambda: self._why_void(rollout))
        gc.disable()  # a full collection over a loaded model would take several ticks
        try:
            self._runner.run(rollout, frames(), judge)
        finally:
            gc.enable()
        self._runner.save()
        if halt := rollout.halt:
            if str(halt) == NO_REPLY and halt.__cause__:
                traceback.print_exception(halt.__cause__)
            then = "The trial is void, and will be run again." if why_void() else "The trial counts."
            console.tell_halt(halt, then)
        if why_void() and console.simulated:  # or it would go again at once, and fail for ever
            raise UserError(why_void())
        self._score_homes = not (halt or console.simulated)

    def _why_void(self, rollout: Rollout) -> str | None:
        """The operator's own stop is not the rig's fault: the policy may have earned it, so they judge."""
        if not (halt := rollout.halt):
            return None
        if self._console.stopped_because or isinstance(halt, RigError):
            return self._console.stopped_because or str(halt)
        unmoved = isinstance(halt, StoppedError) and not rollout.timing.ticks
        return "It was stopped before the policy had moved." if unmoved else None
