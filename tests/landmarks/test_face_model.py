"""Which networks track a face: those bundled at install, or the user's larger ones."""

import hashlib
import zipfile

import pytest

import lipsdk
from lipsdk.landmarks import face_mesh
from scripts import build_hook

LARGER = b"stands in for face_landmarker.task"


@pytest.fixture(autouse=True)
def known_larger_model(monkeypatch):
    monkeypatch.setattr(face_mesh, "FACE_LANDMARKER_SHA256", hashlib.sha256(LARGER).hexdigest())
    monkeypatch.delenv(face_mesh.FACE_MODEL_VARIABLE, raising=False)


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A folder that is pip's only source."""
    (tmp_path / "index").mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    return tmp_path / "index"


def test_the_build_writes_the_file_that_tracking_opens():
    assert f"assets/{face_mesh.BUNDLED_MODEL}" == build_hook.BUNDLE


def test_a_cached_model_stays_in_use_because_profiles_were_made_with_it(tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/face_landmarker.task").write_bytes(LARGER)
    assert face_mesh.face_model() == LARGER


def test_the_users_copy_is_used_if_it_is_googles(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPSDK_FACE_MODEL", str(tmp_path / "copy"))
    with pytest.raises(lipsdk.SetupError, match=r"no face model.*LIPSDK_FACE_MODEL"):
        face_mesh.face_model()
    (tmp_path / "copy").write_bytes(b"a login page")
    with pytest.raises(lipsdk.SetupError, match="not MediaPipe's"):
        face_mesh.face_model()
    (tmp_path / "copy").write_bytes(LARGER)
    assert face_mesh.face_model() == LARGER


def test_a_build_with_no_index_says_how_to_supply_the_wheel(index, tmp_path):
    with pytest.raises(SystemExit, match="PIP_FIND_LINKS"):
        build_hook.download(tmp_path)


def test_a_build_refuses_another_wheel_of_the_same_name(index, tmp_path):
    with zipfile.ZipFile(index / build_hook.WHEEL, "w") as wheel:
        info = "mediapipe-0.10.21.dist-info"
        wheel.writestr(
            f"{info}/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0")
    with pytest.raises(SystemExit, match="not the one that Google published"):
        build_hook.download(tmp_path)
