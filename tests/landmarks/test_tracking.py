from contextlib import closing

import cv2
import numpy as np
import pytest

import lipsdk
from lipsdk.landmarks import tracking
from lipsdk.landmarks.tracking import FaceTracker
from lipsdk.video import talker
from lipsdk.video.files import decode
from tests.support.scenes import PHRASES, push, resting, saying


def inverted(frame):
    return cv2.rotate(frame, cv2.ROTATE_180)


def rolls_deg(frames):
    with closing(FaceTracker()) as tracker:
        faces = [tracker.track(frame, index / talker.FPS) for index, frame in enumerate(frames)]
    return [face and abs(np.angle(face.eye_line, deg=True)) for face in faces]


def test_an_inverted_face_is_read_in_a_file_and_in_a_stream(reader, talker_profile):
    me, frames = reader.with_profile(talker_profile), [*map(inverted, saying(PHRASES[1]))]
    with me.stream() as stream:
        utterances = me.read(frames, talker.FPS) + push(stream, frames) + stream.flush()
    assert [utterance.best_guess for utterance in utterances] == [PHRASES[1]] * 2


def test_a_picture_that_turns_over_midway_is_followed():
    assert rolls_deg([*resting(0.2), *map(inverted, resting(2))])[-1] > 170


def test_an_upright_face_is_checked_in_a_few_runs(monkeypatch):
    runs, faces = [], tracking._faces
    monkeypatch.setattr(tracking, "_faces", lambda *given: runs.append(1) or faces(*given))
    frames = saying(PHRASES[0])
    rolls_deg(frames)
    assert len(frames) < len(runs) <= len(frames) + 6


@pytest.mark.parametrize("corpus", ["grid", "javanese", "miracl-faces"])
def test_real_inverted_faces_get_no_upright_fit(data, corpus):
    clips = lipsdk.read_clip_list(data / corpus / "clips.csv")
    for clip in list({clip.speaker: clip for clip in clips}.values())[:6]:
        frames = [frame for frame, _ in decode(clip.path)]
        (roll,) = rolls_deg([inverted(frames[len(frames) // 2])])
        assert roll > 150
