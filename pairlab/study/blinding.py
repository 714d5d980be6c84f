"""Until a round that an operator scores has ended, nothing may say which policy ran in which trial."""

from collections.abc import Sequence

from pairlab.errors import UserError
from pairlab.study.agenda import count_scored, due_slots
from pairlab.study.folder import Study
from pairlab.study.slots import Slot, planned_slots
from pairlab.study.trials import open_round


def refuse_while_blind(study: Study) -> None:
    if _is_blind(study, planned_slots(study)):
        raise UserError(
            "The round has not ended, and a report would tell its operator which policy ran. Finish it with "
            "`pairlab evaluate`, or run `pairlab report --unblind`, which the report will then say."
        )


def unblind(study: Study) -> None:
    if _is_blind(study, slots := planned_slots(study)):
        scored, _ = count_scored(study, slots)
        with study.ledger.transaction() as ledger:
            number = open_round(ledger, slots[0])
            ledger.execute("UPDATE rounds SET unblinded_after = ? WHERE number = ?", (scored, number))


def unblinded_after(study: Study, slots: Sequence[Slot]) -> int | None:
    """How many trials were scored when this round was unblinded early, if it was."""
    rows = study.ledger.read("SELECT unblinded_after FROM rounds WHERE checkpoints = ?", slots[0].round)
    return rows[0][0] if rows else None


def _is_blind(study: Study, slots: Sequence[Slot]) -> bool:
    return (
        study.settings.scorer == "operator"
        and len({slot.checkpoint.manifest.id for slot in slots}) > 1
        and unblinded_after(study, slots) is None
        and bool(due_slots(study, slots))
    )
