"""Damage for property tests."""

from hypothesis import strategies as st


def mutations_of(content, likely=b"\x00\x7f\xff"):
    """`content` with a few runs of bytes overwritten, inserted or deleted, and perhaps cut off."""
    places = st.integers(0, len(content))
    runs = st.binary(max_size=4) | st.lists(st.sampled_from(likely), max_size=4).map(bytes)
    edits = st.tuples(places, st.none() | st.integers(0, 4), runs)

    def mutate(edits, length):
        mutated = bytearray(content)
        for place, removed, run in edits:
            mutated[place : place + (len(run) if removed is None else removed)] = run
        return bytes(mutated[:length])

    return st.builds(mutate, st.lists(edits, min_size=1, max_size=5), st.none() | places)
