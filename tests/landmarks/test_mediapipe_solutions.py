import shutil
from pathlib import Path

import pytest

from lipsdk.landmarks import face_mesh, mediapipe_tasks
from lipsdk.video import talker


@pytest.mark.skipif(
    bool(mediapipe_tasks.installed_library()), reason="needs MediaPipe up to 0.10.21"
)
def test_an_install_path_outside_ascii_works_on_windows(tmp_path, monkeypatch):
    import mediapipe

    installed, folders = tmp_path / "José", []
    for module in "face_detection", "face_landmark":
        shutil.copytree(
            Path(mediapipe.__file__).parent / "modules" / module,
            installed / "mediapipe/modules" / module,
        )
    set_folder = mediapipe.resource_util.set_resource_dir

    def narrow(folder):
        """Windows' `fopen` takes UTF-8 for its own code page."""
        folders.append(Path(folder))
        set_folder(folder.encode().decode("cp1252"))

    monkeypatch.setattr(mediapipe.resource_util, "set_resource_dir", narrow)
    monkeypatch.setattr(mediapipe, "__file__", str(installed / "mediapipe/__init__.py"))
    monkeypatch.setattr("platform.system", lambda: "Windows")
    monkeypatch.setattr("tempfile.tempdir", str(installed))
    monkeypatch.setenv("PROGRAMDATA", str(tmp_path))
    mesh = face_mesh.open_face_mesh(max_faces=1, tracking=True)
    assert len(mesh(talker.draw())) == 1
    assert not folders[0].exists()
