"""Train a single run."""

from prefect import flow

from pairlab.training.manifest import Manifest
from pairlab.training.run import RunSpec
from tasks.train import train


@flow(name="train-run", flow_run_name="{title}")
def train_run_flow(spec: RunSpec, title: str) -> list[Manifest]:
    """The one flow that needs no study folder: it takes a recipe and a dataset, and returns manifests."""
    return train(spec, title)
