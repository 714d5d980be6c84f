"""Which trial comes next."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pairlab.evaluation.planned import PlannedTrial
from pairlab.store.folder import Study


def open_trials(study: Study, planned_trials: Sequence[PlannedTrial]) -> list[PlannedTrial]:
    """Those with no score that counts, each once. One that a void trial left open goes behind the others."""
    scored, voids = (
        set(study.ledger.trials.planned_ids(void=False)),
        Counter(study.ledger.trials.planned_ids(void=True)),
    )
    found = {planned.id: planned for planned in planned_trials if planned.id not in scored}
    return sorted(found.values(), key=lambda planned: voids[planned.id])


def due_trials(study: Study, planned_trials: Sequence[PlannedTrial]) -> list[PlannedTrial]:
    """The open ones that may run now. A sequential plan goes block by block, and ends once it is decided."""
    if study.settings.plan.aim == "best":
        from pairlab.evaluation.choosing import chosen_trials  # loads NumPy, which `status` can often spare

        return open_trials(study, chosen_trials(study, planned_trials))
    pending = open_trials(study, planned_trials)
    if not (pending and study.settings.plan.sequential):
        return pending
    block = min(planned.block for planned in pending)
    has_candidates = any(
        planned.checkpoint.comparator for planned in planned_trials
    )  # those are judged on the whole plan
    if not has_candidates and _decided(
        study, [planned for planned in planned_trials if planned.block < block]
    ):
        return []
    return [planned for planned in pending if planned.block == block]


def foreseeable_trials(study: Study, planned_trials: Sequence[PlannedTrial]) -> list[PlannedTrial]:
    """The open ones that are worth playing ahead. Most trials of a plan that picks the best never run."""
    return [] if study.settings.plan.aim == "best" else open_trials(study, planned_trials)


def in_running_order(study: Study, planned_trials: Sequence[PlannedTrial]) -> Sequence[PlannedTrial]:
    """Where policies need not take turns, each checkpoint's together, so that it is loaded once."""
    if study.settings.policies_take_turns:
        return planned_trials
    return sorted(planned_trials, key=lambda planned: str(planned.checkpoint.folder))


def trial_queue(study: Study, planned_trials: Sequence[PlannedTrial]) -> Iterator[PlannedTrial]:
    """Each of these as it falls due. Score each before asking for the next."""
    while due := due_trials(study, planned_trials):
        yield from due


def count_scored(study: Study, names: set[str]) -> tuple[int, int]:
    """How many of these planned trials have a score that counts, and how many there may be in the end."""
    done = len(names.intersection(study.ledger.trials.planned_ids(void=False)))
    if not (budget := study.settings.plan.budget):
        return done, len(names)
    # Trials of an earlier plan count too, and may be more than the budget.
    return done, max(budget, len(names & study.ledger.trials.tried()))


def _decided(study: Study, planned_trials: Sequence[PlannedTrial]) -> bool:
    # These load pandas, which `status` on a fixed plan has no need of.
    from pairlab.analysis.sequential import all_decided
    from pairlab.evaluation.results import study_facts, trial_table

    return bool(planned_trials) and all_decided(trial_table(study, planned_trials), study_facts(study))
