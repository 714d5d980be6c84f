"""LeRobot's policy server around a checkpoint that pairlab has loaded, on loopback and behind a secret."""

import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from lerobot.configs import FeatureType
from lerobot.inference import FeatureSpec, ObservationSnapshot, PolicyRunner
from lerobot.remote_inference import PolicyServer, SessionWorker
from lerobot.transport import ZenohConfig, ZenohTransport

from pairlab.errors import UserError
from pairlab.machine import LOOPBACK
from pairlab.policies.policy import RESIZING_TYPES, LoadedPolicy
from pairlab.policies.secret import zenoh_settings
from pairlab.sources import MANIFEST_FILE

DEPLOYMENT = "pairlab"
SECONDS_FOR_A_CHUNK = 30.0
"""The wire's limit. The control loop gives up sooner."""
SECONDS_TO_FORGET = 1.0
"""After its client has vanished, so that a table that was killed can come back."""


def endpoint(port: int) -> str:
    if not (find_spec("zenoh") and find_spec("msgpack")):
        raise UserError("A served policy needs an extra. In pairlab's folder, run `pip install '.[remote]'`.")
    return f"tls/{LOOPBACK}:{port}"


def policy_server(policy: LoadedPolicy, ids: list[str], *, port: int, image: tuple[int, int]) -> PolicyServer:
    """`ids` name the checkpoint. `image` is the height and width for a model that resizes its images."""
    config = policy.policy.config
    features = tuple(_feature(policy, key, image) for key in policy.sources)
    names = tuple(getattr(config, "action_feature_names", None) or ())
    action = FeatureSpec("action", config.action_feature.shape, "float32", names=names, semantics=DEPLOYMENT)
    try:
        # The table keeps the time, so the rate here is only a formality.
        parts = policy.policy, policy.preprocessor, policy.postprocessor
        runner = PolicyRunner(
            *parts, action_interval=1 / 30, features=features, action_feature=action, language_enabled=False
        )
    except ValueError as refusal:
        raise UserError(
            f"LeRobot cannot serve this {config.type} policy, so run it locally: {refusal}"
        ) from None
    blank = {one.name: np.zeros(one.shape, one.dtype) for one in features}
    runner.predict(ObservationSnapshot(blank, 0.0, "warm up"))
    worker = SessionWorker(
        runner,
        deployment=DEPLOYMENT,
        artifact_identity=ids[0],
        semantics=json.dumps({"ids": ids, "sources": dict(policy.sources)}),
        action_deadline_s=SECONDS_FOR_A_CHUNK,
        idle_timeout_s=SECONDS_TO_FORGET,
    )
    return PolicyServer(worker, _listening(port))


def checkpoint_ids(folder: Path, computed: str) -> list[str]:
    """A copy from the Hub has another digest than the one that training gave it, which it remembers."""
    manifest = folder / MANIFEST_FILE
    return [computed, *([json.loads(manifest.read_bytes())["id"]] if manifest.exists() else [])]


def _listening(port: int) -> ZenohTransport:
    address = endpoint(port)
    from zenoh import ZError

    with zenoh_settings() as settings:
        try:
            return ZenohTransport(ZenohConfig(listen_endpoints=[address], config_file=settings)).open()
        except ZError as error:
            raise UserError(f"Port {port} does not open ({error}). Give another --port.") from None


def _feature(policy: LoadedPolicy, key: str, image: tuple[int, int]) -> FeatureSpec:
    config = policy.policy.config
    feature = config.input_features[key]
    if feature.type is not FeatureType.VISUAL:
        return FeatureSpec(key, feature.shape, "float32", semantics=DEPLOYMENT)
    size = image if config.type in RESIZING_TYPES else feature.shape[1:]
    return FeatureSpec(key, (*size, 3), "uint8", kind="rgb", semantics=DEPLOYMENT)
