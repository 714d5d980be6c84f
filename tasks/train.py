"""Train one run."""

from collections.abc import Iterable

from prefect import get_run_logger, task

from pairlab.errors import UserError
from pairlab.study.folder import Study
from pairlab.training.manifest import Manifest
from pairlab.training.run import Progress, RunSpec, check_recipe, train_run
from tasks.options import UNCACHED
from tasks.progress import progress


@task(name="check recipes", **UNCACHED)
def check_recipes(study: Study, policies: Iterable[str]) -> None:
    """Find what would stop a run before any of them has taken hours."""
    for name in sorted(set(policies)):
        try:
            check_recipe(
                study.settings.policies[name].located(study.folder), list(study.settings.rig.cameras)
            )
        except UserError as mistake:
            raise UserError(f"Policy {name!r}: {mistake}") from None


@task(name="train", **UNCACHED)
def train(spec: RunSpec, title: str) -> list[Manifest]:
    logger = get_run_logger()
    with progress(f"Training {title}", total=1) as meter:

        def show(state: Progress) -> None:
            meter.reach(state.step, of=state.steps, detail=f"loss {state.loss:.3f}")

        manifests = train_run(spec, show)
    logger.info("Trained for %s steps in %.0f s.", manifests[-1].step, manifests[-1].seconds)
    return manifests
