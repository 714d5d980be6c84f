"""Which trial comes next."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from pairlab.study.folder import Study
from pairlab.study.slots import Slot, planned_slots
from pairlab.study.trials import trials_by_slot


def open_slots(study: Study, slots: Sequence[Slot]) -> list[Slot]:
    """Those with no score that counts, each once."""
    scored = {slot for slot, trials in trials_by_slot(study).items() if any(t["void"] == 0 for t in trials)}
    return list({slot.id: slot for slot in slots if slot.id not in scored}.values())


def agenda(study: Study) -> Iterator[Slot]:
    """The open slots in the plan's order. Score each before asking for the next.

    Those left open by a void trial come round again at the end. A sequential plan takes its blocks
    strictly in order, and ends once its comparisons are decided.
    """
    slots = planned_slots(study)
    if not study.settings.policies_take_turns:
        slots.sort(key=lambda slot: slot.checkpoint.folder)
    while pending := open_slots(study, slots):
        if study.settings.plan.sequential:
            number, block = next(groupby(pending, key=lambda slot: slot.block))
            if _decided(study, [slot for slot in slots if slot.block < number]):
                return
            pending = list(block)
        yield from pending


def _decided(study: Study, slots: Sequence[Slot]) -> bool:
    # These load pandas, which `status` on a fixed plan has no need of.
    from pairlab.analysis.sequential import all_decided
    from pairlab.study.results import study_facts, trial_table

    return bool(slots) and all_decided(trial_table(study, slots), study_facts(study))
