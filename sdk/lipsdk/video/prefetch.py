"""Letting one stage of the pipeline work while the next does."""

from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, Queue
from threading import Event, Thread


def prefetched[Item](first: Item, rest: Iterator[Item], depth: int) -> Iterator[Item]:
    """Yield `first`, and then `rest`, which a thread makes up to `depth` items ahead."""
    made: Queue[Item | Exception] = Queue(depth)
    abandoned = Event()

    def make() -> None:
        try:
            while not abandoned.is_set():
                made.put(next(rest))
        except Exception as end:
            if not abandoned.is_set():
                made.put(end)

    # A daemon, so that a program can end without finishing what it began to read.
    Thread(target=make, name="lipsdk-ahead", daemon=True).start()
    try:
        yield first
        while not isinstance(item := made.get(), Exception):
            yield item
        if not isinstance(item, StopIteration):
            raise item
    finally:
        abandoned.set()
        with suppress(Empty):
            made.get_nowait()
