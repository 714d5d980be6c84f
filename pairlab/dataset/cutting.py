"""One episode as a video file of its own."""

from fractions import Fraction
from pathlib import Path

import av

from pairlab.dataset.clips import Clip


def cut(clip: Clip, path: Path) -> None:
    """Copy its frames to a file that starts at zero, and holds nothing of its neighbours or its source.

    Each episode was encoded alone and starts on a keyframe, so nothing is decoded.
    """
    half_frame, frames = 0.5 / clip.fps, round((clip.end - clip.start) * clip.fps) + 1
    tick, copied = 1 / Fraction(clip.fps).limit_denominator(1001), 0
    with (
        av.open(clip.video, format="mp4") as source,
        av.open(path, "w", format="mp4", options={"movflags": "faststart"}) as video,
    ):
        stream = video.add_stream_from_template(source.streams.video[0], opaque=True)
        stream.time_base = tick
        source.seek(round((clip.start + half_frame) * av.time_base))
        for packet in source.demux(source.streams.video[0]):
            if packet.pts is None or packet.dts is None or copied == frames:
                break
            pts, dts = (
                round((time * packet.time_base - clip.start) * clip.fps) for time in (packet.pts, packet.dts)
            )
            if 0 <= pts < frames:
                packet.stream, packet.time_base = stream, tick
                packet.pts, packet.dts, packet.duration = pts, dts, 1
                video.mux(packet)
                copied += 1
