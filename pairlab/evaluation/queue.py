"""Which trial comes next."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pairlab.evaluation.planned import Slot
from pairlab.evaluation.trials import slots_with
from pairlab.store.folder import Study


def open_slots(study: Study, slots: Sequence[Slot]) -> list[Slot]:
    """Those with no score that counts, each once. One that a void trial left open goes behind the others."""
    scored, voids = set(slots_with(study, void=False)), Counter(slots_with(study, void=True))
    found = {slot.id: slot for slot in slots if slot.id not in scored}
    return sorted(found.values(), key=lambda slot: voids[slot.id])


def due_slots(study: Study, slots: Sequence[Slot]) -> list[Slot]:
    """The open ones that may run now. A sequential plan goes block by block, and ends once it is decided."""
    pending = open_slots(study, slots)
    if not (pending and study.settings.plan.sequential):
        return pending
    block = min(slot.block for slot in pending)
    has_candidates = any(slot.checkpoint.comparator for slot in slots)  # those are judged on the whole plan
    if not has_candidates and _decided(study, [slot for slot in slots if slot.block < block]):
        return []
    return [slot for slot in pending if slot.block == block]


def in_running_order(study: Study, slots: Sequence[Slot]) -> Sequence[Slot]:
    """Where policies need not take turns, each checkpoint's together, so that it is loaded once."""
    if study.settings.policies_take_turns:
        return slots
    return sorted(slots, key=lambda slot: str(slot.checkpoint.folder))


def agenda(study: Study, slots: Sequence[Slot]) -> Iterator[Slot]:
    """Each of `slots` as it falls due. Score each before asking for the next."""
    while due := due_slots(study, slots):
        yield from due


def count_scored(study: Study, names: set[str]) -> tuple[int, int]:
    """How many of these slots have a score that counts, and how many there are."""
    return len(names.intersection(slots_with(study, void=False))), len(names)


def _decided(study: Study, slots: Sequence[Slot]) -> bool:
    # These load pandas, which `status` on a fixed plan has no need of.
    from pairlab.analysis.sequential import all_decided
    from pairlab.evaluation.results import study_facts, trial_table

    return bool(slots) and all_decided(trial_table(study, slots), study_facts(study))
