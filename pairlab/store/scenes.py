"""A study's scenes. One that did work before the simulator drew factors keeps the plain scene."""

import json

from pairlab.config.scene import Scenes
from pairlab.config.study import StudySettings
from pairlab.store.identities import Identities
from pairlab.store.ledger import Ledger

KEY = "drawn factors"


def study_scenes(settings: StudySettings, ledger: Ledger, identities: Identities) -> Scenes:
    return Scenes(
        settings,
        first=identities.to_first(settings.matrix),
        drawing=settings.rig.simulated and bool(settings.factors) and not _began_plain(settings, ledger),
    )


def keep_scenes(ledger: Ledger, scenes: Scenes) -> None:
    """For a study that only evaluates, and so has no episode to tell how it began."""
    if scenes.drawing and not ledger.draws.get(KEY):
        ledger.draws.add({KEY: "true"})


def _began_plain(settings: StudySettings, ledger: Ledger) -> bool:
    if episodes := ledger.episodes.all():
        return KEY not in json.loads(episodes[0].conditions)
    only_evaluates = all(recipe.checkpoint for recipe in settings.policies.values())
    return only_evaluates and bool(ledger.trials.changes()) and not ledger.draws.get(KEY)
