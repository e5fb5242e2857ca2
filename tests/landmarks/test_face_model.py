"""The one download, which only Python 3.13 and later need."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import lipsdk
from lipsdk.landmarks import face_mesh

MODEL = b"stands in for the face model"


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.setattr(face_mesh, "FACE_MODEL_SHA256", hashlib.sha256(MODEL).hexdigest())
    monkeypatch.delenv(face_mesh.FACE_MODEL_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/face.task"
        server.shutdown()


def test_it_is_downloaded_once(url, tmp_path):
    (tmp_path / "face.task").write_bytes(MODEL)
    assert face_mesh.face_model(url) == MODEL
    (tmp_path / "face.task").unlink()
    assert face_mesh.face_model(url) == MODEL


def test_a_wrong_download_is_not_kept(url, tmp_path):
    (tmp_path / "face.task").write_bytes(b"a login page")
    with pytest.raises(lipsdk.SetupError, match="not the expected"):
        face_mesh.face_model(url)
    assert not list(tmp_path.glob("cache/*"))


def test_a_failed_download_says_how_to_supply_a_copy(url, tmp_path, monkeypatch):
    with pytest.raises(lipsdk.SetupError, match="LIPSDK_FACE_MODEL"):
        face_mesh.face_model(url)
    (tmp_path / "copy").write_bytes(MODEL)
    monkeypatch.setenv("LIPSDK_FACE_MODEL", str(tmp_path / "copy"))
    assert face_mesh.face_model(url) == MODEL
