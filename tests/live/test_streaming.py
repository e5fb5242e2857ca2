import cv2
import numpy as np
import pytest

import lipsdk
from lipsdk import Advice
from lipsdk.endpointing.vad import STREAM, speech_in
from lipsdk.landmarks.face import Face
from lipsdk.landmarks.face_mesh import open_face_mesh
from lipsdk.landmarks.tracking import FaceTracker
from lipsdk.limits import MAX_UTTERANCE_S
from lipsdk.live.advice import Advisor
from lipsdk.video import talker
from lipsdk.video.files import decode
from tests.support.scenes import EMPTY_ROOM, PHRASES, push, resting, saying


@pytest.fixture
def me(reader, talker_profile):
    return reader.with_profile(talker_profile)


def faults_stream():
    return lipsdk.Stream(lambda take, faults: (take, faults))


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_each_phrase_is_read_once_at_any_frame_rate(me, fps):
    with me.stream() as stream:
        utterances = push(stream, saying(*PHRASES) + resting(1.5), start_s=1e9, fps=fps)
        assert stream.flush() == []
    assert [utterance.best_guess for utterance in utterances] == list(PHRASES)
    assert 1e9 <= utterances[0].start_s < utterances[0].end_s <= utterances[1].start_s


def test_flush_ends_the_utterance_under_way(me):
    with me.stream() as stream:
        assert push(stream, resting(0.5) + saying(PHRASES[0])) == []
        status = stream.status
        assert status.speaking and status.advice == ()
        assert status.crop.ndim == 2 and np.allclose(status.lips.mean(0), (160, 164), atol=10)
        assert [utterance.best_guess for utterance in stream.flush()] == [PHRASES[0]]
        assert not stream.status.speaking


def test_rest_and_a_mouth_that_opens_and_stays_open_give_nothing(me):
    swaying = [talker.draw(sway=(10 * np.sin(index / 12), 0)) for index in range(76)]
    opening = [talker.draw((min(index / 6, 1) * 0.6, 1.2, 1)) for index in range(40)]
    with me.stream() as stream:
        assert push(stream, swaying + opening) + stream.flush() == []


def test_a_face_that_leaves_ends_its_utterance_and_reading_goes_on():
    with faults_stream() as stream:
        ((_, faults),) = push(stream, saying(PHRASES[2])[:20] + [EMPTY_ROOM] * 40)
        assert faults == (Advice.FACE_LOST,)
        assert stream.status.advice == (Advice.NO_FACE,) and stream.status.lips is None
        ((_, faults),) = push(stream, resting(1) + saying(PHRASES[0]) + resting(1.5), start_s=2.4)
        assert faults == ()


def test_a_second_face_that_enters_and_talks_is_not_read(me):
    alone = [np.hstack([frame, EMPTY_ROOM]) for frame in resting(0.5)]
    nearer = [cv2.resize(frame[20:220, 27:293], talker.SIZE_PX) for frame in saying(*PHRASES[:2])]
    with me.stream() as stream:
        frames = alone + [np.hstack([talker.draw(), frame]) for frame in nearer]
        assert push(stream, frames) + stream.flush() == []


def test_endless_speech_is_cut_at_the_limit_and_none_is_lost():
    frames = saying("a ba " * 40)
    with faults_stream() as stream:
        results = push(stream, frames) + stream.flush()
    assert [faults for _, faults in results] == [(Advice.TOO_LONG,)] * 2
    assert all(take.duration_s <= MAX_UTTERANCE_S for take, _ in results)
    assert sum(len(take.times_s) for take, _ in results) == len(frames)


def test_push_to_talk_reads_only_between_press_and_release(me):
    with me.stream(push_to_talk=True) as stream:
        assert push(stream, saying(PHRASES[0]) + resting(1)) + stream.flush() == []
        push(stream, resting(0.2), start_s=5)
        stream.press()
        assert push(stream, saying(PHRASES[1]) + resting(1.5), start_s=5.2) == []
        assert [utterance.best_guess for utterance in stream.release()] == [PHRASES[1]]
        stream.press()
        assert push(stream, resting(1), start_s=10) + stream.release() == []


@pytest.mark.parametrize(
    ("frame", "fps", "advice"),
    [
        (talker.draw() // 8, 25, Advice.TOO_DARK),
        (cv2.resize(talker.draw(), None, fx=0.3, fy=0.3), 25, Advice.TOO_FAR),
        (talker.draw(), 5, Advice.TOO_FEW_FRAMES),
    ],
    ids=["dark", "far", "slow"],
)
def test_advice_names_what_is_wrong(reader, frame, fps, advice):
    with reader.stream() as stream:
        push(stream, [frame] * 30, fps=fps)
        assert stream.status.advice == (advice,)


def test_a_head_that_is_turned_away_is_advised_on_but_a_glance_is_not():
    advisor = Advisor()
    for index, yaw_deg in enumerate([0] * 20 + [50] * 5 + [0] * 20 + [-50] * 25):
        advisor.push(talker.draw(), Face(np.zeros(40), 160 + 120j, 70, yaw_deg), index / 25)
    assert advisor.during(0, 1.5) == ()
    assert advisor.now() == (Advice.TURNED_AWAY,)


def test_bgr_frames_give_the_same_take_as_rgb():
    frames, takes = saying(PHRASES[0]), []
    for order, bgr in (1, False), (-1, True):
        with faults_stream() as stream:
            for index, frame in enumerate(frames):
                stream.push(frame[..., ::order], index / talker.FPS, bgr=bgr)
            takes += [take.digest for take, _ in stream.flush()]
    assert takes == [takes[0]] * 2


@pytest.mark.parametrize("as_array", [False, True])
def test_a_callers_landmarks_take_the_place_of_tracking(me, monkeypatch, as_array):
    monkeypatch.delattr(FaceTracker, "track")
    mesh, utterances = open_face_mesh(max_faces=1, tracking=True), []
    with me.stream() as stream:
        for index, frame in enumerate(saying(PHRASES[1]) + resting(0.8) + [EMPTY_ROOM]):
            points = next(iter(mesh(frame)), [])
            given = np.array([(p.x, p.y, p.z) for p in points]) if as_array else points
            utterances += stream.push(frame, index / talker.FPS, landmarks=given)
            if len(points):
                assert np.allclose(stream.status.lips.mean(0), (160, 164), atol=10)
        assert stream.status.lips is None
    assert [utterance.best_guess for utterance in utterances] == [PHRASES[1]]


@pytest.mark.parametrize(
    ("landmarks", "cause"),
    [
        (np.ones((68, 3)), "468"),
        (np.ones((468, 2)), "468"),
        ([None] * 478, "468"),
        (5, "468"),
        (np.linspace(0, 300, 468 * 3).reshape(-1, 3), "fractions"),
        (np.full((468, 3), np.nan), "fractions"),
        (np.zeros((468, 3)), "fractions"),
    ],
)
def test_bad_landmarks_are_refused_by_name(landmarks, cause):
    with faults_stream() as stream, pytest.raises(lipsdk.FrameError, match=cause):
        stream.push(talker.draw(), 0, landmarks=landmarks)


def test_tracking_few_frames_does_not_delay_the_text(monkeypatch):
    frames, runs, track = resting(0.4) + saying(PHRASES[0]) + resting(1.5), [], FaceTracker.track
    monkeypatch.setattr(FaceTracker, "track", lambda *given: runs.append(1) or track(*given))
    with lipsdk.Stream(lambda take, _: stream.time_s - speech_in(take).end_s) as stream:
        (delay_s,) = push(stream, frames)
    assert delay_s <= STREAM.pause_s + 2 / talker.FPS
    assert len(runs) < len(frames) / 4


def test_bad_frames_are_refused_by_name(reader):
    with reader.stream() as stream:
        stream.push(talker.draw(), 1.0)
        with pytest.raises(lipsdk.FrameError, match="go back"):
            stream.push(talker.draw(), 0.5)
        with pytest.raises(lipsdk.FrameError, match="uint8"):
            stream.push(talker.draw() / 255, 2.0)
    with pytest.raises(lipsdk.FrameError, match="closed"):
        stream.push(talker.draw(), 3.0)


def test_real_sentences_are_each_found_once_and_whole(data):
    clips = [c for c in lipsdk.read_clip_list(data / "grid/clips.csv") if c.split == "test"][:6]
    frames, spans_s = [], []
    for clip in clips:
        words = clip.columns["word_times_s"].replace("-", " ").split()
        spans_s.append([len(frames) / 25 + float(word) for word in (words[0], words[-1])])
        frames += [frame for frame, _ in decode(clip.path)]
        frames += frames[-1:] * 13
    with faults_stream() as stream:
        results = push(stream, frames) + stream.flush()
    for (take, faults), (start_s, end_s) in zip(results, spans_s, strict=True):
        assert take.start_s <= start_s and take.end_s >= end_s and not faults


def test_real_single_words_are_not_taken_for_twitches(data):
    for clip in lipsdk.read_clip_list(data / "miracl-faces/clips.csv")[70::14]:
        with faults_stream() as stream:
            results = [result for frame in decode(clip.path) for result in stream.push(*frame)]
            assert [faults for _, faults in results + stream.flush()] == [()]
