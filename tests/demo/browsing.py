"""Using the demo's page as a person would, with a video file as the camera."""

from contextlib import suppress

import cv2
import psutil
import pytest

from lipsdk import Advice
from lipsdk.video import talker
from tests.demo.serving import PATIENCE_S
from tests.support.scenes import PHRASES

playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
expect = playwright.expect
expect.set_options(timeout=PATIENCE_S * 1000)

TALK = "#screen=talk&name=bed4"
PHRASE_LIST = "#screen=phrases&name=bed4"
READINGS = [{"id": text, "text": text, "alternatives": PHRASES} for text in PHRASES]
ATTEMPTS = 6
STILL_S = 8
# Headless Chromium has no voices. The remote one is the default, to tempt the page.
# What is put in `arriving` joins the results of the next frame, so a test need not wait for lips.
STAND_INS = """
  window.spoken = [];
  window.voices = [
    { name: "Remote", voiceURI: "remote", lang: "en-US", localService: false, default: true },
    { name: "Local", voiceURI: "local", lang: "en-GB", localService: true },
  ];
  window.SpeechSynthesisUtterance = function (text) { this.text = text; };
  speechSynthesis.getVoices = () => voices;
  speechSynthesis.speak = ({ text, voice }) => voice.localService && spoken.push(text);
  window.arriving = [];
  const parse = JSON.parse;
  JSON.parse = (text) => {
    const value = parse(text);
    value?.result?.results?.push(...arriving.splice(0));
    return value;
  };
"""


class Camera:
    """Chromium plays its file in a loop, from the start whenever the camera is turned on."""

    def __init__(self, path):
        self.path = path
        self.rest()

    def rest(self):
        self.film([talker.draw()], fps=10, still_s=1)

    def film(self, frames, fps, still_s=STILL_S):
        height, width = frames[0].shape[:2]
        planes = [b"FRAME\n" + cv2.cvtColor(f, cv2.COLOR_RGB2YUV_I420).tobytes() for f in frames]
        with (draft := self.path.with_suffix(".part")).open("wb") as file:
            file.write(b"YUV4MPEG2 W%d H%d F%d:1 Ip A1:1 C420jpeg\n" % (width, height, fps))
            file.writelines(planes + planes[-1:] * still_s * fps)
        draft.replace(self.path)

    def play(self, page, frames, fps, until):
        """A starved machine drops frames, so the speaker repeats as a person would."""
        try:
            for _ in range(ATTEMPTS):
                press(page, "Turn camera off")
                self.film(frames, fps)
                # Without a break, the jump from the last film would pass for speech.
                pause(page)
                press(page, "Turn camera on")
                with suppress(playwright.TimeoutError):
                    return until.wait_for(timeout=(len(frames) / fps + STILL_S) * 1000)
        finally:
            self.rest()
        shown = page.locator("body").inner_text()
        if Advice.TOO_FEW_FRAMES in shown and psutil.getloadavg()[0] > 2 * psutil.cpu_count():
            pytest.skip("the machine is too busy to play a film at its pace")
        return pytest.fail(f"the film led to: {shown}")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def notice(page, text):
    return page.locator(".notices button").filter(has_text=text)


def press(scope, name):
    expect(target := button(scope, name)).to_be_enabled()
    target.press("Enter")


def follow(page, link):
    page.get_by_role("link", name=link).press("Enter")


def pause(page):
    """Long enough for the next press to count as a new one."""
    page.wait_for_timeout(550)


def tap_twice(page, target):
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    # In one call, so that a starved machine cannot stretch the time between them.
    page.mouse.dblclick(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def caption(page, text=""):
    return page.locator(".caption").filter(has_text=text)


def arrive(page, *results):
    page.evaluate("results => arriving.push(...results)", results)
    # `wait_for_function` would need `eval`, which the page's policy forbids.
    page.evaluate(
        "async () => { while (arriving.length) await new Promise(requestAnimationFrame) }"
    )


def spoken(page):
    return page.evaluate("spoken")
