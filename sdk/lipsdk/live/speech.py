"""Saying text aloud with the system's own voice, which works offline."""

import logging
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from lipsdk.errors import SetupError
from lipsdk.text import tidy

# The first line of its input names the voice, and the second is the text.
_POWERSHELL_SCRIPT = (
    "[Console]::InputEncoding = [Text.Encoding]::UTF8; Add-Type -AssemblyName System.Speech;"
    " $s = New-Object System.Speech.Synthesis.SpeechSynthesizer; $v = [Console]::In.ReadLine();"
    " if ($v) { $s.SelectVoice($v) }; $s.Speak([Console]::In.ReadToEnd())"
)
_PROGRAMS = {"darwin": ("say",), "win32": ("powershell",)}.get(
    sys.platform, ("espeak-ng", "espeak")
)
# Both say and espeak take [[...]] as commands.
_WITHOUT_BRACKETS = str.maketrans("[]", "()")
_LONGEST_S = 120

_log = logging.getLogger(__name__)


class Voice:
    """Speaks one text after another in the background. `name` is one of the system's voices."""

    def __init__(self, name: str | None = None) -> None:
        if not (program := next(filter(None, map(shutil.which, _PROGRAMS)), None)):
            raise SetupError(f"there is no voice to speak with; install {_PROGRAMS[0]}")
        self.program, self._name = program, tidy(name or "")
        self._speaker = ThreadPoolExecutor(1, "lipsdk-voice")

    def say(self, text: str) -> None:
        self._speaker.submit(self._speak, tidy(text).translate(_WITHOUT_BRACKETS))

    def close(self) -> None:
        """Wait until everything has been said."""
        self._speaker.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _speak(self, text: str) -> None:
        # Text goes through standard input, where it cannot be taken for an option.
        if sys.platform == "win32":
            options, text = ["-NoProfile", "-Command", _POWERSHELL_SCRIPT], f"{self._name}\n{text}"
        else:
            options = ["-v", self._name] if self._name else []
        try:
            subprocess.run(
                [self.program, *options],
                input=f"{text}\n".encode(errors="replace"),
                capture_output=True,
                timeout=_LONGEST_S,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            _log.warning("%s could not speak; check the sound and the voice's name.", self.program)
