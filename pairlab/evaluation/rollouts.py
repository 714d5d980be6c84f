"""Which episode of the rollouts' dataset shows which trial. It names no policy."""

import logging
from collections.abc import Collection, Mapping

from pairlab.damage import DamageError
from pairlab.dataset.clips import Clip, clips
from pairlab.store.folder import Study

_log = logging.getLogger(__name__)


def commit_rollouts(study: Study, trials: Mapping[int, int]) -> None:
    """`trials` gives the trial of each episode in the draft."""
    if trials:
        with study.rollout_dataset.appending(min(trials)):
            study.ledger.rollouts.add(trials)


def trial_clips(study: Study, among: Collection[int] | None = None) -> dict[int, dict[str, Clip]]:
    """By trial, and then by camera. None where the rollouts are damaged, since no score rests on them."""
    trials = study.ledger.rollouts.trials()
    if among is not None:
        trials = {episode: trial for episode, trial in trials.items() if trial in among}
    try:
        found = clips(study.rollout_dataset, None if among is None else trials)
    except DamageError as damage:
        _log.warning("The trials' videos are left out. %s", damage)
        return {}
    return {trial: found[episode] for episode, trial in trials.items() if episode in found}
