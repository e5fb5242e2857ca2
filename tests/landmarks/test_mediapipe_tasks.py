"""The C interface, beside MediaPipe's own wrapper of it."""

import numpy as np
import pytest

import lipsdk
from lipsdk.landmarks import face_mesh, mediapipe_tasks
from lipsdk.video import talker

pytestmark = pytest.mark.skipif(
    not mediapipe_tasks.installed_library(), reason="needs MediaPipe 0.10.32"
)


def points(face):
    return np.array([(point.x, point.y, point.z) for point in face])


def test_it_gives_the_landmarks_that_mediapipes_wrapper_does():
    import mediapipe

    vision, frame = mediapipe.tasks.vision, talker.draw()
    model = mediapipe.tasks.BaseOptions(model_asset_buffer=face_mesh.face_model())
    with vision.FaceLandmarker.create_from_options(vision.FaceLandmarkerOptions(model)) as theirs:
        (wanted,) = theirs.detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, frame)).face_landmarks
    mesh = face_mesh.open_face_mesh(max_faces=1, tracking=False)
    # MediaPipe would read an array's memory as if it were contiguous.
    (found,) = mesh(np.asfortranarray(frame))
    np.testing.assert_array_equal(points(found), points(wanted)[:468])
    assert mesh(face_mesh.BLANK) == []


def test_tracking_does_not_lag_behind_a_small_move():
    mesh, frame = face_mesh.open_face_mesh(max_faces=1, tracking=True), talker.draw()
    before, moved, settled = (
        points([mesh(np.roll(frame, shift, axis=1))[0] for _ in range(looks)][-1])[:, 0].mean()
        for shift, looks in [(0, 10), (1, 1), (1, 10)]
    )
    assert (moved - before) / (settled - before) > 0.8


def test_tracking_goes_on_when_its_clock_runs_out(capfd):
    mesh = face_mesh.open_face_mesh(max_faces=1, tracking=True)
    mesh._time_ms = mediapipe_tasks._MAX_TIME_MS - 2 * mediapipe_tasks._FRAME_STEP_MS
    assert [len(mesh(talker.draw())) for _ in range(4)] == [1] * 4
    assert "timestamp" not in capfd.readouterr().err


def test_a_release_that_may_send_metrics_is_never_loaded(monkeypatch):
    monkeypatch.setattr("importlib.metadata.Distribution.version", "1.5.0")
    with pytest.raises(lipsdk.SetupError, match=r"does not run MediaPipe 1\.5\.0"):
        mediapipe_tasks.installed_library.__wrapped__()


def test_a_damaged_model_is_one_line():
    with pytest.raises(lipsdk.SetupError, match=r"^MediaPipe failed in \w+ \(.+\)$"):
        mediapipe_tasks.TasksMesh(b"not an archive", 1, False)
