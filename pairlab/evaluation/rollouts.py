"""Which episode of the rollouts' dataset shows which trial. It names no policy."""

from collections.abc import Collection, Mapping

from pairlab.dataset.clips import Clip, clips
from pairlab.store.folder import Study


def commit_rollouts(study: Study, trials: Mapping[int, int]) -> None:
    """`trials` gives the trial of each episode in the draft. A row alone counts for nothing."""
    if trials:
        study.rollout_dataset.check_draft(min(trials))
        with study.ledger.transaction() as ledger:
            ledger.executemany("INSERT OR REPLACE INTO rollouts VALUES (?, ?)", trials.items())
        study.rollout_dataset.commit_draft()


def trial_clips(study: Study, among: Collection[int] | None = None) -> dict[int, dict[str, Clip]]:
    """By trial, and then by camera."""
    rows = study.ledger.read("SELECT episode, trial FROM rollouts")
    if among is not None:
        rows = [row for row in rows if row["trial"] in among]
    found = clips(study.rollout_dataset, None if among is None else [row["episode"] for row in rows])
    return {trial: found[episode] for episode, trial in rows if episode in found}
