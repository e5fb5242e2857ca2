import csv

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

import lipsdk
from lipsdk.matching.lda import unit
from lipsdk.video import talker
from lipsdk_export.speakers.clustering import (
    Thresholds,
    borderline_pairs,
    cluster,
    find_speakers,
)


def at_angles(*degrees):
    radians = np.radians(degrees)
    return np.stack([np.cos(radians), np.sin(radians)], 1).astype(np.float32)


def test_noisy_faces_are_sorted_into_their_people():
    rng = np.random.default_rng(0)
    people = np.concatenate([np.arange(30), rng.integers(30, size=500)])
    faces = rng.normal(size=(30, 512))[people] + 0.6 * rng.normal(size=(len(people), 512))
    assert find_speakers(unit(faces.astype(np.float32)), Thresholds()).tolist() == people.tolist()


def test_a_cluster_follows_its_clips():
    assert cluster(at_angles(0, 80), 0.41).tolist() == [0, 1]
    assert cluster(at_angles(0, 40, 40, 40, 40, 40, 40, 80), 0.41).tolist() == [0] * 8


def test_verification_parts_two_people_who_were_clustered_together():
    faces = at_angles(0, 60, 1, 61)
    assert cluster(faces, 0.41).tolist() == [0, 0, 0, 0]
    assert find_speakers(faces, Thresholds()).tolist() == [0, 1, 0, 1]


def test_merging_joins_one_persons_clusters():
    faces = at_angles(0, 70, 40, 30)
    assert cluster(faces, 0.41).tolist() == [0, 1, 1, 0]
    assert find_speakers(at_angles(0, 70, 40, 40, 30, 30), Thresholds()).tolist() == [0] * 6


def test_only_near_misses_are_left_to_a_person():
    faces = at_angles(0, 52, 120)
    labels = find_speakers(faces, Thresholds())
    assert list(borderline_pairs(faces, labels, 0.59)) == [(0, 1, pytest.approx(0.616, abs=1e-3))]


@pytest.fixture
def face_model(tmp_path):
    """Tells faces apart by how much redder than blue they are."""
    model = parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]>'
        "tint (float[N, 3, 112, 112] face) => (float[N, 2] vector) {"
        "  colour = ReduceMean<axes = [2, 3], keepdims = 0>(face)"
        "  vector = MatMul(colour, weights)"
        "}"
    )
    weights = np.array([[1, 0], [0, 0], [-1, 0]], np.float32)
    model.graph.initializer.append(numpy_helper.from_array(weights, "weights"))
    onnx.save(model, tmp_path / "faces.onnx")
    return tmp_path / "faces.onnx"


def test_the_command_fills_in_speakers_and_joins_checked_pairs(face_model, cli, tmp_path):
    face = talker.draw()
    pictures = {"a": face, "b": face[..., ::-1].copy(), "c": face[:, ::-1].copy(), "wall": 0 * face}
    for name, picture in pictures.items():
        talker.record(tmp_path / f"{name}.mp4", [picture] * 2)
    clips, out, pairs = (tmp_path / name for name in ("clips.csv", "out.csv", "out-pairs.csv"))
    clips.write_text("path,text,take\n" + "".join(f"{name}.mp4,hi,7\n" for name in pictures))
    review_all = ["--thresholds", 0.41, 0.63, 0.63, -1]
    result = cli("label-speakers", clips, "--face-model", face_model, "--out", out, *review_all)
    labelled = lipsdk.read_clip_list(out)
    assert [clip.speaker for clip in labelled] == ["speaker1", "speaker2", "speaker1", ""]
    assert labelled[0].columns["take"] == "7" and "wall.mp4: no face" in result.stderr
    (pair,) = csv.DictReader(pairs.read_text().splitlines())
    assert (pair["clip"], pair["other_clip"], pair["same"]) == ("c.mp4", "b.mp4", "")

    pairs.write_text(pairs.read_text().rstrip() + "Yes\n")
    cli("label-speakers", out, "--merge", pairs, "--out", out)
    assert [clip.speaker for clip in lipsdk.read_clip_list(out)] == ["speaker1"] * 3 + [""]


def test_a_file_that_is_no_face_model_is_named(cli, tmp_path):
    (clips := tmp_path / "clips.csv").write_text("path,text\na.mp4,hi\n")
    result = cli("label-speakers", clips, "--face-model", clips, "--out", tmp_path / "out.csv")
    assert result.returncode == 1 and result.stderr.startswith(f"{clips}: its graph cannot be run")


def test_semicolons_are_merged_and_no_cell_is_written_as_a_formula(cli, tmp_path):
    clips, pairs, out = (tmp_path / name for name in ("clips.csv", "pairs.csv", "out.csv"))
    rows = "path,text,speaker,=note\n@a.mp4,=1+1,+one,-5\nb.mp4,-5 degrees,two,''=2\n"
    clips.write_text(rows)
    pairs.write_text("Speaker;other;similarity;same\r\n'+one;two;0,61;yes\r\n", "utf-8-sig")
    assert cli("label-speakers", clips, "--merge", pairs, "--out", out).returncode == 0
    cells = [cell for row in csv.reader(out.read_text().splitlines()) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == ["-5"]
    assert [
        (c.path.name, c.text, c.speaker, [*c.columns.values()][-1])
        for c in lipsdk.read_clip_list(out)
    ] == [
        ("@a.mp4", "=1+1", "+one", "-5"),
        ("b.mp4", "-5 degrees", "+one", "'=2"),
    ]
