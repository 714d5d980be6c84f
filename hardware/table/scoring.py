"""Asking the operator for a trial's score, which Prefect's form may give first."""

from hardware.console.desk import Desk
from hardware.console.screens import Key, RemarksSoFar, Screen
from pairlab.naming import digest
from pairlab.stages import STAGE_MEANINGS
from pairlab.study.folder import Study
from pairlab.study.scores import MOST_NOTE, Answer, Question, in_a_word, record_score, revision_of

DIRECT_SHORTCUTS = {"0": "0", "0.5": "5", "1": "1"}
REASONS = {"placed": "It was placed wrongly.", "disturbed": "It was disturbed.", "rig": "The rig misbehaved."}
VOID = Key(
    "void",
    "Void…",
    "V",
    opens=[Key(name, why, str(number)) for number, (name, why) in enumerate(REASONS.items(), 7)],
)


def score_screen(study: Study, question: Question, *, homes: bool) -> Screen:
    """With `homes`, a score sends the arm home on the trial's own Go. A stop since then still holds it."""
    stages = [
        Key(stage, stage, stage[0].upper(), hint=f"{STAGE_MEANINGS[stage]}: {score:g}")
        for stage, score in study.settings.plan.scores.items()
    ]
    direct = [Key(score, score, shortcut) for score, shortcut in DIRECT_SHORTCUTS.items()]
    text = f"{question.placement.pair}: give the last stage that it reached, or a score."
    return Screen(
        f"Score trial {question.trial}",
        f"{text} The arm then goes home." if homes else text,
        [*stages, *direct, VOID],
        "end",
        picture=study.last_frame(question.trial).relative_to(study.folder).as_posix(),
        remarks=_remarks_so_far(study, question.trial),
    )


def take_score(study: Study, desk: Desk, question: Question, *, homes: bool) -> bool:
    """Return once the trial has a score: True if a key here gave it, and it is not void."""

    def answered_elsewhere() -> bool:
        return revision_of(study, question.trial) != question.revision

    key = desk.ask(score_screen(study, question, homes=homes), unless=answered_elsewhere)
    remarks = desk.pressed.remarks.model_dump() if desk.pressed else {}
    if key in REASONS:
        key, remarks = "void", remarks | {"note": f"{REASONS[key]} {remarks['note']}"[:MOST_NOTE]}
    answer = key and Answer.model_validate(remarks | {"reached": key})
    counted = bool(answer and record_score(study, question.trial, question.revision, answer, "console"))
    [trial] = study.ledger.read("SELECT * FROM scored_trials WHERE trial = ?", question.trial)
    elsewhere = (
        "" if counted else f", as given in {trial['scored_in'].title()}{' before your key' if key else ''}"
    )
    desk.tell(
        f"Trial {question.trial} is scored “{in_a_word(trial)}”{elsewhere}.",
        warning=bool(key) and not counted,
    )
    return counted and key != "void"  # what voided it may be a hand on the table


def _remarks_so_far(study: Study, trial: int) -> RemarksSoFar:
    """Those of a score that was taken back, without the reason that made it void."""
    query = "SELECT note, tags FROM scores WHERE trial = ? AND void IS NOT NULL ORDER BY number DESC"
    note, tags = (text or "" for text in next(iter(study.ledger.read(query, trial)), (None, None)))
    for reason in REASONS.values():
        note = note.removeprefix(reason).strip()
    return RemarksSoFar(trial, digest(str(study.folder), trial), note, tags.split(", ") if tags else [])
