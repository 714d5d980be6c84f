"""A policy that `pairlab serve-policy` holds, reached on loopback with LeRobot's own client."""

import json
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from uuid import uuid4

import numpy as np
from lerobot.inference import ChunkRequest, ExecutionMode, ObservationSnapshot, RemoteInferenceConfig
from lerobot.policies import QueueSnapshot
from lerobot.remote_inference import RemoteClient

from pairlab.errors import UserError
from pairlab.policies.checks import IMAGES
from pairlab.policies.secret import has_another_secret, secret_path, zenoh_settings
from pairlab.policies.server import DEPLOYMENT, SECONDS_FOR_A_CHUNK, endpoint

SECONDS_TO_CONNECT = 5.0


class RemotePolicy:
    def __init__(self, port: int) -> None:
        self.cameras: Mapping[str, str] = {}
        """The rig's names to the checkpoint's, as for a local policy."""
        self._port = port
        self._client = self._connect(expected=None)
        told = json.loads(self._client.descriptor["semantics"])
        self.checkpoint_ids: list[str] = told["ids"]
        self._sources: dict[str, str] = told["sources"]

    def reset(self, seed: int) -> None:
        """The server drops whatever it still owes an earlier trial. It draws its own random numbers."""
        with suppress(Exception):
            if self._client.present:
                return self._client.control("reset", self._client.generation + 1)
        self.close()
        self._client = self._connect(expected=self._client.artifact_identity)
        return None

    def chunk(self, observation: Mapping[str, np.ndarray], task: str) -> np.ndarray:
        client, name, now = self._client, uuid4().hex, time.monotonic()
        features = {
            one.name: self._input(observation, one.name, one.shape) for one in client.capabilities.features
        }
        request = ChunkRequest(
            observation=ObservationSnapshot(features, now, task, observation_id=name),
            continuation=QueueSnapshot(client.generation, 0, 0, None, None, ()),
            request_id=name,
            generation=client.generation,
            mode=ExecutionMode.CHUNK,
            delay=0,
            submitted_at=now,
        )
        return np.asarray(client.infer(request, cancelled=lambda: not client.present).canonical_actions)

    def close(self) -> None:
        with suppress(Exception):
            self._client.close()

    def _input(self, observation: Mapping[str, np.ndarray], key: str, shape: tuple[int, ...]) -> np.ndarray:
        names = key, self._sources[key]
        mapped = (IMAGES + camera for camera, name in self.cameras.items() if IMAGES + name in names)
        source = next(mapped, self._sources[key])
        if source not in observation or observation[source].shape != shape:
            raise UserError(
                f"Its server takes {source} of shape {shape}, which the rig does not give. Map the cameras "
                "with `cameras`, or start `pairlab serve-policy` with the rig's `--picture` size."
            )
        return observation[source]

    def _connect(self, expected: str | None) -> RemoteClient:
        with zenoh_settings() as settings:
            config = RemoteInferenceConfig(
                endpoint=endpoint(self._port),
                zenoh_config_path=settings,
                deployment=DEPLOYMENT,
                semantics=DEPLOYMENT,
                expected_artifact=expected,
                chunk_merge="append",
                handshake_timeout_s=SECONDS_TO_CONNECT,
                action_timeout_s=SECONDS_FOR_A_CHUNK,
            )
            try:
                return _admitted(config)
            except Exception as error:  # each failure is of its own kind
                raise UserError(self._why_not()) from error

    def _why_not(self) -> str:
        if has_another_secret(self._port, seconds=SECONDS_TO_CONNECT):
            return (
                f"The server on port {self._port} does not have the secret in {secret_path()}, so it is not "
                "used. If `pairlab serve-policy` runs there, copy its secret again with the command that it "
                "printed. If not, someone else has that port: serve on another."
            )
        return (
            f"The policy server on port {self._port} does not answer, is busy or has another checkpoint. "
            "Check `pairlab serve-policy`, that its pairlab is as new as this one, and its SSH tunnel."
        )


def _admitted(config: RemoteInferenceConfig) -> RemoteClient:
    with ExitStack() as on_failure:
        client = RemoteClient.connect(config)
        on_failure.callback(client.close)
        offered = client.capabilities
        client.admit(
            features=offered.features,
            action_feature=offered.action_feature,
            semantics=client.descriptor["semantics"],
            action_interval=offered.action_interval,
            mode=ExecutionMode.CHUNK,
        )
        on_failure.pop_all()
    return client
