"""A study's scenes. One that did work before the simulator drew factors keeps the plain scene."""

import json
from typing import TYPE_CHECKING

from pairlab.config.scene import Scenes
from pairlab.config.study import StudySettings
from pairlab.store.identities import Identities
from pairlab.store.ledger import Ledger

if TYPE_CHECKING:
    from pairlab.store.folder import Study

KEY = "drawn factors"


def study_scenes(settings: StudySettings, ledger: Ledger, identities: Identities) -> Scenes:
    return Scenes(
        settings,
        first=identities.to_first(settings.matrix),
        drawing=settings.rig.simulated and bool(settings.factors) and not _began_plain(ledger),
    )


def keep_plain_scene(study: "Study") -> None:
    """A step of the migration, for a study that only evaluated, and has no episode to tell how it began."""
    if study.ledger.trials.changes() and not study.ledger.episodes.all():
        study.ledger.draws.add({KEY: "false"})


def _began_plain(ledger: Ledger) -> bool:
    if episodes := ledger.episodes.all():
        return KEY not in json.loads(episodes[0].conditions)
    return ledger.draws.get(KEY) == "false"
