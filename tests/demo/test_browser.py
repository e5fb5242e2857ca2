"""The demo's page in headless Chromium, whose camera is a video file of the drawn talker."""

import re
import shutil
from contextlib import suppress
from dataclasses import replace

import cv2
import msgspec
import pytest

import lipsdk
from lipsdk.video import talker
from tests.demo import test_server
from tests.demo.test_server import PATIENCE_S, serving
from tests.support.scenes import PHRASES

playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
expect = playwright.expect
expect.set_options(timeout=PATIENCE_S * 1000)

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")

shared_server, server = test_server.shared_server, test_server.server

ATTEMPTS = 6
ATTEMPT_S = 15
# Headless Chromium has no voices. The remote one is the default, to tempt the page.
VOICES = """
  window.spoken = [];
  window.voices = [
    { name: "Remote", voiceURI: "remote", lang: "en-US", localService: false, default: true },
    { name: "Local", voiceURI: "local", lang: "en-GB", localService: true },
  ];
  window.SpeechSynthesisUtterance = function (text) { this.text = text; };
  speechSynthesis.getVoices = () => voices;
  speechSynthesis.speak = ({ text, voice }) => spoken.push([text, voice.name]);
"""


class Camera:
    """Chromium plays its file from the start whenever the camera is turned on."""

    def __init__(self, path):
        self.path, self._seed = path, 100
        self.film([])

    def film(self, phrases):
        """The long stillness at the end keeps the file from looping within an attempt."""
        self._seed += 1
        frames = [
            b"FRAME\n" + cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_I420).tobytes()
            for frame in talker.talk(phrases, pause_s=1.0, seed=self._seed)
        ]
        with (draft := self.path.with_suffix(".part")).open("wb") as file:
            file.write(
                b"YUV4MPEG2 W%d H%d F%d:1 Ip A1:1 C420jpeg\n" % (*talker.SIZE_PX, talker.FPS)
            )
            file.writelines(frames + frames[-1:] * (ATTEMPT_S + 5) * talker.FPS)
        draft.replace(self.path)

    def mouth(self, page, phrase, until):
        """A starved machine drops frames, so the talker repeats itself as a person would."""
        for _ in range(ATTEMPTS):
            press(page, "Turn camera off")
            self.film([phrase])
            press(page, "Turn camera on")
            with suppress(playwright.TimeoutError):
                until.wait_for(timeout=ATTEMPT_S * 1000)
                return self.film([])
        return pytest.fail(f"mouthing {phrase!r} led to: {page.locator('body').inner_text()}")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def tab_to(page, name):
    target = page.get_by_role("button", name=name, exact=True)
    expect(target).to_be_visible()
    for _ in range(50):
        page.keyboard.press("Tab")
        if target.evaluate("node => node === document.activeElement"):
            return target
    return pytest.fail(f"Tab never reaches {name!r}")


def enter(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def caption(page, text=""):
    return page.locator(".caption").filter(has_text=text)


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    camera = Camera(tmp_path_factory.mktemp("camera") / "camera.y4m")
    yield camera
    camera.path.unlink()


@pytest.fixture(scope="module")
def browser(camera):
    flags = [
        "--disable-gpu",
        "--disable-quic",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera.path}",
    ]
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags) as browser,
    ):
        yield browser


@pytest.fixture
def page(browser, server):
    """Fails the test on a script error, a breach of the policy or a request to another address."""
    with browser.new_context(base_url=server.address, permissions=["camera"]) as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        context.add_init_script(VOICES)
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
        yield page
    assert faults == []


@pytest.fixture
def enrolled(talker_profile):
    talker_profile.save(path := lipsdk.profile_path("bed4"))
    return path


def test_a_newcomer_enrolls_across_a_reload_and_is_read_aloud(page, camera):
    # What the talker mouths for each phrase. The texts are there to be mangled.
    mouthings = {"<b>Water</b> & ice": PHRASES[1], "اتصل بعائلتي": PHRASES[2]}
    page.goto("/")
    enter(page, "Name of a new person", "病床 4")
    for phrase in lipsdk.EVERYDAY_PHRASES:
        press(page, f"Remove {phrase}")
    for phrase in mouthings:
        enter(page, "Add a phrase", phrase)
    tab_to(page, "Go on to recording").press("Enter")

    for done, phrase in enumerate([*mouthings] * 2):
        if done == 0:
            press(page, "Start")
        if done == 1:
            page.reload()
            press(page, "Go on")
        expect(page.get_by_role("button", name="Pause")).to_be_visible()
        expect(caption(page)).to_have_text(phrase)
        camera.mouth(page, mouthings[phrase], until=page.get_by_text(f"Take {done + 2} of 6"))
    press(page, "Finish early")

    expect(page.get_by_text("After learning")).to_be_visible()
    expect(page.get_by_role("img", name=re.compile("The loss went from"))).to_be_visible()
    assert lipsdk.Profile.load(lipsdk.profile_path("病床 4")).phrases == tuple(mouthings)
    press(page, "Start talking")
    for phrase, direction in zip(mouthings, ["ltr", "rtl"], strict=True):
        camera.mouth(page, mouthings[phrase], until=caption(page, phrase))
        expect(caption(page).locator("bdi")).to_have_css("direction", direction)
        assert page.evaluate("spoken.at(-1)") == [phrase, "Local"]


def test_unknown_is_not_spoken_and_a_tap_corrects_the_profile(page, camera, enrolled):
    def added():
        return [take.text for take in lipsdk.Profile.load(enrolled).takes[2 * len(PHRASES) :]]

    def doubt_everything(socket):
        # Where the model draws the line is for the reader's own tests.
        pattern = re.compile(r'("number":\d+,"text":)"[^"]*"')
        socket.connect_to_server().on_message(lambda m: socket.send(pattern.sub(r"\1null", m)))

    page.route_web_socket("**/socket", doubt_everything)
    page.goto("/#screen=talk&name=bed4")
    camera.mouth(page, PHRASES[0], until=caption(page, "catch that"))
    press(page, "Turn camera off")
    assert page.evaluate("spoken") == []

    tab_to(page, PHRASES[0]).press("Enter")
    expect(page.get_by_text("Learned for next time")).to_be_visible()
    assert added() == [PHRASES[0]]
    press(page, "Another phrase…")
    enter(page, "Or type it", "It hurts")
    expect(caption(page)).to_have_text("It hurts")
    expect(page.get_by_text("Learned for next time")).to_be_visible()
    assert added() == ["It hurts"]
    assert page.evaluate("spoken") == [[PHRASES[0], "Local"], ["It hurts", "Local"]]

    press(page, "Turn camera on")
    camera.mouth(page, "Oh wow", until=caption(page, "catch that"))
    expect(page.locator(".last-said")).to_contain_text("It hurts")


def test_frames_do_not_pile_up_behind_a_stalled_server(page, enrolled):
    times_s = []

    def swallow_frames(socket):
        server = socket.connect_to_server()

        def relay(message):
            if (request := msgspec.json.decode(message))["type"] == "Frame":
                times_s.append(request["time_s"])
            else:
                server.send(message)

        socket.on_message(relay)

    page.route_web_socket("**/socket", swallow_frames)
    page.goto("/#screen=talk&name=bed4")
    page.locator("video").evaluate(
        """async (video) => {
          for (let n = 0; n < 40; n++)
            await new Promise((go) => video.requestVideoFrameCallback(go));
        }"""
    )
    assert 1 < len(times_s) <= 16
    assert times_s == sorted(set(times_s))


def test_each_trouble_says_what_to_do(page, enrolled):
    page.add_init_script(
        """
        window.trouble = "NotFoundError";
        const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        navigator.mediaDevices.getUserMedia = (wanted) =>
          trouble ? Promise.reject(new DOMException("", trouble)) : open(wanted);
        """
    )
    page.goto("/#screen=talk&name=bed4")
    expect(page.locator(".advice")).to_contain_text("Plug one in")
    for trouble, advice in [
        ("NotReadableError", "Close any other program"),
        ("NotAllowedError", "Allow it beside"),
        (None, "Your lips are in view"),
    ]:
        page.evaluate("name => { trouble = name }", trouble)
        press(page, "Try again")
        expect(page.locator(".advice")).to_contain_text(advice)

    page.evaluate("voices.pop(); speechSynthesis.dispatchEvent(new Event('voiceschanged'))")
    expect(page.get_by_text("no voice that works offline")).to_be_visible()

    page.get_by_label("Tap before and after each phrase").press("Space")
    press(page, "Begin phrase")
    press(page, "End phrase")
    expect(page.get_by_role("alert")).to_contain_text("No lip movement was seen")


def test_the_page_carries_on_once_a_lost_server_is_back(page, command, enrolled):
    with serving(command, "--no-browser") as first:
        page.goto(f"{first.address}#screen=phrases&name=bed4")
        enter(page, "Add a phrase", "Good night")
        expect(page.get_by_text("Not learned yet")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("Run “lipsdk demo” again")
    with serving(command, "--no-browser", "--port", str(first.port)):
        expect(page.get_by_role("alert")).to_be_empty()
        press(page, "Record the new phrases")
        expect(caption(page)).to_have_text("Good night")


def test_look_alikes_lead_to_more_takes_and_a_person_can_be_deleted(page, talker_profile):
    report = msgspec.structs.replace(talker_profile.report, look_alikes=(PHRASES[1:],))
    replace(talker_profile, report=report).save(lipsdk.profile_path("bed4"))
    page.goto("/#screen=results&name=bed4")
    expect(page.get_by_text(f"“{PHRASES[1]}” and “{PHRASES[2]}”")).to_be_visible()
    press(page, "Add a take of each")
    expect(page.get_by_text("Take 1 of 2")).to_be_visible()
    expect(caption(page)).to_have_text(PHRASES[1])

    page.get_by_role("link", name="Change").press("Enter")
    press(page, "Delete bed4")
    press(page, "Delete")
    expect(page.get_by_text("bed4")).to_have_count(0)
    assert lipsdk.list_profiles() == lipsdk.unfinished_phrases("bed4") == []
