"""Changing a trial's score afterwards, from its video."""

from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.queue import due_trials
from pairlab.evaluation.scores import Answer, add_score
from pairlab.store.folder import Study
from pairlab.store.tables.trials import TrialRow


def scored_trial(study: Study, trial: int) -> TrialRow:
    if not (row := study.ledger.trials.get(trial)):
        raise UserError(f"The study has no trial {trial}.")
    return row


def why_it_stays_void(study: Study, trial: TrialRow) -> str | None:
    """None for a trial that is not void, or whose void may be taken back."""
    if trial.void and (rerun := study.ledger.trials.rerun_of(trial)):
        return f"It was run again as trial {rerun}, so it stays void."
    if trial.void and trial.scored_in == "rig":
        return "The rig failed during it, so it stays void."
    return None


def rescore(study: Study, number: int, revision: int, answer: Answer, *, in_sitting: bool) -> None:
    """Store the answer, or say why not. A score for a void trial takes the void back."""
    if not answer.scorer.strip():
        raise UserError("Give your name, so that the score is credited to you.")
    if answer.reached == "void" and not answer.note.strip():
        raise UserError("Say why the trial is void.")
    with study.ledger.transaction():  # the table records nothing while these checks run
        trial = scored_trial(study, number)
        if trial.revision != revision:
            raise UserError(
                "Its score was changed elsewhere, as this card now shows. Check it, and save again."
            )
        if reason := why_it_stays_void(study, trial):
            raise UserError(reason)
        if trial.void and in_sitting and not _first_tries_are_due(study):
            raise UserError(
                "The table may be running it again right now. To take the void back, end the sitting "
                "before its turn and run `pairlab review`."
            )
        add_score(study, number, answer, "review")


def _first_tries_are_due(study: Study) -> bool:
    """While any are, the table has not begun to run a void trial again: those go behind the others."""
    tried = study.ledger.trials.tried()
    return any(planned.id not in tried for planned in due_trials(study, plan_trials(study)))
