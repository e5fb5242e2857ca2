import pytest
from hypothesis import given

import lipsdk
from lipsdk.text import phrase_key, word_errors, words_of
from tests.support.mutations import mutations_of

CLEAN = 'path,text\nday/a.mp4,bin blue\nday/b.mp4,"sí, gracias"\n'


def listed(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "clips.csv").write_bytes(text.encode(encoding))
    return lipsdk.read_clip_list(path)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("path,text", " Path , TEXT "),
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace("í", "i\u0301"),
        CLEAN.replace("bin blue", "\u200bbin blue") + "\u200b\n",
        CLEAN + "Path,Text\n",
        'path,text,notes\nday/a.mp4,bin blue,"dark\nretake, maybe" \nday/b.mp4,"sí, gracias",\n',
        ',path,text\n0,day/a.mp4,bin blue\n1,day/b.mp4,"sí, gracias"\n',
        "My clips, January\n\n" + CLEAN,
        "sep=;\npath;text\nday/a.mp4;bin blue\nday/b.mp4;sí, gracias",
        "text\tnote\tpath\n bin  blue \t\tday/a.mp4\nsí, gracias\tx\t day/b.mp4 \n",
        'path,text,,\nday/a.mp4, bin blue,,\nday/b.mp4, "sí, gracias" ,,\n',
    ],
)
def test_a_list_as_people_save_it_gives_the_clean_result(text, tmp_path):
    assert listed(tmp_path, text) == [
        lipsdk.Clip(tmp_path / "day/a.mp4", "bin blue"),
        lipsdk.Clip(tmp_path / "day/b.mp4", "sí, gracias"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "header"),
        ("file,words\na.mp4,hello\n", "'path' and 'text'"),
        ("path,text\n", "no clips"),
        ("path,text,Text\na.mp4,a,b\n", "two columns"),
        ("path,text\na.mp4,yes, please\n", "line 2: more cells"),
        ("path,text\na.mp4,yes\nb.mp4,\n", "line 3: the 'text' cell is empty"),
        ('path,text\na.mp4,"yes\nb.mp4,no\n', "line 2: a quote"),
        ('path,text\na.mp4,"yes\nb.mp4,no"\n', "line 2: a quote"),
        ('path,text\na.mp4,yes\nb.mp4,"no', "line 3: a quote"),
        ('path,text,notes\na.mp4,yes,"dark\nb.mp4,no,"light\n', "line 2: a quote"),
        ("path,text,\na.mp4,Water, please\n", "line 2: more cells"),
        ("path,text,,notes\na.mp4,Water, please\n", "line 2: more cells"),
        ("path,text,start\na.mp4,yes,1:05\n", "line 2: start '1:05' is not a time"),
        ("path,text,end\na.mp4,yes,nan\n", "line 2: end 'nan' is not a time"),
        ("path,text,start,end\na.mp4,yes,2,2\n", "line 2: the clip's end is not after"),
    ],
)
def test_an_ambiguous_list_names_its_cause(text, cause, tmp_path):
    with pytest.raises(lipsdk.ListError, match=f"clips.csv.*{cause}"):
        listed(tmp_path, text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-32", "utf-16-le"])
def test_another_encoding_is_named(encoding, tmp_path):
    with pytest.raises(lipsdk.ListError, match="not UTF-8"):
        listed(tmp_path, CLEAN, encoding)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(encoding, tmp_path):
    assert listed(tmp_path, "\ufeff" + CLEAN, encoding) == listed(tmp_path, CLEAN)


def test_a_speaker_has_one_spelling(tmp_path):
    clips = listed(tmp_path, "path,text,speaker\na,x,José\nb,x,Ben\nc,x,JOSE\u0301\n")
    assert [clip.speaker for clip in clips] == ["José", "Ben", "José"]


def test_a_clip_may_be_part_of_a_video(tmp_path):
    clips = listed(tmp_path, "path;text;start;end\na.mp4;yes;1,5;3\na.mp4;no;3.25;\n")
    assert [(clip.start_s, clip.end_s) for clip in clips] == [(1.5, 3), (3.25, None)]


def test_the_apostrophe_that_guards_a_formula_is_not_text(tmp_path):
    clips = listed(tmp_path, "path,text\na.mp4,'-5\nb.mp4,''=1\nc.mp4,'tis\n")
    assert [clip.text for clip in clips] == ["-5", "'=1", "'tis"]


@given(mutations_of(CLEAN.replace("text", "text,start").encode(), b'",;\t\r\n 1\xff'))
def test_a_mutated_list_is_read_or_refused(tmp_path, content):
    (path := tmp_path / "list").write_bytes(content)
    try:
        assert all(lipsdk.read_phrase_file(path))
        assert all(clip.text for clip in lipsdk.read_clip_list(path))
    except lipsdk.ListError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)


def test_a_phrase_file_loses_a_spreadsheets_quotes_and_invisible_lines(tmp_path):
    lines = ['"Water, please"', "\u200b", '"Say ""hi"""', '"A" or "B"', "\u200f ", '""']
    (path := tmp_path / "phrases.csv").write_text("\n".join(lines), "utf-16")
    assert lipsdk.read_phrase_file(path) == ["Water, please", 'Say "hi"', '"A" or "B"']


def test_a_phrase_file_is_tidied(tmp_path):
    (path := tmp_path / "phrases.txt").write_bytes(
        "\ufeff Yes,  please \r\n\r\n水をください\t\r\n".encode()
    )
    assert lipsdk.read_phrase_file(path) == ["Yes, please", "水をください"]


def test_transcripts_lose_capitals_punctuation_and_digits():
    assert " ".join(words_of("Bin blue at F 2 now.")) == "bin blue at f two now"
    assert phrase_key("CAFE\u0301!") == phrase_key("café") != phrase_key("cafe")
    assert phrase_key("कि") != phrase_key("की")


def test_punctuation_that_is_said_tells_phrases_apart():
    texts = ["5", "-5", "+5", ".5", "-.5", "5%", "#5", "50", "50%", "温度5", "温度-5"]
    texts += ["1.5", "1,5", "1/5", "1:5", "1-5", "1 5", "-1.5", "15"]
    keys = [phrase_key(text) for text in texts]
    assert len(set(keys)) == len(texts)
    assert [phrase_key(key) for key in keys] == keys


@pytest.mark.parametrize(
    "texts", [("\u22125 degrees", "-5 Degrees!"), ("50 %", "50%."), ("at F-2.", "at f two")]
)
def test_silent_punctuation_does_not(texts):
    assert phrase_key(texts[0]) == phrase_key(texts[1])


@pytest.mark.parametrize(
    ("guess", "errors"), [("abc", 0), ("axc", 1), ("bc", 1), ("xabcy", 2), ("", 3)]
)
def test_word_errors(guess, errors):
    assert word_errors("abc", guess) == errors
