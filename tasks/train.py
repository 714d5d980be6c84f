"""Train one run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress

import httpx
from prefect import get_run_logger, task
from prefect.artifacts import create_image_artifact

from pairlab.errors import UserError
from pairlab.evaluation.limits import check_size
from pairlab.machine import visible_gpus
from pairlab.policies.manifest import Manifest
from pairlab.report.tables import markdown_text
from pairlab.store.folder import Study
from pairlab.training.run import Progress, RunSpec, check_recipe, train_run
from tasks.options import UNCACHED
from tasks.ui.images import data_url
from tasks.ui.progress import progress


@task(name="check recipes", **UNCACHED)
def check_recipes(study: Study, policies: Iterable[str]) -> None:
    """Find what would stop a run before any of them has taken hours."""
    check_size(study.draws)
    for name in sorted(set(policies)):
        try:
            check_recipe(
                study.settings.policies[name].located(study.folder), list(study.settings.rig.cameras)
            )
        except UserError as mistake:
            raise UserError(f"Policy {name!r}: {mistake}") from None


@task(name="train", **UNCACHED)
def train(spec: RunSpec, title: str, on_progress: Callable[[Progress], object] = bool) -> list[Manifest]:
    with _own_gpu(), progress(f"Training {title}", total=spec.recipe.resolved().steps) as meter:

        def show(state: Progress) -> None:
            meter.reach(state.step, of=state.steps, detail=f"loss {state.loss:.3f}")
            on_progress(state)

        manifests = train_run(spec, show)
    get_run_logger().info("Trained for %s steps in %.0f s.", manifests[-1].step, manifests[-1].seconds)
    return manifests


@task(name="show loss curve", **UNCACHED)
def show_losses(title: str, manifest: Manifest) -> None:
    from pairlab.report.figures.curves import loss_image  # loads matplotlib

    with suppress(httpx.HTTPError):  # a run is not failed for its image
        create_image_artifact(
            data_url(loss_image(title, manifest.losses), "png"),
            key="loss",
            description=markdown_text(title),
        )


@contextmanager
def _own_gpu() -> Iterator[None]:
    """Wait until no other run, of a worker or of a command, has the GPU that this one will take."""
    gpus = visible_gpus()
    with gpus[0].booking() if gpus else nullcontext():
        yield
