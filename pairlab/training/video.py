"""One camera's frames of one episode, inside a video file that may hold many episodes."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from pairlab.errors import UserError


@dataclass(frozen=True)
class Clip:
    path: Path
    times: np.ndarray
    """Of each frame, in seconds from the start of the file."""
    tolerance: float
    """Seconds by which a frame may miss its time."""

    def fingerprint(self) -> str:
        """Of the compressed frames alone: the same after the file has moved, grown or been merged."""
        content = hashlib.sha256()
        with self._opened_at(0) as container:
            stream = container.streams.video[0]
            content.update(stream.codec_context.extradata or b"")
            for packet in container.demux(stream):
                if packet.pts is None:
                    continue
                time = float(packet.pts * packet.time_base)
                if packet.is_keyframe and time > self.times[-1] + self.tolerance:
                    break
                content.update(f"{round((time - self.times[0]) * 1000)}".encode() + bytes(packet))
        content.update(np.rint((self.times - self.times[0]) * 1000).tobytes())
        return content.hexdigest()

    def frames(self, start: int = 0) -> Iterator[np.ndarray]:
        """uint8 RGB images, height x width x 3, from frame `start` on."""
        reformatter = VideoReformatter()
        with self._opened_at(start) as container:
            decoded = container.decode(video=0)
            for time in self.times[start:]:
                frame = next((frame for frame in decoded if frame.time >= time - self.tolerance), None)
                if frame is None or frame.time > time + self.tolerance:
                    raise self._damaged(f"has no frame at {time:.3f} s")
                yield reformatter.reformat(frame, format="rgb24").to_ndarray()

    @contextmanager
    def _opened_at(self, frame: int) -> Iterator[InputContainer]:
        try:
            with av.open(str(self.path)) as container:
                if not container.streams.video:
                    raise self._damaged("cannot be read (it holds no images)")
                stream = container.streams.video[0]
                stream.thread_count = 1  # clips are decoded side by side
                assert stream.time_base is not None
                container.seek(int((self.times[frame] + self.tolerance) / stream.time_base), stream=stream)
                yield container
        except av.FFmpegError as error:
            raise self._damaged(f"cannot be read ({error.strerror})") from None

    def _damaged(self, fault: str) -> UserError:
        return UserError(f"The video {self.path} {fault}. Restore it, or record its episodes again.")
