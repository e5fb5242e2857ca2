"""Each clip's patches on disk: cropped once, in parallel, and mapped into memory when used."""

import hashlib
import logging
import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from lipsdk.endpointing.recordings import crop_take
from lipsdk.endpointing.spans import Playhead
from lipsdk.errors import LimitError, NoFaceError, VideoError
from lipsdk.folders import cache_folder
from lipsdk.lists import Clip
from lipsdk.profiles.take_format import SUFFIX, read_take, write_take
from lipsdk.takes import Take
from lipsdk_export.training.hardware import usable_cores

# Raise this when the cropper's output changes.
_CROPPER_VERSION = 3

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CropCache:
    mouth_crops: bool = False

    def fill(self, clips: Sequence[Clip]) -> list[Clip]:
        """Crop what is missing and return the usable clips. The others are named and skipped."""
        missing = [clip for clip in clips if not self._entry(clip).exists()]
        if missing:
            # MediaPipe's threads do not survive a fork.
            context = multiprocessing.get_context("spawn")
            with ProcessPoolExecutor(min(len(missing), usable_cores()), context) as pool:
                results = pool.map(self._store, missing, chunksize=4)
                faults = list(filter(None, tqdm(results, "Cropping", len(missing), disable=None)))
            for fault in faults:
                _log.warning("Skipped %s", fault)
            if faults:
                _log.warning("Skipped %d of %d clips.", len(faults), len(clips))
        return [clip for clip in clips if self._entry(clip).exists()]

    def take(self, clip: Clip) -> Take:
        take = read_take(self._entry(clip), mapped=True)
        return replace(take, text=clip.text, source=str(clip.path))

    def _store(self, clip: Clip) -> str | None:
        try:
            take = crop_take(
                Playhead(Path(clip.path)).frames(clip), str(clip.path), mouth_crops=self.mouth_crops
            )
        except (VideoError, NoFaceError, LimitError) as error:
            return str(error)
        write_take(take, self._entry(clip))
        return None

    def _entry(self, clip: Clip) -> Path:
        path = Path(clip.path).resolve()
        stamp = (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None
        facts = str(path), stamp, self.mouth_crops, clip.start_s, clip.end_s
        key = hashlib.sha256(repr(facts).encode()).hexdigest()
        return cache_folder() / f"crops-{_CROPPER_VERSION}" / key[:2] / f"{key[2:32]}{SUFFIX}"
