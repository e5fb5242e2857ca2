"""Which takes a profile keeps."""

from collections.abc import Iterable

from lipsdk.takes import Take


def merged(earlier: Iterable[Take], later: Iterable[Take]) -> list[Take]:
    """All the takes, each recording once, under the text that it was given last."""
    takes = {take.digest: take for take in earlier}
    stored = dict(takes)
    for take in later:
        key = take.digest
        if key not in takes:
            key = next((old for old in stored if stored[old].is_recording_of(take)), key)
        if not take.guessed or key not in takes or takes[key].guessed:
            takes[key] = take
    return list(takes.values())
