"""What the cameras saw, decoded once and passed once through whatever part of the model is frozen."""

import functools
import mmap
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import batched
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pairlab.naming import digest
from pairlab.training.cache import Cache
from pairlab.training.video import Clip

FORMAT = 1
FRAMES_AT_ONCE = 32
FULL_SIZE_BYTES = 480 * 640 * 3
LARGE_ROW_BYTES = 2**17  # below this a copy is over sooner than a thread starts on it


@dataclass(frozen=True)
class Encoder:
    """A frozen part of a model. The first of a chain takes uint8 frames, N x height x width x 3."""

    key: str
    """Changes with the weights, the precision and the preprocessing."""
    apply: Callable[[Tensor], Tensor]


class CameraImages:
    """One camera's rows, by episode and frame. What the cache has no room for is made when it is read."""

    def __init__(self, clips: Mapping[int, Clip], cache: Cache, encoders: Sequence[Encoder] = ()) -> None:
        self.clips, self.cache, self.encoders = clips, cache, encoders
        self.fingerprints = {episode: clip.fingerprint() for episode, clip in clips.items()}
        self.depth = len(encoders)
        self.keys = {episode: self._key(episode, self.depth) for episode in clips}
        # One row after 0, 1, ... encoders, for its shape and type. It also lets each encoder reorder its
        # weights before several threads share them.
        self.examples = [torch.from_numpy(next(next(iter(clips.values())).frames()))]
        for encoder in encoders:
            self.examples.append(encoder.apply(self.examples[-1][None])[0].cpu())

    def _key(self, episode: int, depth: int) -> str:
        return digest(FORMAT, self.fingerprints[episode], [encoder.key for encoder in self.encoders[:depth]])

    def size(self, episode: int, depth: int = -1) -> int:
        return len(self.clips[episode].times) * self.examples[depth].nbytes

    def encoded(self, episode: int, turn: AbstractContextManager[object]) -> Iterator[memoryview]:
        """The episode's rows, carried on from the furthest step of the chain that the cache holds."""
        held = (
            d
            for d in range(self.depth)[::-1]
            if self.cache.holds(self._key(episode, d), self.size(episode, d))
        )
        depth = next(held, None)
        for block in self._decoded(episode) if depth is None else self._stored(episode, depth):
            with turn:
                block = self._encode(block, depth or 0)
            yield _bytes(block).reshape(-1).data

    def _decoded(self, episode: int) -> Iterator[Tensor]:
        for frames in batched(self.clips[episode].frames(), FRAMES_AT_ONCE):
            yield torch.from_numpy(np.stack(frames))

    def _stored(self, episode: int, depth: int) -> Iterator[Tensor]:
        for frames in batched(range(len(self.clips[episode].times)), FRAMES_AT_ONCE):
            block = self._empty(len(frames), depth)
            self._copy(self._key(episode, depth), frames[0], _bytes(block))
            yield block

    def _encode(self, block: Tensor, depth: int) -> Tensor:
        for encoder in self.encoders[depth:]:
            block = encoder.apply(block)
        return block.cpu().contiguous()

    def _empty(self, count: int, depth: int, pinned: bool = False) -> Tensor:
        example = self.examples[depth]
        return torch.empty((count, *example.shape), dtype=example.dtype, pin_memory=pinned)

    def _copy(self, key: str, first_row: int, rows: np.ndarray) -> None:
        # Mapped for this read alone, so that the process's memory does not grow with the dataset.
        with self.cache.path(key).open("rb", buffering=0) as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        np.copyto(rows.reshape(-1), np.frombuffer(mapped, np.uint8, rows.size, first_row * rows.shape[1]))

    def read(self, episodes: Sequence[int], frames: Sequence[int], *, pinned: bool = False) -> Tensor:
        result = self._empty(len(episodes), self.depth, pinned)
        rows = _bytes(result)

        def is_absent(row: int) -> bool:
            try:
                self._copy(self.keys[episodes[row]], frames[row], rows[row : row + 1])
            except FileNotFoundError:
                return True
            return False

        each = _in_threads if rows.shape[1] >= LARGE_ROW_BYTES else map
        if absent := np.flatnonzero(list(each(is_absent, range(len(rows))))).tolist():
            decoded = _in_threads(lambda row: next(self.clips[episodes[row]].frames(frames[row])), absent)
            result[absent] = self._encode(torch.from_numpy(np.stack(list(decoded))), 0)
        return result


def fill(cache: Cache, cameras: Sequence[CameraImages], *, on_gpu: bool = False, jobs: int = 1) -> None:
    """Store as many episodes as fit. The other `jobs` wait for the cache, so it takes their cores."""
    if on_gpu or not any(camera.encoders for camera in cameras):
        at_once = torch.get_num_threads()
    else:  # an encoder keeps all of torch's threads busy, and takes memory by the pixel
        at_once = max(1, min(jobs, FULL_SIZE_BYTES // max(camera.examples[0].nbytes for camera in cameras)))
    wanted = {key: (camera, episode) for camera in cameras for episode, key in camera.keys.items()}
    turn = threading.Lock() if on_gpu else nullcontext()

    def store(key: str) -> None:
        camera, episode = wanted[key]
        cache.write(key, camera.encoded(episode, turn))

    sizes = {key: camera.size(episode) for key, (camera, episode) in wanted.items()}
    with cache.room_for(sizes) as missing, ThreadPoolExecutor(at_once) as pool:
        list((pool.map if at_once > 1 else map)(store, missing))


def _in_threads(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    return _pool(os.getpid()).map(function, items)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One a process: a forked loader inherits a pool without its threads."""
    return ThreadPoolExecutor(torch.get_num_threads())


def _bytes(block: Tensor) -> np.ndarray:
    return block.flatten(1).view(torch.uint8).numpy()
