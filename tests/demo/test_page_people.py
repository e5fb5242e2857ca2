"""Choosing, naming, backing up and deleting people, in Chromium."""

import lipsdk
from tests.demo.browsing import PHRASE_LIST, TALK, button, enter, expect, follow, press, tap_twice
from tests.support.scenes import PHRASES


def test_what_is_unfinished_is_listed_in_any_browser(page, enrolled, reader, spare_takes):
    reader.guide("ana", PHRASES).offer(spare_takes[0])
    reader.guide("bed4", ["Good night"]).offer(spare_takes[1])
    page.goto("")
    expect(page.get_by_text("Unfinished: Good night")).to_be_visible()
    press(page, "ana Go on recording")
    expect(page.get_by_text("Take 2 of 9")).to_be_visible()
    follow(page, "ana")
    press(page, "Go on recording for bed4")
    expect(page.get_by_text("Take 2 of 3")).to_be_visible()
    follow(page, "bed4")
    for what, count in ("the unfinished takes of bed4", 2), ("ana", 1):
        press(page, f"Delete {what}")
        press(page, "Delete")
        expect(page.get_by_role("button", name="Delete")).to_have_count(count)
    assert (lipsdk.list_profiles(), lipsdk.list_unfinished()) == (["bed4"], [])


def test_a_newcomer_needs_a_free_name_and_two_phrases(page, enrolled):
    page.goto("")
    enter(page, "Name of a new person", "BED4")
    expect(page.locator("#problem")).to_contain_text("“bed4” is taken")
    enter(page, "Name of a new person", "Ward 3: B/Sam Jr.")
    enter(page, "Add a phrase", "Good night")
    expect(page.get_by_text("Add at least 1 more phrase.")).to_be_visible()
    expect(button(page, "Go on to recording")).to_be_disabled()
    press(page, "Add them all")
    expect(page.get_by_text("9 phrases to record.")).to_be_visible()
    # The second tap lands on the next phrase's button.
    tap_twice(page, button(page, "Remove Good night"))
    follow(page, "Ward 3")
    press(page, "Ward 3: B/Sam Jr. Go on recording")
    expect(page.get_by_text("Take 1 of 24")).to_be_visible()


def test_the_page_follows_the_command_line(page, enrolled, cli):
    page.goto(TALK)
    expect(button(page, PHRASES[0])).to_be_visible()
    cli("profiles", "rename", "bed4", PHRASES[0], "It hurts")
    press(page, "It hurts")
    follow(page, "Phrases")
    expect(page.get_by_role("heading", name="Your phrases")).to_be_visible()
    cli("profiles", "delete", "bed4")
    expect(page.get_by_text("bed4 is no longer on this computer.")).to_be_visible()
    assert "hurts" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_a_backup_is_saved_and_restored_and_that_can_be_undone(page, enrolled, reader, tmp_path):
    def restore(file):
        page.goto("#")
        page.locator("input[type=file]").set_input_files(file)
        enter(page, "Name", "Bed4")
        press(page, "Replace")

    page.goto(PHRASE_LIST)
    with page.expect_download() as download:
        follow(page, "Save a backup")
    download.value.save_as(backup := tmp_path / download.value.suggested_filename)
    reader.update_profile("bed4", lambda own: own.remove(PHRASES[0]))
    (damaged := tmp_path / "damaged.lipprofile").write_bytes(backup.read_bytes()[:999])
    restore(damaged)
    expect(page.locator("#problem")).to_contain_text("Nothing was restored: that file")
    restore(backup)
    expect(page.locator(".phrases bdi")).to_have_text(list(PHRASES))
    press(page, "Undo")
    expect(page.locator(".phrases bdi")).to_have_text(list(PHRASES[1:]))
