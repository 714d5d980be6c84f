"""Guided recording: place, go, keep or redo."""

from collections.abc import Callable
from dataclasses import replace

from hardware.console.screens import BACK, FORWARD, Key, Screen
from hardware.console.state import ConsoleState
from hardware.control.recording import demonstration_recorder
from hardware.operator.homing import go_home, off_home, while_sound
from hardware.operator.resting import BREAK, all_done
from hardware.operator.teleoperation import demonstrate
from hardware.robots.rig import Rig
from hardware.safety.faults import HaltError, LeaderError
from pairlab.dataset.demonstrations import (
    commit_episodes,
    missing_demonstrations,
    wanted_demonstrations,
)
from pairlab.dataset.episode import Episode
from pairlab.design.order import in_recording_order
from pairlab.design.placement import Placement
from pairlab.store.folder import Study

GO, HOME = Key("go", "Go", FORWARD, moves=True), Key("home", "Send the follower home", "H", moves=True)
UNDO = Key("undo", "Redo the last one", BACK)


def record_demonstrations(study: Study, rig: Rig, console: ConsoleState) -> None:
    """Return for a break."""
    settings = study.settings
    announced: Placement | None = None
    last: Episode | None = None
    while True:
        rejected, total = study.ledger.episodes.rejected(), len(wanted_demonstrations(study))
        # One that the operator has begun to place stays first, whatever Review has put back meanwhile.
        placements = sorted(
            in_recording_order(study.draws.matrix, missing_demonstrations(study)),
            key=lambda one: one != announced,
        )
        console.progress.reach(
            total - len(placements), of=total, seconds_each=settings.recording.seconds_an_episode
        )
        undo = [UNDO] if last and last.index not in rejected else []

        def reviewed(before: frozenset[int] = rejected) -> bool:
            return study.ledger.episodes.rejected() != before

        if not placements:
            key = all_done(console, undo, until=reviewed)
        else:
            with demonstration_recorder(study, rig) as recorder:
                recorder.begin(announced := placements[0])
                key = console.ask(while_sound(console, _placing(rig, announced, undo)), unless=reviewed)
                flags = demonstrate(study, rig, console, recorder) if key == GO.name else None
                if flags is not None:
                    announced = placements[1] if placements[1:] else None
                    # The next placement shows while this episode is saved, and its Go key once that is safe.
                    console.show(
                        Screen("Place", "Saving…", placement=announced) if announced else Screen("Saving")
                    )
                    if last := recorder.finish()[0]:
                        commit_episodes(study, [replace(last, flags=flags)])
                elif key == GO.name:
                    console.show(Screen("Place", placement=announced))
        if key == BREAK.name:
            return
        if key == HOME.name:
            go_home(rig, console)
        if key == UNDO.name and last:
            study.ledger.episodes.set_rejected(last.index, rejected=True)
            announced = last.placement
            console.tell(f"Episode {last.index} was rejected. Review can keep it after all.")


def _placing(rig: Rig, placement: Placement, undo: list[Key]) -> Callable[[], Screen]:
    def view() -> Screen:
        keys, text = [GO], "Take your hands off the table."
        try:
            if rig.taught and off_home(rig, rig.pose()):
                keys.append(HOME)
            if rig.taught and (off := off_home(rig, rig.leader_pose())):
                text = f"Bring the leader to the start pose. Still off: {off}."
            elif rig.taught:
                first = " Go sends the follower there first." if HOME in keys else ""
                text = f"The leader is at the start pose.{first} {text}"
        except HaltError as halt:
            keys, text = [], str(halt) if isinstance(halt, LeaderError) else ""
        return Screen("Place", text, [*keys, *undo, BREAK], "ready" if keys else None, placement=placement)

    return view
