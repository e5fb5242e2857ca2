"""Recording, checking and correcting takes, in Chromium."""

from itertools import cycle

import lipsdk
from lipsdk.video import talker
from lipsdk.video.files import decode
from tests.demo.browsing import (
    PHRASE_LIST,
    READINGS,
    TALK,
    arrive,
    button,
    caption,
    enter,
    expect,
    follow,
    notice,
    pause,
    press,
    spoken,
    tap_twice,
)
from tests.support.scenes import PHRASES

MIRACL_FPS = 15
# A quarter of the picture, which spares the browser most of its work.
AROUND_THE_FACE = slice(220, 460), slice(96, 416)


def corrections():
    return [t.text for t in lipsdk.Profile.load(lipsdk.profile_path("bed4")).takes if t.correction]


def test_a_real_speaker_enrolls_across_a_reload_and_is_read_aloud(data, page, camera):
    def mouth(phrase, take, until):
        clip = data / "miracl-faces" / "F01" / f"phrases{sentences[phrase]}_0{take}.mp4"
        frames = [frame[AROUND_THE_FACE] for frame, _ in decode(clip)]
        camera.play(page, frames[:1] * MIRACL_FPS + frames, MIRACL_FPS, until)

    def record():
        counter, phrase = page.locator("h1"), caption(page).inner_text()
        mouth(phrase, next(takes[phrase]), counter.filter(has_not_text=counter.inner_text()))

    # The texts are there to be mangled.
    sentences = {"<b>&amp;": "08", "ماء": "10"}
    takes = {phrase: cycle([1, 2, 3]) for phrase in sentences}
    page.goto("")
    enter(page, "Name of a new person", "病床 4/A")
    for phrase in sentences:
        enter(page, "Add a phrase", phrase)
        expect(button(page, f"Remove {phrase}")).to_be_visible()
    press(page, "Go on to recording")
    expect(button(page, "Start")).to_be_visible()
    pause(page)
    press(page, "Start")
    record()
    page.reload()
    press(page, "Go on")
    while not button(page, "Finish early").is_visible():
        record()
    press(page, "Finish early")
    press(page, "Learn from these takes")
    press(page, "Start talking")
    for phrase, direction in zip(sentences, ["ltr", "rtl"], strict=True):
        # Enrolled clips again: how well new ones are read is for the benchmarks.
        mouth(phrase, 1, until=caption(page, phrase))
        expect(caption(page).locator("bdi")).to_have_css("direction", direction)
    assert spoken(page) == list(sentences)


def test_redo_names_its_take_and_deletes_only_that(page, camera, reader, spare_takes):
    reader.guide("bed4", PHRASES).offer(spare_takes[0])
    page.goto("#screen=record&name=bed4")
    expect(button(page, "Redo")).to_be_disabled()
    press(page, "Go on")
    redo = button(page, f"Redo “{PHRASES[1]}”")
    camera.play(page, list(talker.talk([PHRASES[1]], pause_s=1.0)), talker.FPS, until=redo)
    tap_twice(page, redo)
    expect(page.get_by_text(f"That take of “{PHRASES[1]}” is deleted.")).to_be_visible()
    expect(button(page, "Redo")).to_be_disabled()
    assert [take.id for take in lipsdk.unfinished_takes("bed4")] == [spare_takes[0].id]


def test_a_take_is_watched_and_dropped_before_learning_and_after(
    page, enrolled, reader, spare_takes
):
    def delete(take):
        press(page, f"Watch take {take} of {PHRASES[0]}")
        expect(page.get_by_role("img", name="The lower face")).to_be_visible()
        press(page, "Delete this take")

    reader.guide("bed4", PHRASES[:1], takes=1).offer(spare_takes[0])
    page.goto(PHRASE_LIST)
    press(page, "Go on to recording")
    expect(page.get_by_role("heading", name="Check the takes")).to_be_visible()
    delete(1)
    expect(page.get_by_text("Take 1 of 1")).to_be_visible()
    assert lipsdk.unfinished_takes("bed4") == []

    before = [take.id for take in lipsdk.Profile.load(enrolled).takes]
    follow(page, "Phrases")
    delete(2)
    expect(button(page, "Undo")).to_be_visible()
    assert {take.id for take in lipsdk.Profile.load(enrolled).takes} == {*before} - {before[3]}
    press(page, "Undo")
    expect(page.locator(".take")).to_have_count(len(before))
    assert [take.id for take in lipsdk.Profile.load(enrolled).takes] == before


def test_results_name_a_wrong_take_which_can_be_put_right(page, enrolled, reader, spare_takes):
    wrong = spare_takes[1].saying(PHRASES[0])
    profile = reader.update_profile("bed4", lambda own: own.add([wrong]))
    page.goto("#screen=results&name=bed4")
    expect(page.get_by_text(profile.assessment.summary)).to_be_visible()
    expect(page.get_by_role("heading", name="Ready to talk")).to_have_count(0)
    expect(page.locator(".tally")).to_have_count(len(PHRASES))
    press(page.get_by_role("region", name="Needs a look"), f"Watch doubtful take 3 of {PHRASES[0]}")
    press(page, f"It is “{PHRASES[1]}”")
    expect(page.get_by_role("heading", name="Ready to talk")).to_be_visible()
    assert lipsdk.Profile.load(enrolled).take(wrong.id).text == PHRASES[1]
    press(page, "Undo")
    expect(page.locator(".take.doubtful")).to_have_count(1)


def test_a_refresh_is_offered_when_little_is_understood(page, enrolled, reader, spare_takes):
    reader.guide("bed4", PHRASES, takes=1).offer(spare_takes[0])
    page.goto(TALK)
    arrive(page, READINGS[0] | {"text": None, "needs_refresh": True})
    notice(page, "Refresh for today").press("Enter")
    expect(page.get_by_text("Take 2 of 3")).to_be_visible()
    press(page, "Finish early")
    press(page, "Learn from these takes")
    expect(button(page, "Start talking")).to_be_visible()
    assert (corrections(), lipsdk.list_unfinished()) == ([PHRASES[0]], [])


def test_a_new_phrase_stays_and_a_removed_one_is_gone(page, enrolled):
    page.goto(PHRASE_LIST)
    enter(page, "Add a phrase", "Good night")
    expect(page.get_by_text("Not learned yet")).to_be_visible()
    enter(page, "Add a phrase", "water please!")
    expect(page.locator("#problem")).to_have_text("“Water, please” is on the list already")
    press(page, f"Add a take of {PHRASES[0]}")
    expect(page.get_by_text("Take 1 of 1")).to_be_visible()
    follow(page, "Results")
    expect(button(page, "Start talking")).to_be_visible()
    follow(page, "Phrases")
    press(page, f"Remove {PHRASES[0]}")
    press(page, "Remove")
    expect(page.locator(".phrases bdi")).to_have_text(["Good night", *PHRASES[1:]])
    assert lipsdk.unfinished_phrases("bed4") == ["Good night"]


def test_a_shaky_tap_corrects_once_and_any_correction_can_be_taken_back(heard, page, enrolled):
    page.goto(TALK)
    arrive(page, heard)
    expect(caption(page)).to_contain_text("catch that")
    assert spoken(page) == []
    tap_twice(page, button(page, f"I meant {PHRASES[0]}"))
    expect(page.locator(".remark")).to_contain_text("Learned")
    assert spoken(page) == corrections() == [PHRASES[0]]
    press(page, "Undo")
    expect(caption(page)).to_contain_text("catch that")

    press(page, f"I meant {PHRASES[1]}")
    arrive(page, READINGS[2])
    assert corrections() == [PHRASES[1]]
    page.reload()
    press(page, f"Change {PHRASES[1]}")
    press(page.get_by_role("dialog"), "That wasn\u2019t me")
    expect(page.locator(".earlier")).to_contain_text("Taken back")
    arrive(page, READINGS[1])
    assert corrections() == []


def test_a_typed_phrase_waits_for_more_takes_and_keeps_its_place(heard, page, enrolled):
    page.goto(TALK)
    arrive(page, heard)
    press(page, "Another phrase…")
    arrive(page, READINGS[1])
    enter(page, "Or type it", "It hurts")
    expect(notice(page, "“It hurts” cannot be read yet")).to_be_visible()
    expect(caption(page)).to_have_text(PHRASES[1])
    expect(page.locator(".earlier bdi")).to_have_text(["It hurts"])
    assert lipsdk.Profile.load(enrolled).phrases == PHRASES
    assert [take.text for take in lipsdk.unfinished_takes("bed4")] == ["It hurts"]

    press(page, "Change It hurts")
    enter(page, "Or type it", "It aches")
    notice(page, "“It aches” cannot be read yet").press("Enter")
    expect(page.get_by_text("Take 2 of 3")).to_be_visible()
