"""Further raters' scores in the ledger."""

from pairlab.store.folder import Study


def rated_scores(study: Study) -> dict[str, dict[int, float]]:
    """By rater, each trial's score under the plan's rubric."""
    return {}
