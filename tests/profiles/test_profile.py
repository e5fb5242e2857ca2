import contextlib
import json
import os
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lipsdk
from lipsdk import Profile

VERSION_1 = Path(__file__).parent / "version-1.lipprofile"


@pytest.fixture(scope="module")
def saved(talker_profile, tmp_path_factory):
    talker_profile.save(path := tmp_path_factory.mktemp("saved") / "good.lipprofile")
    return path


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(source, changes):
    with zipfile.ZipFile(path := source.with_stem("bad"), "w") as archive:
        for name, content in (members_of(source) | changes).items():
            is_bomb = len(content) > 1 << 26
            archive.writestr(name, content, zipfile.ZIP_DEFLATED if is_bomb else zipfile.ZIP_STORED)
    return path


def header_with(source, **changes):
    header = json.loads(members_of(source)["manifest.json"])
    return {"manifest.json": json.dumps(header | changes).encode()}


def test_a_saved_profile_comes_back_whole(saved, talker_profile, reader, talker_clips):
    loaded = Profile.load(saved)
    assert (loaded.phrases, loaded.report) == (talker_profile.phrases, talker_profile.report)
    for take, original in zip(loaded.takes, talker_profile.takes, strict=True):
        assert (take.text, take.digest) == (original.text, original.digest)
        assert np.array_equal(take.lips, original.lips)
    readings = [
        reader.with_profile(p).read(talker_clips[-1].path) for p in (loaded, talker_profile)
    ]
    assert readings[0] == readings[1]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_profile_is_private_and_names_no_folder(saved, talker_clips):
    assert saved.stat().st_mode & 0o777 == 0o600
    assert os.fsencode(talker_clips[0].path.parent) not in saved.read_bytes()


def test_a_version_1_profile_of_an_earlier_starter_is_learned_again(
    reader, talker_clips, tmp_path, caplog
):
    (path := tmp_path / "old.lipprofile").write_bytes(VERSION_1.read_bytes())
    old = Profile.load(path)
    (utterance,) = reader.with_profile(path).read(talker_clips[-3].path)
    new = Profile.load(path)
    assert utterance.best_guess == talker_clips[-3].text
    assert "learning it again" in caplog.text
    assert new.model_hash != old.model_hash
    assert [(t.text, t.digest) for t in new.takes] == [(t.text, t.digest) for t in old.takes]
    assert new.phrases == old.phrases == ("I am in pain", "Water, please")


def test_a_version_1_model_still_takes_its_version_1_profile():
    reader = lipsdk.load(VERSION_1.with_suffix(".lipmodel"))
    personal = reader.with_profile(VERSION_1.with_stem("version-1-words"))
    (take,) = personal.profile.takes
    assert personal.read_take(take).text == "yes"
    assert personal.read_take(take).confidence > reader.read_take(take).confidence


def test_the_released_starters_profile_reads_without_its_takes(reader, talker_clips):
    personal = reader.with_profile(VERSION_1.with_stem("starter-0.1.0"))
    assert not personal.profile.takes
    assert personal.evaluate(talker_clips).accuracy == 1


def test_an_earlier_starters_profile_without_takes_is_refused(reader):
    with pytest.raises(lipsdk.ProfileError, match="another model"):
        reader.with_profile(Profile.load(VERSION_1).without_takes())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p: header_with(p, version=3), "upgrade lipsdk"),
        (lambda p: header_with(p, format="lipmodel"), "not a .lipprofile"),
        (lambda p: header_with(p, model_hash="0" * 64, model_name="mine"), "another model"),
        (lambda p: header_with(p, paddings={}), "do not fit"),
        (lambda p: header_with(p, takes=[{"text": "a"}]), "damaged"),
        (lambda p: {"paddings/0.f32": b"\xff" * len(members_of(p)["paddings/0.f32"])}, "NaN"),
        (lambda p: {"takes/0.liptake": b"short"}, "take cannot be decoded"),
        (lambda p: {"paddings/0.f32": b"shortest"}, "wrong size"),
        (lambda p: {"../outside": b""}, "points outside"),
        (lambda p: {"bomb": bytes(400 << 20)}, "too large"),
    ],
)
def test_a_strangers_profile_is_refused(change, cause, saved, reader):
    with pytest.raises(lipsdk.ProfileError, match=f"bad.lipprofile.*{cause}"):
        reader.with_profile(rewritten(saved, change(saved)))


@given(st.floats(0, 1, exclude_max=True))
def test_a_truncated_profile_is_refused(saved, share):
    content = saved.read_bytes()
    (path := saved.with_stem("cut")).write_bytes(content[: int(share * len(content))])
    with pytest.raises(lipsdk.ProfileError):
        Profile.load(path)


@given(st.integers(-1500, 1500), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_harmless(saved, talker_profile, place, flipped):
    content = bytearray(saved.read_bytes())
    content[place] ^= flipped
    (path := saved.with_stem("flipped")).write_bytes(content)
    with contextlib.suppress(lipsdk.ProfileError):
        assert [t.digest for t in Profile.load(path).takes] == [
            t.digest for t in talker_profile.takes
        ]


def leaves(value, trail=()):
    yield trail
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for key, item in items:
        yield from leaves(item, (*trail, key))


@given(st.data())
def test_any_header_is_refused_or_reads(saved, reader, talker_profile, choices):
    header = parent = json.loads(members_of(saved)["manifest.json"])
    *trail, key = choices.draw(st.sampled_from(list(leaves(header))[1:]))
    for step in trail:
        parent = parent[step]
    parent[key] = choices.draw(
        st.sampled_from([None, -1, 0, 1, 10**12, 1e300, "", "x", [], [1, 1], {}])
    )
    with contextlib.suppress(lipsdk.ProfileError):
        personal = reader.with_profile(
            rewritten(saved, {"manifest.json": json.dumps(header).encode()})
        )
        assert 0 <= personal.read_take(talker_profile.takes[0]).confidence <= 1


@pytest.mark.parametrize(
    "name", ["", ".", "..", "../x", "a/b", "a\\b", "/x", "C:x", "a\0", "nul", "x" * 300]
)
def test_a_name_cannot_leave_the_data_folder(name):
    with pytest.raises(lipsdk.ProfileError, match="profile name"):
        lipsdk.profile_path(name)


def test_names_in_any_script_are_kept(talker_profile, home):
    talker_profile.save(lipsdk.profile_path("Jose\u0301 太郎"))
    assert lipsdk.list_profiles() == ["José 太郎"]
    lipsdk.delete_profile("José 太郎")
    assert not any(path.is_file() for path in home.rglob("*"))


def test_a_version_2_profile_opens_with_its_takes_facts_and_its_undo(tmp_path):
    (path := tmp_path / "a.lipprofile").write_bytes(
        VERSION_1.with_stem("version-2-words").read_bytes()
    )
    take = Profile.load(path).take("e4268c21c6")
    assert (take.text, take.source, str(take.recorded_at.date())) == ("no", "no.mp4", "2027-01-05")
    assert (take.correction, take.doubtful, take.confirmed) == (True, True, False)
    assert [take.id for take in lipsdk.undo_change(path).takes] == ["12da4f1e4f"]


def test_a_file_name_that_is_not_utf_8_does_not_stop_a_save(talker_profile, tmp_path):
    takes = tuple(replace(take, source="caf\udce9.mp4") for take in talker_profile.takes)
    replace(talker_profile, takes=takes).save(path := tmp_path / "a.lipprofile")
    assert Profile.load(path).takes[0].source.startswith("caf")
