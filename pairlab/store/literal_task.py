"""Format 1 knew no fields in a task. Where work was done with one that has braces, they stay plain text."""

import json

from pairlab.store.ledger import Ledger

KEY = "literal task"


def literal_task(ledger: Ledger, task: str) -> object:
    """That task, or None. It is settled when a pairlab that knows fields first works on the study."""
    if not {"{", "}"} & set(task):
        return None
    if kept := ledger.draws.get(KEY):
        return json.loads(kept)
    if episodes := ledger.episodes.all():
        return json.loads(episodes[0].conditions)["task"]
    return task if ledger.trials.changes() else None


def keep_literal_task(ledger: Ledger, task: str) -> None:
    if not ledger.draws.get(KEY):
        ledger.draws.add({KEY: json.dumps(literal_task(ledger, task))})
