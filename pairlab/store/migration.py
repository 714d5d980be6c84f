"""What a study of an earlier format needs beyond the new tables.

Each step gets the study, and writes through its ledger's tables. The steps run in the migration's one
transaction, on the copy in memory through which an unmigrated study is read, and after each batch of rows
that is restored from a published study of that format. So a step changes no file, and may run twice.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pairlab.store.declared_designs import keep_declared_designs
from pairlab.store.earlier_looks import keep_earlier_looks
from pairlab.store.earlier_work import keep_earlier_work
from pairlab.store.scenes import keep_plain_scene

if TYPE_CHECKING:
    from pairlab.store.folder import Study

STEPS: "list[tuple[int, Callable[[Study], None]]]" = [
    (2, keep_declared_designs),
    (2, keep_earlier_work),
    (3, keep_earlier_looks),
    (3, keep_plain_scene),
]
"""Each with the format that it leads to."""


def run_steps(study: "Study", version: int) -> None:
    """Those that a study of this format has not had."""
    with study.ledger.transaction():
        for leads_to, step in STEPS:
            if version < leads_to:
                step(study)
