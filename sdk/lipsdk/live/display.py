"""Whether OpenCV can open a window here."""

import os
import subprocess
import sys

from lipsdk.errors import SetupError

_PROBE = "import cv2; cv2.namedWindow('lipsdk')"


def check_display() -> None:
    """Raise `SetupError` where opening a window would fail."""
    if sys.platform != "linux":
        return
    if not os.environ.get("DISPLAY") and not os.environ.get("WAYLAND_DISPLAY"):
        raise SetupError("there is no display for the preview; add --no-window")
    # Qt aborts the whole process if it cannot reach the display, so another process tries first.
    if subprocess.run([sys.executable, "-P", "-c", _PROBE], capture_output=True).returncode:
        raise SetupError("no window can be opened on this display; check it, or add --no-window")
