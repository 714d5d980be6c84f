"""What a study of format 1 needs beyond the tables of `ledger-2.sql`.

Each step gets the study, and writes through its ledger's tables. The steps run in the migration's one
transaction, on the copy in memory through which an unmigrated study is read, and after each batch of rows
that is restored from a published study of format 1. So a step changes no file, and may run twice.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pairlab.store.declared_designs import keep_declared_designs
from pairlab.store.earlier_work import keep_earlier_work

if TYPE_CHECKING:
    from pairlab.store.folder import Study

STEPS: "list[Callable[[Study], None]]" = [
    keep_declared_designs,
    keep_earlier_work,
]


def run_steps(study: "Study") -> None:
    with study.ledger.transaction():
        for step in STEPS:
            step(study)
