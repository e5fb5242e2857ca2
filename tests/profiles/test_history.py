"""Undo, backup and deletion of stored profiles."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import lipsdk
from lipsdk import Profile
from lipsdk.profiles import history
from lipsdk.profiles.profile import ProfileFile
from tests.support.scenes import PHRASES

OUTDATED = Path(__file__).with_name("version-1.lipprofile")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links")


@pytest.fixture
def path(talker_profile):
    talker_profile.save(path := lipsdk.profile_path("ana"))
    return path


@pytest.fixture(scope="module")
def take(talker_clips):
    return lipsdk.take_from(talker_clips[-1].path, text=talker_clips[-1].text)


def files_in(folder):
    return [path.name for path in folder.rglob("*") if not path.is_dir()]


@pytest.mark.parametrize("kind", ["correct", "remove"])
def test_undo_and_redo_give_the_same_answers_exactly(reader, path, take, kind):
    before = reader.with_profile(path).read_take(take)
    changes = {
        "correct": lambda ana: ana.correct(before, take.text),
        "remove": lambda ana: ana.remove(take.text),
    }
    original = path.read_bytes()
    reader.update_profile("ana", changes[kind])
    after = reader.with_profile(path).read_take(take)
    assert after != before
    lipsdk.undo_change("ana")
    assert reader.with_profile(path).read_take(take) == before
    with pytest.raises(lipsdk.ProfileError, match="nothing to undo"):
        lipsdk.undo_change("ana")
    lipsdk.redo_change("ana")
    assert reader.with_profile(path).read_take(take) == after
    lipsdk.undo_change("ana")
    lipsdk.purge_history("ana")
    assert path.read_bytes() == original


def test_removed_pictures_stay_only_until_the_next_change(reader, path, talker_profile, take):
    removed = talker_profile.takes[0]
    reader.update_profile("ana", lambda ana: ana.remove(removed.text))
    assert removed.pixels.tobytes() in path.read_bytes()
    lipsdk.back_up_profile("ana", backup := path.parents[1] / "backup")
    assert removed.pixels.tobytes() not in backup.read_bytes()
    reader.update_profile("ana", lambda ana: ana.add([take]))
    assert removed.pixels.tobytes() not in path.read_bytes()
    reader.update_profile("ana", lambda ana: ana.profile.without_takes())
    assert take.pixels.tobytes() not in path.read_bytes()


def test_a_backup_restores_whole_elsewhere_and_overwrites_nothing(path, tmp_path, monkeypatch):
    lipsdk.back_up_profile("ana", backup := tmp_path / "ana.bak")
    with pytest.raises(lipsdk.StorageError, match="exists already"):
        lipsdk.back_up_profile("ana", backup)
    monkeypatch.setenv("LIPSDK_HOME", str(tmp_path / "another computer"))
    lipsdk.restore_profile(backup, "bo")
    assert lipsdk.profile_path("bo").read_bytes() == path.read_bytes()


def test_restoring_loses_no_take(path, talker_profile, tmp_path, home):
    talker_profile.without_takes().save(export := tmp_path / "export.lipprofile")
    with pytest.raises(lipsdk.ProfileError, match="not a backup"):
        lipsdk.restore_profile(export, "ana")
    lipsdk.restore_profile(OUTDATED, "ana")
    assert lipsdk.undo_change("ana").phrases == PHRASES

    path.write_bytes(b"damaged")
    lipsdk.restore_profile(OUTDATED, "ana")
    assert b"damaged" in [file.read_bytes() for file in path.parent.iterdir()]
    lipsdk.delete_profile("ana")
    assert not files_in(home)


def test_a_profile_that_could_not_be_loaded_is_not_saved(path, talker_profile, reader):
    before, (first, *rest) = path.read_bytes(), talker_profile.takes
    long = replace(first, times_s=np.linspace(0, 27, len(first.times_s)))
    infinite = {name: values + np.inf for name, values in talker_profile.paddings.items()}
    for changes in {"takes": (long, *rest)}, {"takes": tuple(rest)}, {"paddings": infinite}:
        with pytest.raises(lipsdk.LipsdkError):
            replace(talker_profile, **changes).save(path)
    assert path.read_bytes() == before
    with pytest.raises(lipsdk.LimitError, match="20 s"):
        reader.with_profile(talker_profile).add([long])


@pytest.mark.parametrize("failing", [(ProfileFile, "write"), (history, "locked")])
def test_an_outdated_profile_reads_on_a_full_or_read_only_disk(
    reader, tmp_path, monkeypatch, caplog, failing
):
    def fail(*_):
        raise lipsdk.StorageError("old.lipprofile: cannot be written")

    path = shutil.copy(OUTDATED, tmp_path / "old.lipprofile")
    monkeypatch.setattr(*failing, fail)
    view = reader.with_profile(path)
    assert view.read_take(take := view.profile.takes[0]).best_guess == take.text
    assert "cannot be written" in caplog.text


def test_deleting_finds_the_draft_of_a_killed_first_enrollment(home):
    (folder := lipsdk.profile_path("ana").parent).mkdir(parents=True)
    (folder / ".ana.lipprofile.k3j_9xq1.part").write_bytes(b"face")
    lipsdk.delete_profile("ana")
    assert not files_in(home)


@posix
def test_deleting_a_link_deletes_the_profile_too(reader, path, tmp_path, home):
    (link := tmp_path / "link.lipprofile").symlink_to(path)
    reader.update_profile(link, lambda ana: ana.remove(PHRASES[0]))
    assert link.is_symlink() and len(Profile.load(path).phrases) == 2
    lipsdk.delete_profile(link)
    assert not files_in(tmp_path)


def test_deleting_during_a_guided_enrollment_is_final(reader, talker_profile, home):
    enrollment = reader.guide("ana", PHRASES)
    for take in talker_profile.takes[:3]:
        enrollment.offer(take)
    assert (lipsdk.list_profiles(), lipsdk.list_unfinished()) == ([], ["ana"])
    lipsdk.delete_profile("ana")
    for go_on in (lambda: enrollment.offer(talker_profile.takes[3]), enrollment.finish):
        with pytest.raises(lipsdk.ProfileError, match="deleted"):
            go_on()
    assert not files_in(home)


@posix
@pytest.mark.parametrize("start", ["~nobody-at-all/x", "x" * 300, "a\0", "loop"])
def test_an_impossible_path_is_refused_in_one_line(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("loop.lipprofile").symlink_to("loop.lipprofile")
    with pytest.raises(lipsdk.ProfileError, match="not a usable path"):
        lipsdk.delete_profile(f"{start}.lipprofile")


def test_a_change_builds_on_the_last_saved_profile_only_while_the_file_is_the_same(reader, path):
    seen = []

    def rename(old, new):
        return lambda ana: seen.append(ana.profile) or ana.rename(old, new)

    first = reader.update_profile("ana", rename(PHRASES[0], "One"))
    second = reader.update_profile("ana", rename("One", "Two"))
    assert seen[1] is first
    reader.with_profile(second).rename("Two", "Six").save(path)
    assert reader.update_profile("ana", rename("Six", "Ten")).phrases[0] == "Ten"
