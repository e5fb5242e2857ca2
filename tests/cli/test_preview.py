import cv2
import pytest

import lipsdk
from lipsdk.cli import preview


@pytest.fixture
def window(monkeypatch):
    """A preview on a stand-in for OpenCV's window, whose `code` and `visible` a test sets."""
    state = {"code": -1, "visible": 1}
    monkeypatch.setattr(lipsdk, "check_display", lambda: None)
    for name in "namedWindow", "imshow", "waitKey":
        monkeypatch.setattr(cv2, name, lambda *_: None)
    monkeypatch.setattr(cv2, "waitKeyEx", lambda _: state["code"])
    monkeypatch.setattr(cv2, "getWindowProperty", lambda *_: state["visible"])
    shown = preview.Preview()

    def key(**changes):
        state.update(changes)
        return shown.key()

    return key


@pytest.mark.parametrize(
    ("code", "key"),
    [
        pytest.param(0xFF52, "", id="Up in X11"),
        pytest.param(0xFF51, "", id="Left in X11"),
        pytest.param(0x260000, "", id="Up in Windows"),
        pytest.param(0xF700, "", id="Up in macOS"),
        pytest.param(0x0451, "", id="a Cyrillic letter"),
        pytest.param(0x100072, "r", id="R with Num Lock in GTK"),
        pytest.param(ord("R"), "r", id="R"),
        pytest.param(0x1B, "q", id="Escape"),
    ],
)
def test_only_the_keys_themselves_count(window, code, key):
    assert window(code=code) == key


@pytest.mark.parametrize(("system", "key"), [("Darwin", ""), ("Linux", "q"), ("Windows", "q")])
def test_closing_quits_and_minimising_on_macos_does_not(window, monkeypatch, system, key):
    monkeypatch.setattr(preview.platform, "system", lambda: system)
    assert [window(visible=1), window(visible=0)] == ["", key]
