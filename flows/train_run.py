"""Train a single run."""

from prefect import flow

from pairlab.policies.manifest import Manifest
from pairlab.training.run import RunSpec
from tasks.train import show_losses, train


@flow(name="train-run", flow_run_name="{title}")
def train_run_flow(spec: RunSpec, title: str) -> list[Manifest]:
    """On this computer. It never opens the ledger: it takes a recipe and a dataset, and returns manifests."""
    manifests = train(spec, title)
    show_losses(title, manifests[-1])
    return manifests
