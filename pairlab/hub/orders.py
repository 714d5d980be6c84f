"""A training run for a machine that shares no folder with the study."""

from pathlib import Path

from pydantic import BaseModel, Field

from pairlab.config.hub import HubSettings, Pinned
from pairlab.config.options import refuse_code
from pairlab.config.recipe import Recipe
from pairlab.design.training_set import TrainingSet
from pairlab.errors import UserError
from pairlab.hub.datasets import fetch_dataset
from pairlab.hub.portable import is_on_hub
from pairlab.hub.runs import fetch_run, pushed_run
from pairlab.store.folder import Study
from pairlab.training.run import RunSpec
from pairlab.training.runs import Run, run_spec


class RunOrder(BaseModel):
    """It holds no path and no token: each worker logs in to the Hub itself."""

    id: str = Field(pattern=r"^[0-9a-f]+$")
    title: str
    hub: HubSettings
    dataset: Pinned
    dataset_revision: str
    recipe: Recipe
    episodes: list[int]
    trained_on: TrainingSet | None = None
    on_arm: list[str] = []
    seed: int
    cache_gb: float


def order_for(study: Study, run: Run, hub: HubSettings, dataset: Pinned) -> RunOrder:
    refuse_code(run.recipe.options)
    paths = [
        value for value in run.recipe.options.values() if isinstance(value, str) and Path(value).is_absolute()
    ]
    for weights in filter(None, (run.recipe.base, run.recipe.backbone, *paths)):
        if not is_on_hub(weights, study.folder):
            raise UserError(
                f"A worker cannot read the folder {weights}. Push it to the Hub and name its repo."
            )
    inputs = {
        name: value for name, value in run_spec(study, run) if name not in ("dataset", "output", "cache")
    }
    return RunOrder(id=run.id, title=str(run), hub=hub, dataset=dataset, **inputs)


def fetch_inputs(order: RunOrder, folder: Path) -> RunSpec:
    """Bring the dataset into `folder`, with whatever an earlier attempt pushed, so that training resumes."""
    output = folder / "runs" / order.id
    output.mkdir(parents=True, exist_ok=True)
    if pushed := pushed_run(order.hub, order.id):
        fetch_run(pushed, output)
    places = {"dataset": fetch_dataset(order.dataset, folder / "datasets"), "cache": folder / "cache"}
    return RunSpec.model_validate(dict(order) | places | {"output": output})
