"""Files and callers' arrays in, upright pictures with their times out.

PyAV does the decoding because it gives timestamps, rotation and pixel aspect; OpenCV's reader
guesses all three.
"""

import io
import logging
import math
import os
import stat
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lipsdk.arrays import Pixels
from lipsdk.errors import FrameError, LimitError, VideoError
from lipsdk.video.damage import checked_frames
from lipsdk.video.pictures import Picture, as_rgb, check_size
from lipsdk.video.prefetch import prefetched

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer
    from av.video.reformatter import VideoReformatter

type TimedFrame = tuple[Pixels, float]
type TimedPicture = tuple[Picture, float]

# Playlists and image patterns are formats too, and they would reach other files and hosts.
_SELF_CONTAINED = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,h264,hevc,m4v,ivf,flv,ogg,asf,"
    "gif,nut,mxf,dv,yuv4mpegpipe",
    "protocol_whitelist": "none",
}
_FULL_RANGE = 2
_PIXELS_PER_THREAD = 500_000
_BYTES_AHEAD = 8 << 20

_log = logging.getLogger(__name__)


class _File(io.FileIO):
    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        """A damaged index points anywhere. FFmpeg expects -1, and PyAV would print an exception."""
        try:
            return super().seek(offset, whence)
        except OSError:
            return -1


def decode(path: Path) -> Iterator[TimedFrame]:
    """A video file's frames in RGB. A damaged file gives what it can, with a warning."""
    return ((picture.rgb(), time_s) for picture, time_s in _pictures(path, salvage=True))


def pictures(path: Path, *, salvage: bool = False) -> Iterator[TimedPicture]:
    """A video file's frames, decoded while the caller works on the earlier ones.

    A file that is cut off or damaged is refused, or with `salvage` gives what it can and warns.
    """
    rest = _pictures(path, salvage=salvage)
    first = next(rest)
    yield from prefetched(first, rest, max(_BYTES_AHEAD // first[0].pixels.nbytes, 1))


def _pictures(path: Path, *, salvage: bool) -> Iterator[TimedPicture]:
    """Yield a video file's frames as a player shows them, timed from the first."""
    import av  # After cv2: the other order can hang cv2.imshow.

    has_warned = False

    def on_damage(cause: str) -> None:
        nonlocal has_warned
        if not salvage:
            raise VideoError(f"{path}: {cause}; copy or record it again")
        if not has_warned:
            _log.warning("%s: %s; what is read there may be wrong", path, cause)
        has_warned = True

    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise VideoError(f"{path}: not a file")
        with _File(path) as file, av.open(file, "r", options=_SELF_CONTAINED) as container:
            stream = _video_stream(container, path)
            yield from _timed(checked_frames(container, stream, on_damage), stream, path)
    except (VideoError, LimitError):
        raise
    except av.FFmpegError as error:
        raise VideoError(f"{path}: damaged, or not a video file ({error.strerror})") from error
    except OSError as error:
        raise VideoError(f"{path}: cannot be opened ({error.strerror})") from error
    except ValueError as error:
        # Such as a rotation that is not a number, or a picture too small to use.
        raise VideoError(f"{path}: damaged ({error})") from error


def _video_stream(container: "InputContainer", path: Path) -> "VideoStream":
    if not container.streams.video:
        raise VideoError(f"{path}: holds no video")
    stream = container.streams.video[0]
    if (codec := stream.codec_context) is None:
        raise VideoError(f"{path}: its video codec is unknown; convert it to H.264")
    check_size(codec.width, codec.height, path)
    codec.thread_type = "AUTO"
    # FFmpeg's own choice, one more than the cores, spends more on handing frames over.
    worthwhile = 1 + codec.width * codec.height // _PIXELS_PER_THREAD
    codec.thread_count = min(os.cpu_count() or 1, worthwhile)
    return stream


def at_rate(frames: Iterable[Pixels], fps: float | None) -> Iterator[TimedPicture]:
    """Give times to a caller's evenly spaced frames."""
    if fps is None or not 0 < fps < math.inf:
        raise FrameError(f"frames need their rate: pass a positive fps, not {fps}")
    return ((Picture.of(frame), index / fps) for index, frame in enumerate(frames))


def _timed(
    frames: Iterable["VideoFrame"], stream: "VideoStream", path: Path
) -> Iterator[TimedPicture]:
    from av.video.reformatter import VideoReformatter

    # A converter keeps its tables between frames. The one for later is used on another thread.
    now, later = VideoReformatter(), VideoReformatter()
    period_s = 1 / float(stream.guessed_rate or 25)
    aspect = float(stream.sample_aspect_ratio or 1)
    origin_s, time_s = None, -period_s
    for frame in frames:
        if frame.time is None:
            time_s += period_s
        else:
            # Joined recordings restart their clock.
            if origin_s is None or frame.time - origin_s < time_s:
                origin_s = frame.time - (time_s + period_s)
            time_s = frame.time - origin_s
        width = round(frame.width * aspect)
        check_size(width, frame.height, path)
        is_plain = frame.format.name == "yuv420p" and frame.color_range != _FULL_RANGE
        if is_plain and width == frame.width:
            yield Picture(partial(_rgb, later, frame, width), _upright(_luma(frame), frame)), time_s
        else:
            yield Picture.of(_rgb(now, frame, width)), time_s
    if time_s < 0:
        raise VideoError(f"{path}: holds no frame that can be decoded")


def _rgb(converter: "VideoReformatter", frame: "VideoFrame", width: int) -> Pixels:
    converted = converter.reformat(frame, width, frame.height, "rgb24")
    return as_rgb(_upright(converted.to_ndarray(), frame))


def _luma(frame: "VideoFrame") -> Pixels:
    plane = frame.planes[0]
    return np.asarray(plane, np.uint8).reshape(-1, plane.line_size)[:, : frame.width]


def _upright(pixels: NDArray[Any], frame: "VideoFrame") -> Pixels:
    return np.rot90(pixels, turns) if (turns := round(frame.rotation / 90)) else pixels
