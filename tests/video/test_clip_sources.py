"""Folders and subtitles, as people name and save them."""

import pytest

import lipsdk

SRT = """1
00:00:01,000 --> 00:00:02,500
<i>I am</i>
in pain

2
00:00:03,000 --> 00:01:04,000 X1:0
{\\an8}Salt &amp; 3 < 5
"""
VTT = """WEBVTT - takes
Kind: captions

NOTE two
lines

first
00:01.000 --> 00:02.500 align:start
<v Ana>I am in <00:02.000>pain

00:03.000 --> 01:04.000
Salt &amp; 3 &lt; 5
"""


def folder_of(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


@pytest.mark.parametrize("text", [SRT, VTT, SRT.replace("\n\n", "\n"), SRT.replace("\n", " \r\n")])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_subtitles_give_a_clip_for_each_cue(tmp_path, text, encoding):
    (path := tmp_path / "cues").write_bytes(text.encode(encoding))
    assert lipsdk.read_subtitles("a.mp4", path) == [
        lipsdk.Clip("a.mp4", "I am in pain", start_s=1, end_s=2.5),
        lipsdk.Clip("a.mp4", "Salt & 3 < 5", start_s=3, end_s=64),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("WEBVTT\n", "holds no subtitles"),
        (SRT.replace("03,000 -->", "03,000 ->"), "line 6: a cue needs times"),
        (SRT.replace("03,000 -->", "03,000 ->").replace("\n\n", "\n"), "line 6: a cue needs times"),
        (SRT.replace("02,500", "00,500"), "line 2: the cue must end after"),
        (SRT.replace("02,500", "05,000"), "lines 2 and 7: two cues overlap"),
    ],
)
def test_no_cue_is_skipped_in_silence(tmp_path, text, cause):
    (path := tmp_path / "cues.srt").write_text(text)
    with pytest.raises(lipsdk.ListError, match=f"cues.srt.*{cause}"):
        lipsdk.read_subtitles("a.mp4", path)


@pytest.mark.parametrize(
    ("names", "texts"),
    [
        (["Help/IMG_1.MOV", "Help/._IMG_1.MOV", "Room 2/a.mp4", "notes.txt"], ["Help", "Room 2"]),
        (["thank_you_10.mp4", "thank_you_2.mp4", "no-1.mp4"], ["no", "thank you", "thank you"]),
        (["Room 1.mp4", "Room 1 (2).mp4", "Room 2.mp4"], ["Room 1", "Room 1", "Room 2"]),
        (["Room 1_1.mp4", "Room 2_1.mp4"], ["Room 1", "Room 2"]),
        (["no 1.mp4", "no 2.mp4", "yes1.mp4", "yes2.mp4"], ["no", "no", "yes", "yes"]),
        (["no.mp4", "no 2.mp4", "yes.mp4", "yes 2.mp4"], ["no", "no", "yes", "yes"]),
        (["Room 1.mp4", "Room 2.mp4"], ["Room 1", "Room 2"]),
        (["Clip my nails.mp4", "Gracias.mp4"], ["Clip my nails", "Gracias"]),
    ],
)
def test_a_folder_names_its_phrases(tmp_path, names, texts):
    assert [clip.text for clip in lipsdk.read_clip_folder(folder_of(tmp_path, names))] == texts


def test_a_profiles_phrases_settle_what_a_number_means(tmp_path):
    folder = folder_of(tmp_path, ["Room 1.mp4", "Room 2.mp4"])
    for known, texts in (["Room", "No"], {"Room"}), (["Room 1", "No"], {"Room 1", "Room 2"}):
        assert {clip.text for clip in lipsdk.read_clip_folder(folder, known)} == texts


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["notes.txt"], "holds no video"),
        (["IMG_0001.MOV", "IMG_0002.MOV"], "not a phrase"),
        (["Room 1.mp4", "Room 2.mp4", "Water.mp4"], "the take's or the phrase's"),
        (["Help/a.mp4", "b.mp4"], "beside"),
        (["ana/Help/a.mp4"], "too deep"),
    ],
)
def test_a_folder_that_is_unclear_is_refused(tmp_path, names, cause):
    with pytest.raises(lipsdk.ListError, match=cause):
        lipsdk.read_clip_folder(folder_of(tmp_path, names))
