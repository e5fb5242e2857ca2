import hashlib
import io
import json
import threading
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import lipsdk
from lipsdk.video.files import decode
from lipsdk_export.datasets import CORPORA
from lipsdk_export.datasets.encoding import write_video

ALIGNMENT = "0 12500 sil\n12500 18500 bin\n18500 23500 blue\n23500 25750 at\n25750 31250 f\n"
ALIGNMENT += "31250 32000 sp\n32000 38750 zero\n38750 49250 now\n49250 74500 sil\n"
WORD_TIMES = "0.50-0.74 0.74-0.94 0.94-1.03 1.03-1.25 1.28-1.55 1.55-1.97"


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "grey.mkv"
    write_video(path, [np.full((16, 16), 99, np.uint8)] * 4, 25)
    return path.read_bytes()


@pytest.fixture
def corpus(tmp_path):
    return tmp_path / "corpus"


@pytest.fixture
def prepare(cli, corpus, tmp_path):
    """Writes files into the corpus, prepares it, and gives the clips and the messages."""

    def run(dataset, files, *options, folder=corpus):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        result = cli("prepare", dataset, folder, "--out", tmp_path / "clips.csv", *options)
        clips = None if result.returncode else lipsdk.read_clip_list(tmp_path / "clips.csv")
        return clips, result.stderr

    return run


def pixels(clip):
    return np.stack([frame for frame, _ in decode(clip.path)])


def speakers_by_split(clips):
    return {s: {c.speaker for c in clips if c.split == s} for s in {clip.split for clip in clips}}


@pytest.mark.parametrize("dataset", CORPORA)
def test_a_wrong_layout_says_what_was_expected(dataset, prepare):
    clips, message = prepare(dataset, {"notes/holiday.mp4": "x"})
    assert clips is None and f"expected {CORPORA[dataset].layout}" in message


def test_grid_halves_the_test_talkers_and_skips_what_is_broken(prepare, video):
    files = {f"s{n}/{code}.mpg": video for n in (1, 3) for code in ("bbafzn", "swwp2s")}
    files |= {"s3/lgiz9a.mpg": "cut off", "__MACOSX/s3/._bbafzn.mpg": "", "s3/Thumbs.db": ""}
    files |= {f"alignments/s3/{code}.align": ALIGNMENT for code in ("bbafzn", "swwp2s", "pbio7a")}
    clips, messages = prepare("grid", files)
    assert Counter((c.speaker, c.split) for c in clips) == {
        ("s1", "adapt"): 1,
        ("s1", "test"): 1,
        ("s3", "train"): 2,
    }
    assert {c.text: c.columns["word_times_s"] for c in clips if c.speaker == "s3"} == {
        "bin blue at f zero now": WORD_TIMES,
        "set white with p two soon": "",
    }
    assert "lgiz9a.mpg: damaged" in messages and "pbio7a.align: has no video" in messages
    assert {clip.split for clip in prepare("grid", {}, "--train-on-all")[0]} == {"train"}


def test_grid_alignments_are_found_under_another_talkers_name(prepare, video):
    files = {"s3/bbafzn.mpg": video, "alignments/s4/bbafzn.align": ALIGNMENT}
    files |= {"s4/swwp2s.mpg": video, "alignments/s3/swwp2s.align": ""}
    clips, messages = prepare("grid", files)
    assert clips[0].columns["word_times_s"] == WORD_TIMES and "Skipped" not in messages


def test_lrw_keeps_its_splits_and_lrw_id_replaces_them(prepare, video, tmp_path):
    splits = ("test", "train", "val")
    clips, _ = prepare("lrw", {f"lipread_mp4/ABOUT/{s}/ABOUT_00001.mp4": video for s in splits})
    assert [(clip.text, clip.split) for clip in clips] == [("about", split) for split in splits]
    assert "give --splits" in prepare("lrw-id", {})[1]
    (tmp_path / "LRW_ID_train.txt").write_text("5 ABOUT/test/ABOUT_00001\n6 WORLD/val/WORLD_00002")
    (tmp_path / "LRW_ID_val.txt").write_text("4243 ABOUT/train/ABOUT_00001\n")
    (tmp_path / "LRW_ID_test.txt").write_text("4243 ABOUT/val/ABOUT_00001\n")
    clips, messages = prepare("lrw-id", {}, "--splits", tmp_path)
    assert [(c.speaker, c.split, c.path.parent.name) for c in clips] == [
        ("5", "train", "test"),
        ("4243", "adapt", "train"),
        ("4243", "test", "val"),
    ]
    assert "WORLD_00002.mp4" in messages and "Skipped 1 of 4" in messages


def test_ouluvs2_has_35_5_and_12_speakers_of_frontal_phrases(prepare, video):
    speakers = set(range(1, 54)) - {29}
    files = {f"cropped_mouth_mp4_phrase/{n}/1/s{n}_v1_u34.mp4": video for n in speakers}
    files["cropped_mouth_mp4_phrase/1/2/s1_v2_u34.mp4"] = video
    files["cropped_mouth_mp4_digit/1/1/s1_v1_u4.mp4"] = video
    clips, _ = prepare("ouluvs2", files)
    assert Counter(clip.split for clip in clips) == {"train": 35, "val": 5, "test": 12}
    assert {(clip.text, clip.columns["crop"]) for clip in clips} == {("goodbye", "44x26")}


def test_cuave_is_cut_at_its_labels(prepare, corpus):
    frames = [np.full((16, 16), 4 * number, np.uint8) for number in range(60)]
    labels = "#Normal\r\n3000000 6000000 zero\r\n10000000 14000000 one\r\n#Moving\r\n1 2 two\r\n"
    for name in ("s01m", "s02m", "s03f"):
        write_video(corpus / "individuals" / f"{name}.mpg", frames, 30000 / 1001)
    clips, messages = prepare("cuave", {"labels/s01m.LAB": labels, "labels/s02m.LAB": labels})
    assert [(clip.speaker, clip.text, clip.split == "test") for clip in clips] == [
        ("s01", "zero", True),
        ("s01", "one", True),
        ("s02", "zero", False),
        ("s02", "one", False),
    ]
    assert (pixels(clips[1])[:, 0, 0, 0] / 4).round().tolist() == list(range(30, 42))
    assert "s03f.lab: cannot be opened" in messages


def test_avletters_is_converted_exactly_and_tests_the_third_take(prepare):
    frames, file = np.random.default_rng(0).integers(0, 256, (60, 80, 5)), io.BytesIO()
    savemat(file, {"vid": frames.reshape(-1, 5, order="F").astype(float), "siz": [[60, 80, 5]]})
    files = {f"Lips/B{take}_Ana-lips.mat": file.getvalue() for take in (1, 3)}
    clips, messages = prepare("avletters", files | {"Lips/B2_Ana-lips.mat": file.getvalue()[:300]})
    assert [(c.text, c.speaker, c.split) for c in clips] == [
        ("b", "Ana", "train"),
        ("b", "Ana", "test"),
    ]
    assert np.array_equal(pixels(clips[0])[..., 0], frames.transpose(2, 0, 1))
    assert "B2_Ana-lips.mat: damaged" in messages


def test_avletters2_tests_each_speaker_in_one_of_five_folds(prepare, video):
    files = {f"Videos/sp{n}_{letter}7.mov": video for n, letter in product(range(1, 6), "AZ")}
    folds = [speakers_by_split(prepare("avletters2", files, "--fold", n)[0]) for n in range(1, 6)]
    assert [fold["test"] for fold in folds] == [{f"sp{n}"} for n in range(1, 6)]
    assert all((len(fold["train"]), len(fold["val"])) == (3, 1) for fold in folds)


def test_miracl_pictures_become_video_and_depth_maps_do_not(prepare, corpus):
    (folder := corpus / "M04/phrases/02/07").mkdir(parents=True)
    for number in range(1, 5):
        Image.new("RGB", (32, 24), (50 * number, 0, 0)).save(folder / f"color_00{number}.jpg")
        Image.new("L", (32, 24)).save(folder / f"depth_00{number}.png")
    (clip,), messages = prepare("miracl-vc1", {"M04/words/01/01/color_001.jpg": "cut off"})
    assert (clip.speaker, clip.text, clip.columns["take"]) == ("M04", "excuse me", "7")
    assert pixels(clip)[:, 0, 0, 0].tolist() == pytest.approx([50, 100, 150, 200], abs=4)
    assert "Skipped 1 of 2" in messages


def test_the_owners_own_files(prepare, data):
    def read(dataset):
        return prepare(dataset, {}, folder=data / "originals" / dataset)[0]

    listed = {c.path.stem: c for c in lipsdk.read_clip_list(data / "grid/clips.csv")[::-1]}
    sentences = read("grid")
    assert len(sentences) == 3
    for clip in sentences:
        known = listed[clip.path.stem]
        assert (clip.text, clip.columns["word_times_s"]) == (
            known.text,
            known.columns["word_times_s"],
        )
    known = lipsdk.Clip(data / "avletters/Anya/A1.mkv", "a")
    assert np.array_equal(pixels(read("avletters")[0]), pixels(known))
    (word,) = read("miracl-vc1")
    assert (word.text, pixels(word).shape) == ("begin", (10, 480, 640, 3))


class Zenodo(BaseHTTPRequestHandler):
    def do_GET(self):
        server, asked = self.server, self.headers.get("Range")
        if not self.headers["User-Agent"].startswith("lipsdk/"):
            self.send_error(403)
            return
        server.requests.append((self.path, asked))
        start = int(asked[6:-1]) if asked and server.honours_ranges else 0
        body = server.files[self.path][start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(server.spoil.pop(self.path, bytes)(body))

    def log_message(self, *_):
        pass


@pytest.fixture
def zenodo(video, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    contents = {"alignments": ("alignments/s3/bbafzn.align", ALIGNMENT), "audio_25k": ("a.wav", "")}
    contents["s3"] = ("s3/bbafzn.mpg", video)
    with ThreadingHTTPServer(("127.0.0.1", 0), Zenodo) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        server.files, server.spoil, server.requests, server.honours_ranges = {}, {}, [], True
        listing = []
        for name, member in contents.items():
            with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
                archive.writestr(*member)
            body = server.files[f"/{name}"] = file.getvalue()
            checksum, links = f"md5:{hashlib.md5(body).hexdigest()}", {"self": f"{address}/{name}"}
            listing.append(
                {"key": f"{name}.zip", "size": len(body), "checksum": checksum, "links": links}
            )
        server.files["/record"] = json.dumps({"files": listing}).encode()
        server.options = "--download", "--record", f"{address}/record"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_cut_download_goes_on_where_it_stopped(honours_ranges, zenodo, prepare):
    zenodo.spoil["/s3"], zenodo.honours_ranges = (lambda body: body[:100]), honours_ranges
    clips, message = prepare("grid", {}, *zenodo.options)
    assert clips is None and "run again to go on" in message
    zenodo.requests.clear()
    (clip,), _ = prepare("grid", {}, *zenodo.options)
    assert clip.columns["word_times_s"] == WORD_TIMES
    assert zenodo.requests == [("/record", None), ("/s3", "bytes=100-")]


def test_a_damaged_download_is_not_unpacked_and_is_fetched_again(zenodo, prepare, corpus):
    zenodo.spoil["/s3"] = lambda body: body[::-1]
    assert "s3.zip: arrived damaged" in prepare("grid", {}, *zenodo.options)[1]
    assert not (corpus / "s3").exists()
    assert len(prepare("grid", {}, *zenodo.options)[0]) == 1
