"""Until a round that an operator scores has ended, nothing may say which policy ran in which trial."""

from collections.abc import Sequence

from pairlab.errors import UserError
from pairlab.evaluation.planned import PlannedTrial, plan_trials
from pairlab.evaluation.queue import count_scored, due_trials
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
        rounds, first = study.ledger.rounds, planned_trials[0]
        with study.ledger.transaction():
            rounds.set_unblinded(rounds.open(first.round, first.members), after=scored)


def unblinded_after(study: Study, planned_trials: Sequence[PlannedTrial]) -> int | None:
    """How many trials were scored when a report showed the policies, if scoring went on after that."""
    row = study.ledger.rounds.all().get(planned_trials[0].round)
    if row is None or row.reported_after is None or row.unblinded_after is not None:
        return row.unblinded_after if row else None
    trials = study.ledger.scores.trials_in(row.number)
    blind = [trial for number, trial in trials.items() if number <= row.reported_after]
    return None if len(blind) == len(trials) else len(set(blind))


def note_reported(study: Study, planned_trials: Sequence[PlannedTrial]) -> None:
    if _has_a_secret(study, planned_trials):
        study.ledger.rounds.set_reported(planned_trials[0].round)


def _is_blind(study: Study, planned_trials: Sequence[PlannedTrial]) -> bool:
    return (
        _has_a_secret(study, planned_trials)
        and unblinded_after(study, planned_trials) is None
        and bool(due_trials(study, planned_trials))
    )


def _has_a_secret(study: Study, planned_trials: Sequence[PlannedTrial]) -> bool:
    return study.settings.scorer == "operator" and len(planned_trials[0].members) > 1
