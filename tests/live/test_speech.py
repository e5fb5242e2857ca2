import pytest

import lipsdk


@pytest.fixture
def speaker(tmp_path, monkeypatch):
    """A speech program that writes down its arguments and what it is given to say."""
    program = tmp_path / "espeak-ng"
    program.write_text('#!/bin/sh\nread -r text\nprintf "%s|%s\\n" "$*" "$text" >> "$0.log"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    return program


def test_text_is_spoken_in_order_and_never_as_options_or_markup(speaker):
    with lipsdk.Voice("de") as voice:
        voice.say("--help me")
        voice.say("[[h@loU]]\x01 Grüße")
    said = speaker.with_suffix(".log").read_text("utf-8").splitlines()
    assert said == ["-v de|--help me", "-v de|((h@loU)) Grüße"]


def test_a_voice_that_fails_only_warns(speaker, caplog):
    speaker.write_text("#!/bin/sh\nexit 1\n")
    with lipsdk.Voice() as voice:
        voice.say("hello")
    assert "could not speak" in caplog.text


def test_no_voice_says_what_to_install(speaker):
    speaker.unlink()
    with pytest.raises(lipsdk.SetupError, match="install espeak-ng"):
        lipsdk.Voice()
