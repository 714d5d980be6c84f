"""Before format 3, the ledger did not keep its looks at the results."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pairlab.store.folder import Study


def keep_earlier_looks(study: "Study") -> None:
    """A step of the migration. A round's first report is on record, and the last is taken to show all."""
    ledger = study.ledger
    for row in ledger.rounds.all().values():
        if row.reported_after:
            ledger.looks.add(ledger.scores.last_trial_by(row.reported_after))
    if (study.report / "summary.json").exists():
        ledger.looks.add(ledger.trials.next_number() - 1)
