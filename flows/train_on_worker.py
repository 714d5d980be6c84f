"""Train a single run on a machine that shares only the Hub and the Prefect API with the study."""

from prefect import flow

from pairlab.hub.orders import RunOrder
from tasks.remote.heartbeat import heartbeat
from tasks.remote.worker_run import fetch, push_finished, train_and_push
from tasks.train import show_losses


@flow(name="train-on-worker")
def train_on_worker_flow(order: RunOrder) -> None:
    """Train one policy with one seed. A study's train flow starts this; there is no need to by hand.

    Args:
        order: The recipe, the dataset's commit, the episodes and the seed.
    """
    with heartbeat() as heart:
        spec = fetch(order)
        manifests = train_and_push(order, spec, heart)
        push_finished(order, spec)
        show_losses(order.title, manifests[-1])
