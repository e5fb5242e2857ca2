"""What the commands say of doubtful takes, of a profile's readiness, and of failed clips."""

import json
from html.parser import HTMLParser

import pytest

import lipsdk
from lipsdk.video import talker
from tests.support.scenes import PHRASES

PAIN, WATER, FAMILY = PHRASES
MARKUP = '<script>alert("x")</script> & <img src=x>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def clip_list(path, clips):
    path.write_text("path,text\n" + "".join(f'{c.path},"{c.text}"\n' for c in clips))
    return path


@pytest.fixture
def ana(talker_profile):
    talker_profile.save(lipsdk.profile_path("ana"))


def test_enrolling_names_a_misfiled_take_and_show_repeats_it(cli, talker_clips, tmp_path):
    misfiled = lipsdk.Clip(talker_clips[6].path, WATER)
    clips = clip_list(tmp_path / "clips.csv", [*talker_clips[:6], misfiled])
    result = cli("enroll", clips, "--own-phrases", "--profile", "me", "--json")
    facts = json.loads(result.stdout)
    assert (facts["ready"], facts["doubtful"]) == (True, [str(misfiled.path)])
    assert f"6.mp4: looks like {PAIN!r}, not {WATER!r}" in result.stderr
    shown = cli("profiles", "show", "me").stdout
    assert all(part in shown for part in ("Ready: 100%", "(6.mp4) looks like", "confirm, relabel"))
    facts = json.loads(cli("profiles", "show", "me", "--json").stdout)
    assert [row["doubtful"] for row in facts["by_phrase"]] == [0, 1, 0]


def test_a_doubtful_correction_is_named_once(cli, ana, talker_clips):
    assert "is not used" in cli("profiles", "correct", "ana", WATER, talker_clips[6].path).stderr
    assert "is not used" not in cli("profiles", "rename", "ana", FAMILY, "Call home").stderr


def test_evaluate_lists_failed_clips_and_notices_own_takes(cli, ana, talker_clips, tmp_path):
    own, failing = talker_clips[0], lipsdk.Clip(talker_clips[6].path, WATER)
    clips = clip_list(tmp_path / "clips.csv", [own, failing])
    result = cli("evaluate", clips, "--profile", "ana", "--report", page := tmp_path / "a.html")
    assert f"{WATER!r} was read as {PAIN!r}" in result.stdout
    assert "1 of 2 clips are the profile's own takes" in result.stderr
    assert str(failing.path) in Page(page).texts
    facts = json.loads(cli("evaluate", clips, "--profile", "ana", "--json").stdout)
    assert facts["own_takes"] == [str(own.path)]
    assert [(f["source"], f["shown"]) for f in facts["failures"]] == [(str(failing.path), PAIN)]


def test_a_report_is_private_shows_every_take_and_keeps_text_as_text(cli, ana, tmp_path):
    cli("profiles", "rename", "ana", PAIN, MARKUP)
    cli("profiles", "show", "ana", "--report", path := tmp_path / "a.html")
    page = Page(path)
    assert MARKUP in page.texts
    assert (page.tags.count("img"), page.tags.count("script")) == (6, 0)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_report_never_replaces_another_kind_of_file(cli, ana):
    path = lipsdk.profile_path("ana")
    assert cli("profiles", "show", "ana", "--report", path).returncode == 2
    with pytest.raises(lipsdk.StorageError, match=r"\.html"):
        lipsdk.save_report(lipsdk.Profile.load(path), path)


def test_read_shows_only_the_listed_phrases(cli, ana, talker_clips, tmp_path):
    (listed := tmp_path / "screen.txt").write_text("water please\n")
    videos = (clip.path for clip in talker_clips[6:8])
    result = cli("read", *videos, "--profile", "ana", "--phrases", listed, "--json")
    assert [json.loads(line)["text"] for line in result.stdout.splitlines()] == [None, WATER]


def test_a_refresh_that_ends_early_keeps_its_takes_as_corrections(cli, ana, tmp_path):
    video = talker.record(tmp_path / "today.mp4", talker.talk([PAIN], seed=80, pause_s=1.5))
    result = cli("enroll", "--camera", video, "--profile", "ana", "--no-window", "--refresh")
    assert (result.returncode, "Refreshed 1 of 3" in result.stderr) == (0, True)
    last = lipsdk.Profile.load(lipsdk.profile_path("ana")).takes[-1]
    assert (last.text, last.correction, last.doubtful) == (PAIN, True, False)
