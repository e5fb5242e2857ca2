"""Noticing that a video is cut off or damaged, which FFmpeg passes over in silence."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

# These state their length and start on a keyframe. Other containers may begin and end anywhere.
_INDEXED = {"mov", "matroska", "avi", "flv", "asf"}
# Some recorders state the time on their clock, which runs a little past the last frame.
_LENGTH_TOLERANCE_S = 0.3


def checked_frames(
    container: "InputContainer", stream: "VideoStream", on_damage: Callable[[str], None]
) -> Iterator["VideoFrame"]:
    """Every frame that can be decoded. `on_damage` is told what is wrong as that comes up.

    Damage to the last frame alone is not reported: many recorders stop in the middle of one.
    """
    import av

    is_indexed = container.format.name.partition(",")[0] in _INDEXED
    has_begun, is_damaged, reached_s = is_indexed, False, 0.0
    # The stated length is that of the longest stream, which may be the sound.
    for packet in container.demux():
        if packet.pts is not None and packet.time_base:
            end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
            reached_s = max(reached_s, end_s)
        if packet.stream_index != stream.index:
            continue
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            is_damaged = has_begun
            continue
        for frame in frames:
            if is_damaged:
                on_damage(f"damaged near {min(frame.time or 0, reached_s):.1f} s")
            has_begun, is_damaged = True, frame.is_corrupt
            yield frame
    if is_indexed and reached_s < (stated_s := _stated_s(container, stream)) - _LENGTH_TOLERANCE_S:
        on_damage(f"ends early, at {reached_s:.1f} of {stated_s:.1f} s")


def _stated_s(container: "InputContainer", stream: "VideoStream") -> float:
    import av

    # FFmpeg shortens an AVI's duration to fit the file, but leaves its count of frames.
    if container.format.name == "avi" and stream.time_base:
        return float(stream.frames * stream.time_base)
    return (container.duration or 0) / av.time_base
