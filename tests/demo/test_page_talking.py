"""Messages, warnings, cameras and voices, in Chromium."""

import json
import os
import signal

import cv2
import pytest

from lipsdk.video import talker
from tests.demo.browsing import (
    READINGS,
    TALK,
    arrive,
    button,
    caption,
    expect,
    follow,
    pause,
    press,
    spoken,
)
from tests.demo.serving import serving
from tests.support.scenes import PHRASES

IN_VIEW = "Your lips are in view."


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})


def test_messages_and_warnings_are_on_the_screen_at_every_size(page, enrolled):
    page.goto(TALK)
    arrive(page, *READINGS, READINGS[0])
    for size in (1024, 768), (1366, 768), (768, 1024):
        resize(page, *size)
        for row in page.locator(".earlier li").all():
            expect(row).to_be_in_viewport(ratio=0.99)
            expect(row.locator("time")).to_contain_text(":")
        for part in caption(page), page.locator(".advice"):
            expect(part).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".earlier bdi")).to_have_text(list(PHRASES[::-1]))
    expect(page.locator(".earlier bdi").first).to_have_css("font-size", "38px")
    expect(page.locator(".guesses bdi").first).to_have_css("font-weight", "400")

    resize(page, 390, 720)
    page.goto(f'#screen=record&name=bed4&more=["{PHRASES[0]}"]')
    for part in button(page, "Start"), caption(page), *map(page.locator, [".advice", ".mirror"]):
        expect(part).to_be_in_viewport(ratio=0.99)


def test_a_person_can_confirm_first_and_tap_a_phrase(page, enrolled):
    page.goto(TALK)
    page.get_by_label("Ask before speaking").press("Space")
    arrive(page, READINGS[0], READINGS[1], READINGS[2] | {"text": None})
    assert spoken(page) == []
    press(page, "Yes, say it")
    press(page, PHRASES[2])
    assert spoken(page) == list(PHRASES[1:])
    expect(page.locator(".earlier bdi")).to_have_text([PHRASES[1]])
    press(page, "Clear the messages")
    press(page, "Clear")
    expect(page.locator("time")).to_have_count(0)


def test_messages_and_a_camera_turned_off_outlast_a_restart(page, command, enrolled):
    def expect_no_change():
        expect(button(page, "Turn camera on")).to_be_enabled()
        expect(page.locator(".caption, .earlier bdi")).to_have_text([PHRASES[1], PHRASES[0]])

    outage = page.locator("#outage")
    with serving(command, "--no-browser") as first:
        page.goto(first.address + TALK)
        press(page, "Turn camera off")
        press(page, PHRASES[0])
    expect(outage).to_contain_text("Run “lipsdk demo” again")
    press(page, PHRASES[1])
    press(page, "Say it again")
    expect(outage).to_contain_text("Run “lipsdk demo” again")
    assert spoken(page) == [PHRASES[0], PHRASES[1], PHRASES[1]]
    with serving(command, "--no-browser", "--port", str(first.port)):
        expect(outage).to_be_empty()
        expect_no_change()
        page.get_by_label("Tap before and after each phrase").press("Space")
        expect(button(page, "Begin phrase")).to_be_visible()
        expect_no_change()
        follow(page, "Phrases")
        expect(page.get_by_role("heading", name="Your phrases")).to_be_visible()
        follow(page, "Talk")
        expect_no_change()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_frozen_camera_or_server_is_not_said_to_be_watching(page, server, enrolled):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    page.goto(TALK)
    expect(advice := page.locator(".advice")).to_have_text(IN_VIEW)
    page.locator("video").evaluate("video => video.pause()")
    expect(advice).to_contain_text("The camera has frozen")
    page.locator("video").evaluate("video => video.play()")
    expect(advice).to_have_text(IN_VIEW)

    server.send_signal(signal.SIGSTOP)
    sent.clear()
    try:
        expect(advice).to_contain_text("waiting for the reader")
        expect(page.locator("#outage")).to_contain_text("not answering")
        # Frames do not pile up. A few may have been answered just before the server froze.
        page.wait_for_timeout(1000)
        assert sum('"Frame"' in message for message in sent) <= 16 + 4
    finally:
        server.send_signal(signal.SIGCONT)
    expect(advice).to_have_text(IN_VIEW)
    expect(page.locator("#outage")).to_be_empty()


def test_of_a_near_face_only_a_small_window_is_sent(page, camera, enrolled):
    def is_small(message):
        frame = json.loads(message)
        return frame.get("size") == [640, 480] and frame["corner"][0] > 0

    camera.film([cv2.resize(talker.draw(), (1024, 768))], fps=5, still_s=1)
    try:
        with page.expect_websocket() as socket:
            page.goto(TALK)
        socket.value.wait_for_event("framesent", is_small)
    finally:
        camera.rest()


def test_each_trouble_says_what_to_do(page, enrolled):
    page.add_init_script(
        """
        window.trouble = "NotFoundError";
        const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        navigator.mediaDevices.getUserMedia = (wanted) =>
          trouble ? Promise.reject(new DOMException("", trouble)) : open(wanted);
        """
    )
    page.goto(TALK)
    expect(page.locator(".advice")).to_contain_text("Plug one in")
    for trouble, advice in [
        ("NotReadableError", "Close any other program"),
        ("NotAllowedError", "Allow it beside"),
        (None, IN_VIEW),
    ]:
        page.evaluate("name => { trouble = name }", trouble)
        pause(page)
        press(page, "Try again")
        expect(page.locator(".advice")).to_contain_text(advice)

    page.evaluate("voices.pop(); speechSynthesis.dispatchEvent(new Event('voiceschanged'))")
    expect(page.get_by_text("no voice that works offline")).to_be_visible()

    page.get_by_label("Tap before and after each phrase").press("Space")
    pause(page)
    press(page, "Begin phrase")
    pause(page)
    press(page, "End phrase")
    expect(page.locator("#problem")).to_contain_text("No lip movement was seen")


def test_a_second_camera_can_be_chosen(launch, server, enrolled):
    with launch("--use-fake-device-for-media-stream=device-count=2,fps=5") as browser:
        page = browser.new_context(permissions=["camera"]).new_page()
        page.goto(server.address + TALK)
        page.get_by_role("combobox", name="Camera").select_option(label="fake_device_1")
        expect(page.locator("video")).to_have_js_property("paused", False)
        label = page.locator("video").evaluate("video => video.srcObject.getTracks()[0].label")
    assert label == "fake_device_1"


def test_the_voices_are_few_and_of_the_phrases_language(page, enrolled, reader):
    page.add_init_script(
        """
        window.voices = "af ar cmn en-gb-x-rp en-US fa ja piqd th".split(" ").flatMap(
          (lang) => [...Array(100).keys()].reverse().map((n) => {
            const name = n ? `${lang}+${n}` : lang;
            return { name, voiceURI: name, lang, localService: true, default: name === "af" };
          }));
        """
    )
    page.goto(TALK)
    expect(voice := page.get_by_label("Voice")).to_have_value("en-US")
    assert voice.locator("option").count() < 10
    for text, language in (
        ("ขอน้ำหน่อย", "th"),
        ("我很痛", "cmn"),
        ("水をください", "ja"),
        ("ماء", "ar"),
    ):
        renamed = reader.with_profile(enrolled)
        for number, phrase in enumerate(renamed.profile.phrases):
            renamed = reader.with_profile(renamed.rename(phrase, f"{text} {number}"))
        renamed.profile.save(enrolled)
        expect(voice).to_have_value(language)
    page.get_by_label("Its language").select_option(label="Persian")
    page.reload()
    expect(voice).to_have_value("fa")
