"""The demo's server, without a browser."""

import base64
import os
import signal
from urllib.parse import urlsplit

import numpy as np
import pytest
from websockets.exceptions import InvalidStatus

import lipsdk
from lipsdk.video import talker
from lipsdk_demo.frames import Frames
from tests.demo.serving import PATIENCE_S, get, jpeg, page_of, serving
from tests.support.scenes import EMPTY_ROOM, PHRASES, resting, saying


def test_the_page_is_served_on_loopback_under_a_policy_that_allows_only_itself(server):
    assert urlsplit(server.address).hostname == "127.0.0.1"
    response = get(server, Host=f"localhost:{server.port}")
    assert response.status == 200
    policy = dict(
        rule.split(" ", 1) for rule in response.getheader("Content-Security-Policy").split("; ")
    )
    assert policy["default-src"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}
    assert get(server, f"{server.path}../app.py").status == 404


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("other.example:{port}", "http://other.example:{port}"),
        ("127.0.0.1:{port}", "http://other.example"),
        ("127.0.0.1:{port}", "http://127.0.0.1:1"),
        ("127.0.0.1:{port}", "null"),
    ],
)
def test_other_hosts_and_origins_are_refused(server, host, origin):
    host, origin = host.format(port=server.port), origin.format(port=server.port)
    assert get(server, Host=host, Origin=origin).status == 403
    with pytest.raises(InvalidStatus, match="403"), page_of(server, host, origin):
        pass


def test_a_socket_needs_an_origin_and_a_page_needs_the_right_host(server):
    assert get(server, Host="other.example").status == 403
    with pytest.raises(InvalidStatus, match="403"), page_of(server, origin=None):
        pass


def test_nothing_is_served_without_the_secret(server):
    for path in "/", f"/{'0' * 32}/", f"{server.path[:-2]}/", "/%C3%A9/":
        assert get(server, path).status == get(server, f"{path}backup?name=a").status == 403
        with pytest.raises(InvalidStatus, match="403"), page_of(server, path=path):
            pass


def test_bad_requests_are_explained_and_the_socket_goes_on(server):
    with page_of(server) as page:
        for message in ["{", '{"type": "Dance"}', '{"type": "Describe"}', b"\xff"]:
            assert page.reply_to(message)["error"]
        assert "limit of 200" in page.refusal("Find", name="a" * 201)
        assert "no profile" in page.refusal("Listen", name="nobody")
        assert "over the limit" in page.refusal("AddDrafts", name="bad", phrases=["a" * 999])
        assert "empty" in page.refusal("AddDrafts", name="bad", phrases=[" "])
        assert "has not begun" in page.refusal("Redo", done=1)
        assert "at least 2" in page.refusal("Record", name="bad", phrases=["Alone"])
        page.ask("Record", name="bad", phrases=PHRASES)
        assert "JPEG" in page.refusal("Frame", time_s=0, jpeg="AAAA", size=(9, 9))
        assert "not fit" in page.refusal("Frame", time_s=0, jpeg=jpeg(talker.draw()), size=(9, 9))
        assert len(page.show(talker.draw())["lips"]) == 20


def test_any_name_is_kept_inside_the_data_folder_and_erased_with_its_person(server, tmp_path):
    names = ["Bed 4/A", "Ward 3: B", "Sam Jr.", "สมชาย" * 20, "../up", "con", "con.x", "a" * 200]
    names += [str(tmp_path / "a.lipprofile")[-200:], "Bed 4:A"]
    folder = lipsdk.profile_path("a").parent
    with page_of(server) as page:
        for name in names:
            page.ask("AddDrafts", name=name, phrases=[name])
        listed = {one["name"]: one["unfinished"] for one in page.ask("Welcome")["people"]}
        assert listed == {name: [name] for name in names}
        assert page.ask("Find", name=" bed  4/a")["holder"] == "Bed 4/A"
        for stem in lipsdk.list_unfinished():
            lipsdk.delete_profile(stem)
        assert page.ask("Welcome")["people"] == []
    assert list(folder.iterdir()) == []


def test_only_a_window_around_the_face_is_needed_until_the_face_is_lost(server, enrolled):
    def room(frame, left):
        return np.pad(frame, [(100, 200), (left, 640 - left), (0, 0)], "edge")

    with page_of(server) as page:
        page.ask("Listen", name="bed4")
        results, areas = [], []
        for index, frame in enumerate(talker.talk([PHRASES[1]], pause_s=1.0, seed=60)):
            results += page.show(room(frame, 100 + index // 2))["results"]
            left, top, right, bottom = page.window
            areas.append((right - left) * (bottom - top))
        assert [result["alternatives"][0] for result in results] == [PHRASES[1]]
        assert max(areas) < 960 * 540 / 5
        for _ in range(2 * talker.FPS):
            seen = page.show(room(talker.draw(), 600))
        assert np.mean(seen["lips"], 0)[0] == pytest.approx(600 + 160, abs=10)


def test_a_face_that_draws_back_gets_its_pixels_again_but_not_in_mid_phrase():
    def side_px(mouth_px, speaking):
        lips = np.linspace((400, 300), (400 + mouth_px, 300), 11)
        for _ in range(talker.FPS):
            frames.window(lips, speaking=speaking)
        return frames.max_side_px

    frames = Frames()
    frames.paste(base64.b64decode(jpeg(talker.draw())), (960, 540), (0, 0))
    assert [side_px(80, False), side_px(40, True), side_px(40, False)] == [640, 640, 960]


def test_redo_deletes_one_take_and_never_the_one_before_a_refusal(server):
    with page_of(server) as page:
        assert page.ask("Record", name="bed 4", phrases=PHRASES)["paused"]
        assert page.mouth(PHRASES[0], seed=0) == []
        page.ask("Pause", paused=False)
        assert [take["saved"] for take in page.mouth(PHRASES[0], seed=1)] == [PHRASES[0]]
        assert [take["done"] for take in page.mouth(PHRASES[1], seed=2)] == [2]
        assert page.ask("Redo", done=2)["prompt"] == PHRASES[1]
        assert "nothing was deleted" in page.refusal("Redo", done=1)
        leaving = [*resting(1), *saying(PHRASES[1])[:20], *[EMPTY_ROOM] * talker.FPS]
        assert [take["fault"] for take in page.play(leaving)] == [lipsdk.Advice.FACE_LOST]
        assert "nothing was deleted" in page.refusal("Redo", done=1)
    assert [take.text for take in lipsdk.unfinished_takes("bed 4")] == [PHRASES[0]]


def test_reading_follows_a_profile_that_another_program_changes(server, enrolled, reader):
    with page_of(server) as page:
        page.ask("Listen", name="bed4")
        reader.update_profile("bed4", lambda own: own.rename(PHRASES[0], "It hurts"))
        (utterance,) = page.mouth(PHRASES[0], seed=20)
        assert "no longer kept" in page.refusal("Correct", name="bed4", take="0", text="Hello")
    assert utterance["alternatives"][0] == "It hurts"


def test_learning_one_more_take_leaves_a_new_phrase_and_its_take_waiting(
    server, enrolled, reader, spare_takes
):
    reader.guide("bed4", ["Good night"]).offer(spare_takes[0])
    with page_of(server) as page:
        assert page.ask("Record", name="bed4", phrases=[PHRASES[1]])["total"] == 1
        page.ask("Pause", paused=False)
        assert [take["prompt"] for take in page.mouth(PHRASES[1], seed=30)] == [None]
        page.ask("Stop")
        person = page.ask("Learn", name="bed4", phrases=[PHRASES[1]])
    assert (person["phrases"], person["drafts"]) == (list(PHRASES), ["Good night"])
    added = [(take["text"], take["learned"]) for take in person["takes"][2 * len(PHRASES) :]]
    assert added == [(PHRASES[1], True), ("Good night", False)]


def test_with_push_to_talk_only_a_press_is_read(server, enrolled):
    with page_of(server) as page:
        page.ask("Listen", name="bed4", push_to_talk=True)
        assert page.mouth(PHRASES[0], seed=40) == []
        page.ask("Press")
        assert page.mouth(PHRASES[2], seed=41) == []
        (utterance,) = page.ask("Release")["results"]
    assert utterance["alternatives"][0] == PHRASES[2]


def test_the_prompts_can_come_from_the_model(server, reader):
    with page_of(server) as page:
        progress = page.ask("Record", name="Bed 4/A", phrases=None)
        assert [person["name"] for person in page.ask("Welcome")["people"]] == ["Bed 4/A"]
    assert progress["prompt"] == reader.guide("prompted").prompt


def test_a_port_in_use_or_a_missing_model_ends_in_one_line(server, cli, tmp_path):
    busy = cli("demo", "--no-browser", "--port", server.port)
    assert (busy.returncode, busy.stdout) == (1, "")
    assert busy.stderr == f"port {server.port} is in use; choose another with --port\n"
    missing = cli("demo", "--no-browser", "--port", 0, "--model", tmp_path / "gone.lipmodel")
    assert (missing.returncode, missing.stdout) == (1, "")
    assert "gone.lipmodel" in missing.stderr
    assert cli("demo", "--port", 70000).returncode == 2


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_the_browser_gets_an_address_that_works_once_and_ctrl_c_stops_the_server(command):
    with serving(command, BROWSER="echo") as server, page_of(server) as page:
        opened = urlsplit(server.stdout.readline().strip()).path
        assert opened != server.path
        secret = lipsdk.profile_path("a").with_name(".demo-secret")
        assert secret.stat().st_mode & 0o777 == 0o600
        assert get(server, opened).getheader("Location") == server.address
        assert get(server, opened).status == 403
        page.ask("Record", name="bed 4", phrases=PHRASES)
        server.send_signal(signal.SIGINT)
        assert server.wait(PATIENCE_S) == 0
        assert "Traceback" not in server.stderr.read()
    assert lipsdk.unfinished_phrases("bed 4") == list(PHRASES)
