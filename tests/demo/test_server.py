"""`lipsdk demo` as a process, spoken to as its page would."""

import base64
import http.client
import io
import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from PIL import Image
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import lipsdk
from lipsdk.video import talker
from tests.support.scenes import PHRASES

PATIENCE_S = 120


@contextmanager
def serving(command, *options, **environment):
    """Gives the process, with the `address` and `port` that it printed."""
    with subprocess.Popen(
        [*command, "demo", "--port", "0", *options],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            process.address = process.stdout.readline().strip()
            assert process.address, process.stderr.read()
            process.port = urlsplit(process.address).port
            yield process
        finally:
            process.kill()


class Page:
    def __init__(self, connection):
        self.connection, self.steps, self.time_s = connection, [], 0.0

    def reply_to(self, message):
        self.connection.send(message)
        while "step" in (reply := json.loads(self.connection.recv(PATIENCE_S))):
            self.steps.append(reply["step"])
        return reply

    def ask(self, kind, **fields):
        reply = self.reply_to(json.dumps({"type": kind, **fields}))
        assert "error" not in reply
        return reply["result"]

    def refusal(self, kind, **fields):
        return self.reply_to(json.dumps({"type": kind, **fields}))["error"]

    def mouth(self, phrase, seed):
        """Each film begins after a break, since the head is not where the last one left it."""
        results = []
        self.time_s += 1
        for frame in talker.talk([phrase], pause_s=1.0, seed=seed):
            self.time_s += 1 / talker.FPS
            results += self.ask("Frame", time_s=self.time_s, jpeg=jpeg(frame))["results"]
        return results


def jpeg(frame):
    Image.fromarray(frame).save(file := io.BytesIO(), "JPEG", quality=90)
    return base64.b64encode(file.getvalue()).decode()


@contextmanager
def page_of(server, host=None, origin="own"):
    host = host or f"127.0.0.1:{server.port}"
    with (
        socket.create_connection(("127.0.0.1", server.port)) as loopback,
        connect(
            f"ws://{host}/socket",
            sock=loopback,
            origin=f"http://{host}" if origin == "own" else origin,
            open_timeout=PATIENCE_S,
        ) as connection,
    ):
        yield Page(connection)


def get(server, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE_S)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        connection.close()
        return response


@pytest.fixture(scope="module")
def shared_server(command, tmp_path_factory):
    home = tmp_path_factory.mktemp("demo")
    with serving(command, "--no-browser", LIPSDK_HOME=str(home)) as process:
        yield process, home


@pytest.fixture
def server(shared_server, monkeypatch):
    """A running server, whose data folder is this test's too and starts empty."""
    process, home = shared_server
    shutil.rmtree(home, ignore_errors=True)
    monkeypatch.setenv("LIPSDK_HOME", str(home))
    return process


def test_the_page_is_served_on_loopback_under_a_policy_that_allows_only_itself(server):
    assert urlsplit(server.address).hostname == "127.0.0.1"
    response = get(server, Host=f"localhost:{server.port}")
    assert response.status == 200
    policy = dict(
        rule.split(" ", 1) for rule in response.getheader("Content-Security-Policy").split("; ")
    )
    assert policy["default-src"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}
    assert get(server, "/../app.py").status == 404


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


def test_bad_requests_are_explained_and_the_socket_goes_on(server, tmp_path):
    with page_of(server) as page:
        for message in ["{", '{"type": "Dance"}', '{"type": "Describe"}', b"\xff"]:
            assert page.reply_to(message)["error"]
        assert "not a usable profile name" in page.refusal("Describe", name="../up")
        assert "is a file" in page.refusal("Delete", name=str(tmp_path / "a.lipprofile"))
        assert "no such profile" in page.refusal("Listen", name="nobody")
        assert "has not begun" in page.refusal("Redo")
        assert "at least 2" in page.refusal("Plan", name="bad", phrases=["Alone"])
        page.ask("Plan", name="bad", phrases=PHRASES)
        page.ask("Record", name="bad")
        assert "JPEG" in page.refusal("Frame", time_s=0, jpeg="AAAA")
        assert len(page.ask("Frame", time_s=0, jpeg=jpeg(talker.draw()))["lips"]) == 20


def test_takes_survive_a_killed_server(command):
    with serving(command, "--no-browser") as server, page_of(server) as page:
        page.ask("Plan", name="bed 4", phrases=PHRASES)
        assert page.ask("Record", name="bed 4")["paused"]
        assert page.mouth(PHRASES[0], seed=0) == []
        page.ask("Pause", paused=False)
        assert [take["done"] for take in page.mouth(PHRASES[0], seed=1)] == [1]
    with serving(command, "--no-browser") as server, page_of(server) as page:
        assert page.ask("Describe", name="bed 4")["unfinished"] == list(PHRASES)
        progress = page.ask("Record", name="bed 4")
        assert (progress["done"], progress["prompt"]) == (1, PHRASES[1])
        assert page.ask("Redo")["prompt"] == PHRASES[0]


def test_a_correction_is_saved_and_read_with_at_once(server, talker_profile):
    talker_profile.save(path := lipsdk.profile_path("corrected"))
    with page_of(server) as page:
        page.ask("Listen", name="corrected")
        (first,) = page.mouth("Open the window", seed=20)
        page.ask("Correct", number=first["number"], text=PHRASES[0])
        page.ask("Correct", number=first["number"], text="Open the window")
        (second,) = page.mouth("Open the window", seed=21)
        assert "too long ago" in page.refusal("Correct", number=99, text="Hello")
    assert second["alternatives"][0] == "Open the window"
    added = lipsdk.Profile.load(path).takes[len(talker_profile.takes) :]
    assert [take.text for take in added] == ["Open the window"]


def test_a_known_phrase_gets_one_more_take(server, talker_profile):
    talker_profile.save(lipsdk.profile_path("more"))
    with page_of(server) as page:
        page.ask("Plan", name="more", phrases=[PHRASES[1]])
        assert page.ask("Record", name="more")["total"] == 1
        page.ask("Pause", paused=False)
        assert [take["prompt"] for take in page.mouth(PHRASES[1], seed=30)] == [None]
        page.ask("Learn", name="more")
        person = page.ask("Forget", name="more", phrase=PHRASES[0])
    assert [step["loss"] for step in page.steps] == person["report"]["losses"]
    assert {p["text"]: p["takes"] for p in person["phrases"]} == {PHRASES[1]: 3, PHRASES[2]: 2}


def test_with_push_to_talk_only_a_press_is_read(server, talker_profile):
    talker_profile.save(lipsdk.profile_path("tapping"))
    with page_of(server) as page:
        page.ask("Listen", name="tapping", push_to_talk=True)
        assert page.mouth(PHRASES[0], seed=40) == []
        page.ask("Press")
        assert page.mouth(PHRASES[2], seed=41) == []
        (utterance,) = page.ask("Release")["results"]
    assert utterance["alternatives"][0] == PHRASES[2]


def test_the_prompts_can_come_from_the_model(server, reader):
    with page_of(server) as page:
        progress = page.ask("Record", name="prompted", model_prompts=True)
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
def test_the_browser_is_opened_and_ctrl_c_stops_the_learning(command, talker_profile):
    talker_profile.save(lipsdk.profile_path("bed 4"))
    with serving(command, BROWSER="echo") as server, page_of(server) as page:
        assert server.stdout.readline().strip() == server.address
        page.ask("Plan", name="bed 4", phrases=PHRASES)
        page.connection.send(json.dumps({"type": "Learn", "name": "bed 4"}))
        assert "step" in page.connection.recv(PATIENCE_S)
        server.send_signal(signal.SIGINT)
        assert server.wait(PATIENCE_S) == 0
        assert "Traceback" not in server.stderr.read()
    assert lipsdk.Profile.load(lipsdk.profile_path("bed 4")).phrases == PHRASES
