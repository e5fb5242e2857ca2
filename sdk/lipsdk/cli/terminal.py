"""Text that is safe to print, and keys from a terminal where there is no window."""

import os
import signal
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TextIO

# Controls and line breaks become spaces. Explicit embeddings, overrides and isolates, which can
# reorder a line, go. Right-to-left text needs only its own letters, marks and joiners.
_PRINTABLE = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029], " ")
_PRINTABLE |= dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x2070)], "")


def printable(text: str) -> str:
    """Phrases and file names may come from strangers, and a terminal obeys control characters."""
    return text.translate(_PRINTABLE).encode(errors="backslashreplace").decode()


class PrintableStream:
    """A text stream whose every line is made printable, whichever command wrote it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write("\n".join(map(printable, text.split("\n"))))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


class TypedKeys:
    """The first letter of each line that is typed. Enter alone counts as the space bar."""

    def __init__(self) -> None:
        self._keys: SimpleQueue[str] = SimpleQueue()
        if sys.platform != "win32":
            # A background job that reads its terminal would be stopped.
            signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        threading.Thread(target=self._listen, name="lipsdk-keys", daemon=True).start()

    def key(self) -> str:
        with suppress(Empty):
            return self._keys.get_nowait()
        return ""

    def _listen(self) -> None:
        # Unbuffered: a thread that waits inside sys.stdin would keep Python from ending cleanly.
        with suppress(OSError), os.fdopen(sys.stdin.fileno(), "rb", 0, closefd=False) as lines:
            for line in lines:
                self._keys.put(line.decode(errors="replace").strip().lower()[:1] or " ")
