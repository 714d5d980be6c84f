"""In format 1, a study's one design stood for what its named checkpoints were trained on."""

from typing import TYPE_CHECKING

from pairlab.design.training_set import TrainingSet

if TYPE_CHECKING:
    from pairlab.store.folder import Study


def keep_declared_designs(study: "Study") -> None:
    """A step of the migration. It keeps the design as it is now, since a later edit trains nothing."""
    references = [recipe.checkpoint for recipe in study.settings.policies.values() if recipe.checkpoint]
    names = [name for name, design in study.settings.designs.items() if not design.redraw]
    if references and len(names) > 1:  # the others were added since the upgrade
        names = list(filter(study.draws.was_drawn_before, names))
    if references and len(names) == 1:
        placements = study.draws.demonstrations[name := names[0], None]
        declared = TrainingSet.of(study.draws.matrix, (one.condition for one in placements), design=name)
        for reference in references:
            study.ledger.training_sets.put(reference, declared)
