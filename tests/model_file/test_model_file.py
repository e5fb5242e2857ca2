import json
import zipfile
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from lipsdk.engines.network import Network
from lipsdk.errors import ModelError
from lipsdk.model_file import (
    GRADIENTS,
    INFERENCE,
    MODEL_FORMAT,
    OPTIMIZER,
    WEIGHTS,
    Model,
    onnx_wire,
)
from lipsdk_export.exporter import export_model
from tests.support.small_models import CROP, build, manifest, plain

FRAMES = np.full((1, 5, CROP.height_px, CROP.width_px), 0.5, np.float32)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "original.lipmodel"
    export_model(build(plain), manifest(), path)
    return path


@pytest.fixture
def altered(original, tmp_path):
    """Makes a copy of the model with `change` applied to one member, or without that member."""

    def alter(member, change):
        path = tmp_path / "altered.lipmodel"
        with zipfile.ZipFile(original) as old, zipfile.ZipFile(path, "w") as new:
            for name in old.namelist():
                content = change(old.read(name)) if name == member else old.read(name)
                if content is not None:
                    new.writestr(name, content, zipfile.ZIP_DEFLATED)
        return path

    return alter


def in_json(change):
    def apply(content):
        header = json.loads(content)
        change(header)
        return json.dumps(header)

    return apply


def in_graph(change):
    def apply(content):
        model = onnx.load_from_string(content)
        change(model.graph)
        return model.SerializeToString()

    return apply


def assert_refused(path, message):
    with pytest.raises(ModelError, match=message) as refusal:
        Model.load(path)
    assert str(refusal.value).startswith(f"{path}: ") and "\n" not in str(refusal.value)


def external_tensor():
    tensor = onnx.TensorProto(name="elsewhere", data_type=onnx.TensorProto.FLOAT, dims=[1])
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="other.bin")
    return tensor


def add_external_constant(graph):
    graph.node.append(helper.make_node("Constant", [], ["elsewhere"], value=external_tensor()))


def add_external_constant_to_a_loop(graph):
    scan = next(node for node in graph.node if node.op_type == "Scan")
    add_external_constant(next(item.g for item in scan.attribute if item.name == "body"))


def spoil_a_weight(graph):
    values = numpy_helper.to_array(graph.initializer[0]).copy()
    values.flat[-1] = np.nan
    graph.initializer[0].raw_data = values.tobytes()


def test_a_model_describes_itself(original):
    model = Model.load(str(original))
    assert (model.path, model.objectives) == (original, ("transcripts", "features"))
    assert model.manifest.paddings == {"padding_0": (1, 116), "padding_1": (4, 30)}
    assert {name: p.shape for name, p in model.zero_paddings().items()} == model.manifest.paddings


def test_the_hash_follows_what_a_profile_depends_on(original, altered):
    def hash_after(member, change):
        return Model.load(altered(member, change)).content_hash

    def zero_a_weight(graph):
        graph.initializer[0].raw_data = bytes(len(graph.initializer[0].raw_data))

    first = Model.load(original).content_hash
    assert hash_after("manifest.json", in_json(lambda m: m.update(licence="MIT"))) == first
    assert hash_after("manifest.json", in_json(lambda m: m["crop"].update(span=2))) != first
    assert hash_after(WEIGHTS, in_graph(zero_a_weight)) != first


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(version=2), "newer than this lipsdk"),
        (lambda m: m.update(format="lipprofile"), "not a .lipmodel"),
        (lambda m: m["paddings"].update(padding_0=[1, 7]), "do not match the manifest"),
        (lambda m: m["paddings"].update(padding_0=[1, -7]), "impossible shape"),
        (lambda m: m["paddings"].update(padding_0=[10**6, 10**6]), "too large"),
        (lambda m: m["paddings"].pop("padding_1"), "do not match the manifest"),
        (lambda m: m["crop"].update(width_px=64), "do not match the manifest"),
        (lambda m: m["vocabulary"]["tokens"].append("e"), "do not match the manifest"),
        (lambda m: m["vocabulary"].update(task="words"), "do not match the manifest"),
    ],
)
def test_a_wrong_manifest_is_refused(altered, change, message):
    assert_refused(altered("manifest.json", in_json(change)), message)


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        (WEIGHTS, spoil_a_weight, "NaN"),
        (WEIGHTS, lambda graph: graph.initializer[0].dims.append(2), "does not match its shape"),
        (WEIGHTS, lambda graph: graph.initializer[0].float_data.append(1), "not stored as raw"),
        (WEIGHTS, lambda graph: graph.initializer.append(external_tensor()), "external data"),
        (INFERENCE, add_external_constant, "external data"),
        (OPTIMIZER, add_external_constant, "external data"),
        (GRADIENTS["transcripts"], add_external_constant_to_a_loop, "external data"),
        (INFERENCE, lambda graph: graph.sparse_initializer.add(), "sparse"),
        (INFERENCE, lambda g: g.node.add(op_type="EPContext", domain="com.microsoft"), "standard"),
        (GRADIENTS["features"], lambda graph: graph.output.pop(), "do not match the manifest"),
    ],
)
def test_an_unsound_graph_is_refused(altered, member, change, message):
    assert_refused(altered(member, in_graph(change)), message)


@pytest.mark.parametrize("member", [WEIGHTS, INFERENCE, OPTIMIZER])
def test_a_missing_or_cut_member_is_refused(altered, member):
    assert_refused(altered(member, lambda content: None), "damaged")
    assert_refused(altered(member, lambda content: content[: len(content) // 2]), "cut short")


def test_a_missing_or_cut_file_is_refused(original, tmp_path):
    path = tmp_path / "cut.lipmodel"
    assert_refused(path, "cannot be opened")
    content = original.read_bytes()
    for length in (0, 10, len(content) // 2, len(content) - 1):
        path.write_bytes(content[:length])
        assert_refused(path, "damaged")


def test_an_oversized_file_is_refused(altered):
    assert_refused(altered(WEIGHTS, lambda content: bytes(40 << 20)), "too large when unpacked")
    endless = b"\x08\x01" * (onnx_wire.MAX_FIELDS + 1)
    assert_refused(altered(INFERENCE, lambda content: endless), "graphs are too large")


def test_damage_anywhere_in_a_graph_is_one_quiet_line(altered, capfd):
    random = np.random.default_rng(0)

    def damage(content):
        damaged = bytearray(content)
        damaged[random.integers(len(content))] ^= 1 << random.integers(8)
        return bytes(damaged)

    refusals = []
    for _ in range(300):
        try:
            model = Model.load(altered(INFERENCE, damage))
            Network(model, 1).run(FRAMES, model.zero_paddings())
        except ModelError as error:
            refusals.append(str(error))
    assert any("damaged" in line for line in refusals)
    assert any("cannot be run" in line for line in refusals)
    assert all(line.isprintable() for line in refusals)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["../../pad", "a/b", "C:pad", "", "pad\n", "p" * 65])
def test_a_paddings_name_is_a_plain_identifier(altered, name):
    path = altered("manifest.json", in_json(lambda h: h["paddings"].update({name: [1, 1]})))
    assert_refused(path, "not a plain identifier")


def with_wider_crop(model, path):
    crop = msgspec.structs.replace(model.manifest.crop, span=2.0)
    MODEL_FORMAT.write(path, msgspec.structs.replace(model.manifest, crop=crop), model.members)
    return Model.load(path)


def test_an_edited_model_loses_its_inherited_hash(original, tmp_path):
    earlier = Model.load(Path(__file__).parents[1] / "profiles" / "version-1.lipmodel")
    replace(Model.load(original).replacing(earlier), path=tmp_path / "new").save()
    model = Model.load(tmp_path / "new")
    assert model.content_hash == earlier.content_hash
    assert with_wider_crop(model, tmp_path / "edited").content_hash != earlier.content_hash


def test_a_released_model_keeps_its_inherited_hash(altered):
    path = altered("manifest.json", in_json(lambda header: header.update(inherited_hash="1" * 64)))
    assert Model.load(path).content_hash == "1" * 64


def test_only_the_released_starter_has_the_released_starters_hash(altered):
    starters = "698985a623ce3365e44a78f3a0c4e6d0308906d69e34419b7429a9e0077f2ea2"
    path = altered("manifest.json", in_json(lambda header: header.update(inherited_hash=starters)))
    assert Model.load(path).content_hash != starters


def test_feature_widths_must_add_up(altered):
    def with_widths(*widths):
        return altered("manifest.json", in_json(lambda h: h.update(feature_widths=widths)))

    assert Model.load(with_widths(3, 5)).manifest.feature_widths == (3, 5)
    assert_refused(with_widths(3, 4), "do not add up")
