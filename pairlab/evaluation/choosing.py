"""The trials that are due under a plan that picks the best. They follow from the ledger alone."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import attrgetter

import numpy as np

from pairlab.analysis.posterior import Posterior, Tally
from pairlab.analysis.top_two import is_settled, next_two
from pairlab.design.settings import CHECKPOINTS_A_PLACEMENT
from pairlab.evaluation.limits import check_contenders
from pairlab.evaluation.planned import PlannedTrial
from pairlab.store.folder import Study

Block = Sequence[PlannedTrial]


def chosen_trials(study: Study, planned_trials: Sequence[PlannedTrial]) -> list[PlannedTrial]:
    """Those that were begun, and those that come next. Once the plan has ended, all have a score."""
    plan, by_id = study.settings.plan, {planned.id: planned for planned in planned_trials}
    blocks = [list(block) for _, block in groupby(by_id.values(), attrgetter("block"))]
    assert plan.budget
    check_contenders(len(blocks[0]), plan.budget)
    rows = [row for row in study.ledger.trials.all() if row.planned in by_id]
    begun, stages = {row.planned: by_id[row.planned] for row in rows}, plan.stage_by_any_name
    scores = {
        row.planned: stages[row.stage].score if row.stage else row.score or 0.0
        for row in rows
        if row.void == 0
    }

    def posterior(block: Block, names: Sequence[str]) -> Posterior:
        return _posterior(block, [by_id[name] for name in names], scores)

    block = next((b for b in blocks if sum(one.id in begun for one in b) < CHECKPOINTS_A_PLACEMENT), None)
    if block is None or any(one.block != block[0].block for name, one in begun.items() if name not in scores):
        return list(begun.values())  # a void trial runs again first, since its score decides who is next
    # Its two are chosen without its own first score, so that they are the same after a kill.
    before = posterior(block, [name for name in scores if by_id[name].block != block[0].block])
    if is_settled(before, plan.alpha) and is_settled(posterior(block, list(scores)), plan.alpha):
        return list(begun.values())
    places = CHECKPOINTS_A_PLACEMENT - sum(one.id in begun for one in block)
    # A block's order is drawn, so going first says nothing of who leads.
    new = [block[number] for number in sorted(next_two(before)) if block[number].id not in begun]
    return [*begun.values(), *new[: max(min(places, plan.budget - len(begun)), 0)]]


def _posterior(block: Block, scored: Sequence[PlannedTrial], scores: Mapping[str, float]) -> Posterior:
    """Of the checkpoints in the block's order."""
    numbers = {id(planned.checkpoint): number for number, planned in enumerate(block)}
    checkpoints = np.array([numbers[id(planned.checkpoint)] for planned in scored], int)
    return Posterior(Tally.of(checkpoints, np.array([scores[one.id] for one in scored]), len(block)))
