"""Refuse a study that could be trained and tried, but never reported."""

from pairlab.design.settings import MIN_TRIALS_A_CONTENDER
from pairlab.errors import UserError
from pairlab.store.draws import Draws

MAX_TRIALS_IN_ALL = 1_000_000
MAX_CONTENDERS = 100


def check_size(draws: Draws) -> None:
    settings, trials_a_checkpoint = draws.settings, len(draws.plan.placements)
    recipes, designs, seeds = settings.policies.values(), len(settings.designs), len(settings.training.seeds)
    checkpoints = sum(1 if one.checkpoint else designs * seeds * one.checkpoints for one in recipes)
    if settings.plan.budget and recipes:
        # A named folder may hold several, which are counted once it is read.
        check_contenders(max(checkpoints, 1 + any(one.checkpoint for one in recipes)), settings.plan.budget)
    if checkpoints * trials_a_checkpoint > MAX_TRIALS_IN_ALL:
        raise UserError(
            f"{checkpoints:,} checkpoints with {trials_a_checkpoint:,} trials each are over the limit of "
            f"{MAX_TRIALS_IN_ALL:,} trials. Use fewer seeds, checkpoints or trials."
        )


def check_contenders(count: int, budget: int) -> None:
    """For a plan that picks the best."""
    if count < 2:
        raise UserError(
            'A plan with aim = "best" needs at least two different checkpoints, and the study has one. Add a '
            "policy, keep more with `checkpoints`, or give `checkpoint` the folder of a whole training run."
        )
    if count > MAX_CONTENDERS:
        raise UserError(
            f"A plan picks the best of at most {MAX_CONTENDERS} checkpoints, and the study has {count:,}. "
            "Use fewer seeds or checkpoints."
        )
    if budget < (least := MIN_TRIALS_A_CONTENDER * count):
        raise UserError(
            f'With aim = "best", `trials` is the budget of all checkpoints together, and {count} of them '
            f"need at least {least}. Raise it from {budget} in [plan]: about 20 a checkpoint is a fair start."
        )
