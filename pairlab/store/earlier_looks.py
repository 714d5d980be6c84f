"""Before format 3, the ledger did not keep its looks at the results."""

import csv
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pairlab.store.folder import Study


def keep_earlier_looks(study: "Study") -> None:
    """A step of the migration. A round's first report is on record, and the last one lies in its folder."""
    ledger = study.ledger
    for row in ledger.rounds.all().values():
        if row.reported_after:
            ledger.looks.add(ledger.scores.last_trial_by(row.reported_after))
    if (study.report / "summary.json").exists():
        ledger.looks.add(_last_shown(study.report / "trials.csv", ledger.trials.next_number() - 1))


def _last_shown(sheet: Path, last_trial: int) -> int:
    """Trials may have run since the report. One whose sheet cannot be read is taken to show them all."""
    with suppress(OSError, ValueError, KeyError, csv.Error), sheet.open(encoding="utf-8", newline="") as file:
        return min(max(int(row["trial"]) for row in csv.DictReader(file, restval="")), last_trial)
    return last_trial
