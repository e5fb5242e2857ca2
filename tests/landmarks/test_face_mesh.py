import os

from lipsdk.landmarks import face_mesh
from lipsdk.video import talker


def test_only_mediapipes_own_lines_are_kept_off_standard_error(monkeypatch, capfd):
    def draw_and_fail_elsewhere():
        os.write(2, b"clip.mp4: not a video\n")
        return talker.draw()

    monkeypatch.setattr(face_mesh, "draw", draw_and_fail_elsewhere)
    face_mesh.open_face_mesh(max_faces=1, tracking=True)
    assert capfd.readouterr().err == "clip.mp4: not a video\n"
