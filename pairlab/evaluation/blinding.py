"""Until a round that an operator scores has ended, nothing may say which policy ran in which trial."""

from collections.abc import Sequence

from pairlab.errors import UserError
from pairlab.evaluation.planned import PlannedTrial, plan_trials
from pairlab.evaluation.queue import count_scored, due_trials
from pairlab.evaluation.trials import open_round
from pairlab.store.folder import Study


def refuse_while_blind(study: Study) -> None:
    if _is_blind(study, plan_trials(study)):
        raise UserError(
            "The round has not ended, and a report would tell its operator which policy ran. Finish it with "
            "`pairlab evaluate`, or run `pairlab report --unblind`, which the report will then say."
        )


def unblind(study: Study) -> None:
    if _is_blind(study, planned_trials := plan_trials(study)):
        scored, _ = count_scored(study, {planned.id for planned in planned_trials})
        with study.ledger.transaction() as ledger:
            number = open_round(ledger, planned_trials[0])
            ledger.execute("UPDATE rounds SET unblinded_after = ? WHERE number = ?", (scored, number))


def unblinded_after(study: Study, planned_trials: Sequence[PlannedTrial]) -> int | None:
    """How many trials were scored when a report showed the policies, if scoring went on after that."""
    rounds = study.ledger.read("SELECT * FROM rounds WHERE checkpoints = ?", planned_trials[0].round)
    if not rounds or rounds[0]["reported_after"] is None or rounds[0]["unblinded_after"] is not None:
        return rounds[0]["unblinded_after"] if rounds else None
    query = "SELECT trial, number FROM scores JOIN trials USING (trial) WHERE round = ?"
    scores, last_blind = study.ledger.read(query, rounds[0]["number"]), rounds[0]["reported_after"]
    if all(score["number"] <= last_blind for score in scores):
        return None
    return len({score["trial"] for score in scores if score["number"] <= last_blind})


def note_reported(study: Study, planned_trials: Sequence[PlannedTrial]) -> None:
    if _has_a_secret(study, planned_trials):
        with study.ledger.transaction() as ledger:
            ledger.execute(
                "UPDATE rounds SET reported_after = (SELECT max(number) FROM scores) "
                "WHERE checkpoints = ? AND reported_after IS NULL",
                (planned_trials[0].round,),
            )


def _is_blind(study: Study, planned_trials: Sequence[PlannedTrial]) -> bool:
    return (
        _has_a_secret(study, planned_trials)
        and unblinded_after(study, planned_trials) is None
        and bool(due_trials(study, planned_trials))
    )


def _has_a_secret(study: Study, planned_trials: Sequence[PlannedTrial]) -> bool:
    return study.settings.scorer == "operator" and len(planned_trials[0].members) > 1
