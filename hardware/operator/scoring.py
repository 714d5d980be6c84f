"""Asking the operator for a trial's score, which Prefect's form may give first."""

from dataclasses import replace

from hardware.console.screens import Key, RemarksSoFar, Screen
from hardware.console.shortcuts import DIRECT_SHORTCUTS, shortcuts
from hardware.console.state import ConsoleState
from pairlab.evaluation.rescoring import scored_trial
from pairlab.evaluation.scores import MAX_NOTE, Answer, Question, in_a_word, record_score
from pairlab.naming import digest
from pairlab.stages import STAGES
from pairlab.store.folder import Study

REASONS = {"placed": "It was placed wrongly.", "disturbed": "It was disturbed.", "rig": "The rig misbehaved."}
VOID = Key(
    "void",
    "Void…",
    "V",
    opens=[Key(name, why, str(number)) for number, (name, why) in enumerate(REASONS.items(), 7)],
)


def _stages_by_key(study: Study) -> dict[str, str]:
    """A study's own name, such as "placed" or "back", could be that of another key."""
    return {
        name if name in STAGES else f"stage-{n}": name for n, name in enumerate(study.settings.plan.rubric)
    }


def score_screen(study: Study, question: Question) -> Screen:
    rubric, levels = study.settings.plan.rubric, question.levels(study.draws.matrix)
    letters = shortcuts(rubric)
    stages = [
        Key(
            key,
            name,
            letters[name],
            hint=f"{rubric[name].meaning}: {rubric[name].score:g}".removeprefix(": "),
        )
        for key, name in _stages_by_key(study).items()
    ]
    direct = [Key(score, score, shortcut) for score, shortcut in DIRECT_SHORTCUTS.items()]
    return Screen(
        f"Score trial {question.trial}",
        f"{f'{levels}: give' if levels else 'Give'} the last stage that it reached, or a score.",
        [*stages, *direct, VOID],
        "end",
        image=study.last_frame(question.trial).relative_to(study.folder).as_posix(),
        remarks=_remarks_so_far(study, question.trial),
    )


def take_score(study: Study, console: ConsoleState, question: Question, *, homes: bool) -> bool:
    """Return once the trial has a score: True if the arm may now go home, as the screen said it would.

    With `homes` it may, on the trial's own Go, unless it has been stopped since or the score came elsewhere.
    """
    screen = score_screen(study, question)

    def view() -> Screen:
        nonlocal homes
        homes = homes and not ((state := console.rig_state) and (state.stopped or state.fault))
        return replace(screen, text=f"{screen.text} The arm then goes home.") if homes else screen

    key = console.ask(view, unless=lambda: study.ledger.scores.revision(question.trial) != question.revision)
    remarks = console.pressed.remarks.model_dump() if console.pressed else {}
    if key in REASONS:
        key, remarks = "void", remarks | {"note": f"{REASONS[key]} {remarks['note']}"[:MAX_NOTE]}
    answer = key and Answer.model_validate(remarks | {"reached": _stages_by_key(study).get(key, key)})
    counted = bool(answer and record_score(study, question.trial, question.revision, answer, "console"))
    tell_score(study, console, question.trial, overruled=bool(key) and not counted)
    return homes and counted and key != "void"  # what voided it may be a hand on the table


def tell_score(study: Study, console: ConsoleState, trial: int, *, overruled: bool = False) -> None:
    row = scored_trial(study, trial)
    if not (word := in_a_word(row)):
        return console.tell(f"The score of trial {trial} is taken back.")
    where = "" if row.scored_in == "console" else f", as given in {str(row.scored_in).title()}"
    return console.tell(
        f"Trial {trial} is scored “{word}”{where}{' before your key' * overruled}.", warning=overruled
    )


def _remarks_so_far(study: Study, trial: int) -> RemarksSoFar:
    """Those of a score that was taken back, without the reason that made it void."""
    given = (row for row in study.ledger.scores.of(trial) if row.void is not None)
    note, tags = next(((row.note or "", row.tags) for row in given), ("", None))
    for reason in REASONS.values():
        note = note.removeprefix(reason).strip()
    return RemarksSoFar(trial, digest(str(study.folder), trial), note, tags.split(", ") if tags else [])
