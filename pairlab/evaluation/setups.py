"""A round's setup: its policies, and what could change a trial's outcome without being part of its id."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ValidationError

from pairlab.analysis.facts import Amendment
from pairlab.analysis.family import planned_comparisons
from pairlab.evaluation.planned import Lineup
from pairlab.naming import digest
from pairlab.store.folder import Study
from pairlab.store.stored_files import TAUGHT
from pairlab.training.runs import current_checkpoints
from pairlab.wording import counted, listed

_GUARDS = {
    "speed": ("The guards' speed limit", " degrees a second"),
    "floor_slack": ("The guards' floor slack", " m"),
    "load": ("The guards' load limit", ""),
}
"""The others only make a trial void."""
_POSES = {"wrist": "The wrist", "floor": "The floor", "home": "The start pose"}


class Policies(BaseModel):
    names: list[str]
    """One for each checkpoint."""
    family: int
    """How many comparisons are planned."""


class Table(BaseModel):
    """Empty for the simulator."""

    guards: dict[str, float] = {}
    poses: dict[str, str] = {}
    """Digests, as are the cameras' reference images."""
    cameras: dict[str, str] = {}
    servers: int = 0


class Setup(BaseModel):
    policies: Policies
    table: Table
    seen_to: int
    """The last trial that had been shown by then."""


def policies_of(study: Study) -> Policies:
    checkpoints = current_checkpoints(study)
    entries = list(dict.fromkeys((one.policy, one.design or None) for one in checkpoints))
    family = len(planned_comparisons(entries, study.settings.plan.comparisons))
    return Policies(names=sorted(one.policy for one in checkpoints), family=family)


def table_of(study: Study, taught: Mapping[str, Any]) -> Table:
    """`taught` holds the poses that the rig moves by."""
    rig = study.settings.rig
    if rig.simulated:
        return Table()
    images = {row.path: row.digest for row in study.ledger.files.within(TAUGHT)}
    references = {name: images.get(f"{TAUGHT}/reference-{name}.png") for name in rig.cameras}
    return Table(
        guards=rig.guards.model_dump(include=set(_GUARDS)),
        poses={name: digest(taught[name]) for name in _POSES if name in taught},
        cameras={name: image[:12] for name, image in references.items() if image},
        servers=len(study.settings.inference.servers),
    )


def note_setup(study: Study, round_number: int, policies: Policies, table: Table | None = None) -> None:
    """Keep it, if it is not the round's last. Without `table`, no trial is being run, so that stays."""
    with study.ledger.transaction():
        last = next(reversed(_setups(study, round_number)), None)
        if table is None:
            table = last.table if last else Table()
        if not last or (last.policies, last.table) != (policies, table):
            looks = study.ledger.looks.last_trials() if last else []  # the first setup amends nothing
            setup = Setup(policies=policies, table=table, seen_to=max(looks, default=0))
            study.ledger.setups.add(round_number, setup.model_dump_json())


def largest_family(study: Study) -> int:
    """The most comparisons that the present round has had."""
    row = study.ledger.rounds.all().get(Lineup(study).round)
    return max((setup.policies.family for setup in _setups(study, row.number)), default=0) if row else 0


def setup_amendments(study: Study, round_number: int, first_trial: int) -> Iterator[Amendment]:
    """`first_trial` is the first of those that are reported."""
    rows = study.ledger.setups.of(round_number)
    for (old, new), row in zip(pairwise(_setups(study, round_number)), rows[1:], strict=True):
        if changes := [*_policy_changes(old.policies, new.policies), *_table_changes(old.table, new.table)]:
            yield Amendment(row.noted_at, row.after_trials, changes, after_results=new.seen_to >= first_trial)


def _setups(study: Study, round_number: int) -> list[Setup]:
    try:
        return [Setup.model_validate_json(row.record) for row in study.ledger.setups.of(round_number)]
    except ValidationError:
        raise study.ledger.damaged("a row of setups is no setup") from None


def _policy_changes(old: Policies, new: Policies) -> Iterator[str]:
    """Where the number of checkpoints is the same, a policy was only renamed."""
    for more, fewer, verb in ((old, new, "taken out of"), (new, old, "put back into")):
        if (count := len(more.names) - len(fewer.names)) > 0:
            names = listed(list(Counter(more.names) - Counter(fewer.names)))
            yield (
                f"{counted(count, 'checkpoint')} of {names} {'was' if count == 1 else 'were'} {verb} the "
                "round."
            )


def _table_changes(old: Table, new: Table) -> Iterator[str]:
    if not old.guards:  # nothing is on record to compare with
        return
    for key, (subject, unit) in _GUARDS.items():
        if (before := old.guards.get(key, 0)) != (after := new.guards.get(key, 0)):
            yield f"{subject} went from {before:g} to {after:g}{unit}."
    for key, subject in _POSES.items():
        if old.poses.get(key) != new.poses.get(key):
            yield f"{subject} was taught again."
    for name, image in old.cameras.items():
        if new.cameras.get(name, image) != image:
            yield f"The camera {name} got a new reference image, so its view may differ."
    if old.servers != new.servers:
        yield f"The policies served from another machine went from {old.servers} to {new.servers}."
