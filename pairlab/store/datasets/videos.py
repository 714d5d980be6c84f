"""An episode's part of a video: checked, copied without encoding it again, and looked at."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from pairlab.damage import DamageError, reading
from pairlab.store.datasets.columns import bad_episode
from pairlab.store.datasets.metadata import Source, SourceEpisode

TOLERANCE = 1e-4
"""Seconds by which LeRobot lets a frame miss its time."""
ZEROED = bytes(2048)
"""Half of a disk's page."""


class Cut(NamedTuple):
    """Times are in ticks of the video's own clock."""

    video: Path
    tick: Fraction
    keyframe: int
    first: int
    last: int


class _Index(NamedTuple):
    tick: Fraction
    size: tuple[int, int]
    frames: np.ndarray
    keyframes: np.ndarray


def find_cuts(
    source: Source, episodes: Sequence[SourceEpisode], key: str, size: tuple[int, int]
) -> Iterator[Cut]:
    """Refuses an episode unless the video has an image for each of its rows, each at its time."""
    index_of = lru_cache(1)(_index)
    for episode in episodes:
        footage, half_frame = episode.footage[key], 0.5 / source.fps
        with reading(source.name, footage.video):
            index = index_of(source.root / footage.video)
        window = (np.array([footage.start, footage.end]) - half_frame) / float(index.tick)
        frames = index.frames[slice(*np.searchsorted(index.frames, window))]
        keyframes = index.keyframes[index.keyframes <= frames[0]] if len(frames) else frames
        # One more is tolerated: LeRobot's converter rounds where an episode ends.
        if not len(keyframes) or len(frames) - episode.frames not in (0, 1):
            problem = f"has {episode.frames:,} rows but {len(frames):,} images in {footage.video}"
            raise bad_episode(source, episode, problem)
        frames = frames[: episode.frames]
        if (
            np.abs((frames - frames[0]) * float(index.tick) - np.arange(len(frames)) / source.fps).max()
            > TOLERANCE
        ):
            problem = f"has images in {footage.video} that do not come at {source.fps:g} a second"
            raise bad_episode(source, episode, problem)
        if index.size != size:
            raise bad_episode(source, episode, f"has images of {index.size} in {footage.video}, not {size}")
        yield Cut(
            source.root / footage.video, index.tick, int(keyframes[-1]), int(frames[0]), int(frames[-1])
        )


def copy_cut(cut: Cut, destination: Path) -> str:
    """The copy starts at the cut's keyframe. Return a digest of its images."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    content = hashlib.sha256()
    with _opened(cut.video) as video, av.open(destination, "w", options={"movflags": "faststart"}) as copy:
        stream = video.streams.video[0]
        copied = copy.add_stream_from_template(stream, opaque=True)
        copied.time_base = cut.tick
        video.seek(cut.keyframe, stream=stream)
        packets = dropwhile(lambda packet: packet.pts != cut.keyframe, _packets(video))
        for packet in takewhile(lambda one: not (one.is_keyframe and (one.pts or 0) > cut.last), packets):
            content.update(bytes(packet))
            packet.pts, packet.dts = (packet.pts or 0) - cut.keyframe, (packet.dts or 0) - cut.keyframe
            packet.stream = copied
            copy.mux(packet)
    return content.hexdigest()


def images(cut: Cut, count: int) -> list[np.ndarray]:
    """RGB, evenly spaced from the episode's first."""
    found = []
    with _opened(cut.video) as video:
        stream = video.streams.video[0]
        for time in np.linspace(cut.first, cut.last, count, dtype=int).tolist():
            video.seek(time, stream=stream)
            frame = next((frame for frame in video.decode(stream) if (frame.pts or 0) >= time), None)
            if frame is None:
                raise _damaged(cut.video, "an image cannot be decoded")
            found.append(frame.to_ndarray(format="rgb24"))
    return found


def _index(path: Path) -> _Index:
    with _opened(path) as video:
        if not video.streams.video:
            raise _damaged(path, "it holds no images")
        stream = video.streams.video[0]
        packets = []
        for packet in _packets(video):
            # No codec starts a frame with zeros or leaves so many in it, and decoding would take minutes.
            if (content := bytes(packet)).startswith(bytes(8)) or ZEROED in content:
                raise _damaged(path, "a part of it is zeroed")
            packets.append((packet.pts, packet.is_keyframe))
        times, is_key = np.array(sorted(packets), int).reshape(-1, 2).T
        return _Index(
            stream.time_base or Fraction(1), (stream.height, stream.width), times, times[is_key > 0]
        )


def _packets(video: av.container.InputContainer) -> Iterator[av.Packet]:
    return (one for one in video.demux(video.streams.video[0]) if one.pts is not None and not one.is_corrupt)


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    try:
        # Named, or a playlist posing as a video could make FFmpeg open other files.
        with av.open(path, format="mp4") as video:
            yield video
    except (av.InvalidDataError, av.EOFError) as error:
        raise _damaged(path, str(error.strerror)) from None


def _damaged(path: Path, cause: str) -> DamageError:
    return DamageError(f"The video {path} is damaged ({cause}).", "Copy or download the dataset again.")
