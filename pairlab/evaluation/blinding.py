"""Until a round that an operator scores has ended, nothing may say which policy ran in which trial."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pairlab.errors import UserError
from pairlab.evaluation.planned import PlannedTrial, plan_trials
from pairlab.evaluation.queue import count_scored, due_trials
from pairlab.store.folder import Study, working_on
from pairlab.store.tables.rounds import RoundRow


def refuse_while_blind(study: Study) -> None:
    if is_blind(study, plan_trials(study)):
        raise UserError(
            "The round has not ended, and a report would tell its operator which policy ran. Finish it with "
            "`pairlab evaluate`, or run `pairlab report --unblind`, which the report will then say."
        )


def is_blind(study: Study, planned_trials: Sequence[PlannedTrial]) -> bool:
    row = round_row(study, planned_trials)
    return (
        _has_a_secret(study, planned_trials)
        and (row is None or row.unblinded_after is None)
        and bool(due_trials(study, planned_trials))
    )


@contextmanager
def unblinding(folder: Path) -> Iterator[None]:
    """Allow reports on the open round from now on, unless none is written within this."""
    with working_on(folder) as study:
        planned_trials, rounds = plan_trials(study), study.ledger.rounds
        scored, _ = count_scored(study, {one.id for one in planned_trials})
        number = None
        if scored and is_blind(study, planned_trials):
            # The simulator reuses trials, so its round may have scores before it has run any.
            number = rounds.open(planned_trials[0].round, planned_trials[0].members)
            rounds.set_unblinded(number, after=scored)
        before = _report_files(study)
    try:
        yield
    finally:
        if number and _report_files(study) == before:
            rounds.set_unblinded(number, after=None)


@contextmanager
def showing_results(study: Study, planned_trials: Sequence[PlannedTrial]) -> Iterator[None]:
    """Record a look first, so that a kill cannot hide it. Take it back if the report is left as it was."""
    ledger, before = study.ledger, _report_files(study)
    with ledger.transaction():
        last_trial, row = ledger.trials.next_number() - 1, round_row(study, planned_trials)
        is_new = last_trial not in ledger.looks.last_trials()
        first_of = (
            row if row and row.reported_after is None and _has_a_secret(study, planned_trials) else None
        )
        ledger.looks.add(last_trial)
        if first_of:
            ledger.rounds.set_reported(first_of.number, after=ledger.scores.last_number())
    try:
        yield
    except BaseException:
        if _report_files(study) == before:
            if is_new:
                ledger.looks.remove(last_trial)
            if first_of:
                ledger.rounds.set_reported(first_of.number, after=None)
        raise


def since_first_report(study: Study, planned_trials: Sequence[PlannedTrial]) -> tuple[int | None, int]:
    """After how many trials the round was unblinded, if early; and how many scores have changed since."""
    row, scores = round_row(study, planned_trials), study.ledger.scores
    if row is None or row.reported_after is None or study.settings.scorer != "operator":
        return None, 0
    names = {planned.id for planned in planned_trials}
    then, now = scores.as_of(row.reported_after), scores.as_of(scores.last_number())
    shown = names & then.keys()
    # Who ran first on a placement tells who is left. Placements that were added have an order of their own.
    opened = {one.placement.id for one in planned_trials if one.id in shown}
    later = [*(one for one in planned_trials if one.id in now), *due_trials(study, planned_trials)]
    was_told = any(one.id not in shown and one.placement.id in opened for one in later)
    rescored = sum(then[name] != now.get(name) for name in shown)
    return len(shown) if was_told else row.unblinded_after, rescored


def _report_files(study: Study) -> dict[Path, int]:
    """When each was last written."""
    files = (path for path in study.report.rglob("[!.]*") if path.is_file())
    return {path: path.stat().st_mtime_ns for path in files}


def round_row(study: Study, planned_trials: Sequence[PlannedTrial]) -> RoundRow | None:
    """None until the round of these planned trials is opened."""
    return study.ledger.rounds.all().get(planned_trials[0].round)


def _has_a_secret(study: Study, planned_trials: Sequence[PlannedTrial]) -> bool:
    """A policy that was taken out of the round still counts: naming the others' trials names its own."""
    row = round_row(study, planned_trials)
    return study.settings.scorer == "operator" and len(row.members if row else planned_trials[0].members) > 1
