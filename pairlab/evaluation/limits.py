"""Refuse a study that could be trained and tried, but never reported."""

from pairlab.errors import UserError
from pairlab.store.draws import Draws

MAX_TRIALS_IN_ALL = 1_000_000


def check_size(draws: Draws) -> None:
    settings, trials_a_checkpoint = draws.settings, len(draws.plan.placements)
    recipes, designs, seeds = settings.policies.values(), len(settings.designs), len(settings.training.seeds)
    checkpoints = sum(1 if one.checkpoint else designs * seeds * one.checkpoints for one in recipes)
    if checkpoints * trials_a_checkpoint > MAX_TRIALS_IN_ALL:
        raise UserError(
            f"{checkpoints:,} checkpoints with {trials_a_checkpoint:,} trials each are over the limit of "
            f"{MAX_TRIALS_IN_ALL:,} trials. Use fewer seeds, checkpoints or trials."
        )
