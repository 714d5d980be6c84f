"""A rebuilt study must know the unit in which its published trials drove a checkpoint."""

import tomllib

import tomli_w

from pairlab.hub.record import Record, checkpoint_key
from pairlab.store.folder import Study
from pairlab.training.runs import converted_mark, current_checkpoints


def with_units_as_run(settings: str, study: Study, record: Record) -> str:
    """`study.toml`'s text with a `unit` for each checkpoint in percent, on which its trials' ids rest."""
    table = tomllib.loads(settings)
    members = "".join(str(row.get("members")) for row in record.ledger.get("rounds", ()))
    for one in current_checkpoints(study):
        if one.unit == "percent":
            converted = converted_mark(record.names.get(checkpoint_key(one), "")) in members
            table["policies"][one.policy].setdefault("unit", "percent" if converted else "degrees")
    return tomli_w.dumps(table)
