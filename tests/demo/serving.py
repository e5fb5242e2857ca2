"""`lipsdk demo` as a process, spoken to as its page would."""

import base64
import http.client
import io
import json
import os
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

from PIL import Image
from websockets.sync.client import connect

from lipsdk.video import talker

PATIENCE_S = 25
MAX_WAIT_FRAMES = 2 * talker.FPS


@contextmanager
def serving(command, *options, **environment):
    """Gives the process, with the `address`, `port` and secret `path` that it printed."""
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
            parts = urlsplit(process.address)
            process.port, process.path = parts.port, parts.path
            yield process
        finally:
            process.kill()


class Page:
    def __init__(self, connection):
        self.connection, self.steps, self.time_s = connection, [], 0.0
        self.window = None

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
        return self.play(talker.talk([phrase], pause_s=1.0, seed=seed))

    def play(self, frames):
        """Each film begins after a break, since the head is not where the last one left it."""
        self.time_s += 1
        replies = [self.show(last := frame) for frame in frames]
        # What may be only the beginning of a phrase is waited on.
        for _ in range(MAX_WAIT_FRAMES):
            if replies[-1]["speaking"]:
                replies.append(self.show(last))
        return [result for reply in replies for result in reply["results"]]

    def show(self, frame):
        self.time_s += 1 / talker.FPS
        size = frame.shape[1::-1]
        left, top, right, bottom = self.window or (0, 0, *size)
        part = jpeg(frame[top:bottom, left:right])
        seen = self.ask("Frame", time_s=self.time_s, jpeg=part, size=size, corner=(left, top))
        self.window = seen["window"]
        return seen


def jpeg(frame):
    Image.fromarray(frame).save(file := io.BytesIO(), "JPEG", quality=90)
    return base64.b64encode(file.getvalue()).decode()


@contextmanager
def page_of(server, host=None, origin="own", path=None):
    host = host or f"127.0.0.1:{server.port}"
    with (
        socket.create_connection(("127.0.0.1", server.port)) as loopback,
        connect(
            f"ws://{host}{path or server.path}socket",
            sock=loopback,
            origin=f"http://{host}" if origin == "own" else origin,
            open_timeout=PATIENCE_S,
        ) as connection,
    ):
        yield Page(connection)


def get(server, path=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE_S)
    connection.request("GET", path or server.path, headers=headers)
    with connection.getresponse() as response:
        connection.close()
        return response
