"""In format 1, a study's one design stood for what its named checkpoints were trained on."""

from typing import TYPE_CHECKING

from pairlab.design.training_set import TrainingSet

if TYPE_CHECKING:
    from pairlab.store.folder import Study


def keep_declared_designs(study: "Study") -> None:
    """A step of the migration. It keeps the design as it is now, since a later edit trains nothing."""
    references = [recipe.checkpoint for recipe in study.settings.policies.values() if recipe.checkpoint]
    if references and len(study.draws.designs) == 1:
        [((name, _), placements)] = study.draws.demonstrations.items()
        declared = TrainingSet.of(study.draws.matrix, (one.condition for one in placements), design=name)
        for reference in references:
            study.ledger.training_sets.put(reference, declared)
