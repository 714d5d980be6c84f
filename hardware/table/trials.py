"""Blind trials: home, place, go, score."""

import gc
import os
import time
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing

import torch
from PIL import Image

from hardware.console.desk import Desk
from hardware.console.screens import BACK, FORWARD, Key, Screen
from hardware.faults import HaltError, RigError, StoppedError
from hardware.inference.policies import Policies
from hardware.rig import Rig
from hardware.rollout import Rollout, rollout_dataset
from hardware.table.resting import BREAK
from hardware.table.scoring import take_score
from pairlab.dataset.take import Take
from pairlab.errors import UserError
from pairlab.study.agenda import count_scored, due_slots
from pairlab.study.folder import Study
from pairlab.study.rollouts import commit_rollouts
from pairlab.study.scores import Answer, Question, open_question, record_score
from pairlab.study.slots import Slot, planned_slots
from pairlab.study.trials import Sitting, next_trial

SECONDS_TO_RESET = 20
"""A first guess at what a trial takes beyond its time limit."""
GO, HOME = Key("go", "Go", FORWARD, moves=True), Key("home", "Send it home", FORWARD, moves=True)
END, AGAIN = Key("end", "End the trial", FORWARD), Key("again", "Try again", FORWARD)
UNDO = Key("undo", "Undo that score", BACK)


def run_trials(study: Study, rig: Rig, desk: Desk) -> bool:
    """True once the plan has ended; False for a break."""
    torch.set_num_threads(max(1, (os.cpu_count() or 1) // 2))  # the rest are for the loop and the encoder
    slots = planned_slots(study)
    study.rollout_dataset.recover()
    desk.show(
        Screen("Loading the policies", "Each is loaded and timed once, so that no wait gives one away.")
    )
    with closing(Policies(study, rig, (slot.checkpoint for slot in slots))) as policies:
        for rehearsal in policies.rehearse():
            desk.wait(rehearsal.done)
            rehearsal.result()
        with closing(_Trials(study, rig, desk, policies)) as trials:
            return trials.run(slots)


class _Trials:
    def __init__(self, study: Study, rig: Rig, desk: Desk, policies: Policies) -> None:
        self._study, self._rig, self._desk, self._policies = study, rig, desk, policies
        self._simulated = study.settings.rig.simulated
        self._sitting, self._dataset = Sitting(study), rollout_dataset(study, rig)
        self._saver = ThreadPoolExecutor(1)
        self._saving: Future[None] = self._saver.submit(lambda: None)
        self._at_home = self._simulated
        self._score_homes = False
        """Not after a halt: a hand may be in the way, or the arm may be caught."""
        self._undoable: Question | None = None

    def run(self, slots: list[Slot]) -> bool:
        study, desk, names = self._study, self._desk, {slot.id for slot in slots}
        while True:
            may_move = False
            if question := open_question(study, names):
                homes, self._score_homes = self._score_homes, False
                may_move = take_score(study, desk, question, homes=homes) and homes
                self._undoable = question
            due, (done, total) = due_slots(study, slots), count_scored(study, names)
            each = study.settings.plan.seconds + SECONDS_TO_RESET
            desk.progress.reach(done, of=total if due else done, seconds_each=each)
            if not due:
                self._saving.result()
                return True
            key = self._trial(due[0], may_move=may_move)
            if key == BREAK.name:
                return False
            if key == UNDO.name and self._undoable:
                record_score(study, self._undoable.trial, self._undoable.revision + 1, None, "console")

    def close(self) -> None:
        self._saver.shutdown()

    def _trial(self, slot: Slot, *, may_move: bool) -> str | None:
        """Returns the key with which the operator turned away from it, if they did."""
        desk, trial = self._desk, next_trial(self._study)
        others = [UNDO, BREAK] if self._undoable else [BREAK]
        fetched = self._policies.fetch(slot.checkpoint)
        if key := self._go_home(others, may_move=may_move):
            return key
        self._rig.place(slot.placement)
        title = f"Place for trial {trial}"
        if not (fetched.done() and self._saving.done()):  # Go is offered only when it can act at once
            desk.show(Screen(title, "Getting ready…", placement=slot.placement))
            desk.wait(lambda: fetched.done() and self._saving.done())
        if isinstance(trouble := fetched.exception(), UserError) and desk.watched:
            return desk.ask(Screen("Not ready", str(trouble), [AGAIN, *others], "warning"))
        fetched.result()
        self._saving.result()
        advice = "Then take your hands off the table."
        desk.show(Screen(title, advice, [GO, *others], "ready", placement=slot.placement))
        with ExitStack() as unused:
            store, task = self._study.rollout_dataset, self._study.settings.task
            take = unused.enter_context(Take(store, slot.placement, task=task, **self._dataset))
            if (key := self._wait_for_go()) != GO.name:
                return key
            self._roll_out(slot, trial, take)
            self._saving = self._saver.submit(self._save, take, trial, unused.pop_all())
        return None

    def _wait_for_go(self) -> str | None:
        desk, rig = self._desk, self._rig
        if self._simulated:  # it has no hands to wait for, so Prefect's form alone is enough to get through
            key: str | None = desk.answer(unless=lambda: not desk.watched) or GO.name
            rig.go()
        else:
            key = desk.answer(unless=lambda: (state := rig.state()).arm == "limp" or state.release_in)
            self._at_home = key is not None
        return key

    def _go_home(self, others: list[Key], *, may_move: bool) -> str | None:
        advice = "It rises first. Keep clear of it."
        while not self._at_home:
            if not may_move:
                key = self._desk.ask(Screen("The arm is not at home", advice, [HOME, *others]))
                if key != HOME.name:
                    return key
            self._desk.show(Screen("Going home", advice))
            try:
                self._rig.home()
                self._at_home = True
            except HaltError as halt:
                self._desk.tell_halt(halt)
                may_move = False
        return None

    def _roll_out(self, slot: Slot, trial: int, take: Take) -> None:
        study, rig, desk = self._study, self._rig, self._desk
        self._at_home, self._undoable = self._simulated, None
        desk.show(Screen(f"Trial {trial}", study.settings.task, sound="start"))
        rollout = Rollout(study, rig, slot, trial)
        gc.disable()  # a full collection over a loaded model would take several ticks
        for frame in rollout.frames(self._policies.driver, ended=lambda: desk.pressed):
            if not take.frames:
                desk.show(Screen(f"Trial {trial}", study.settings.task, [END]))
                desk.count_down(study.settings.plan.seconds)
            take.add(frame)
            if self._simulated and desk.watched:
                time.sleep(1 / rig.fps)
        gc.enable()
        take.end()
        study.last_frame(trial).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rig.picture()).save(study.last_frame(trial), quality=85)

        halt, measured = rollout.halt, rollout.measured()
        # The operator's own stop is not the rig's fault: the policy may have earned it, so they judge.
        fault = halt and (desk.stopped_because or (isinstance(halt, RigError) and str(halt)))
        if isinstance(halt, StoppedError) and not (fault or take.frames):
            fault = "It was stopped before the policy had moved."
        if fault:
            void = Answer(reached="void", note=fault, scorer="rig")
            self._sitting.record_trial(slot, (void, "rig"), **measured | {"remark": None})
        else:
            self._sitting.record_trial(slot, None, **measured)
        if halt and halt.__cause__:
            traceback.print_exception(halt.__cause__)
        if halt:
            desk.tell_halt(
                halt, "The trial is void, and will be run again." if fault else "The trial counts."
            )
        if fault and self._simulated:  # or it would go again at once, and fail for ever
            raise UserError(fault)
        self._score_homes = not (halt or self._simulated)

    def _save(self, take: Take, trial: int, opened: ExitStack) -> None:
        with opened:
            if episode := take.episode():
                commit_rollouts(self._study, {episode.index: trial})
