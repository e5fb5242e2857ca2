import itertools
import subprocess
import sys
import threading

import pytest

from lipsdk.video.prefetch import prefetched


def test_items_come_in_order_and_then_the_fault():
    def failing():
        yield from range(1, 50)
        raise KeyError("damaged")

    seen = []
    with pytest.raises(KeyError, match="damaged"):
        seen.extend(prefetched(0, failing(), 3))
    assert seen == list(range(50))


@pytest.mark.parametrize("depth", [1, 4])
def test_an_abandoned_thread_ends_within_its_depth(depth):
    before, numbers = set(threading.enumerate()), itertools.count(1)
    items = prefetched(0, numbers, depth)
    assert next(items) == 0
    (thread,) = set(threading.enumerate()) - before
    items.close()
    thread.join(10)
    assert not thread.is_alive()
    assert next(numbers) <= depth + 2


def test_a_program_can_end_in_the_middle_of_a_video(talker_clips):
    program = (
        "import pathlib, sys; from lipsdk.video.files import pictures;"
        "frames = pictures(pathlib.Path(sys.argv[1])); next(frames)"
    )
    command = [sys.executable, "-c", program, talker_clips[0].path]
    result = subprocess.run(command, capture_output=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, b"")
