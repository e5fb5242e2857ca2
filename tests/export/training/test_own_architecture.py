import hashlib
import json
from importlib.metadata import version

import pytest

import lipsdk
from lipsdk_export.training.checkpoints import Checkpoint
from tests.support.small_corpora import OWN_ARCHITECTURE, cached_corpus, one_thread  # noqa: F401

OWN = ["--arch", OWN_ARCHITECTURE]
QUICK = ["--mouth-crops", "--batch-size", 6, "--hold-out", "cho", "--variation", 0.3]


@pytest.fixture
def words(cached_corpus):  # noqa: F811
    return cached_corpus("words")


def test_a_users_module_trains_is_experimented_on_and_exports(words, cli, tmp_path):
    checkpoint, model = tmp_path / "run", tmp_path / "m.lipmodel"
    own = [*OWN, "--crop", "24x16", "--mean", 0.6, "--std", 0.2, "--steps", 80, "--rate", 0.02]
    trained = cli("train", words, "--out", checkpoint, *QUICK, *own)
    assert "takes [B, T, 3, H, W] as (pixel - 0.6) / 0.2, and lengths" in trained.stderr
    assert "accuracy 100.0%" in trained.stdout

    options = ["--mouth-crops", "--speakers", "cho", "--steps", 2, "--takes", 1, "--folds", 1]
    cli("experiment", checkpoint, words, "--out", tmp_path, *OWN, *options)
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["version"] == version("lipsdk")
    assert results["checkpoint"]["sha256"] == hashlib.sha256(checkpoint.read_bytes()).hexdigest()
    (plain,), (adapted,) = (row["trials"] for row in results["rows"])
    assert plain["hypotheses"] == plain["references"] and len(plain["clips"]) == 6
    assert len(set(adapted["adapted_on"]) - set(adapted["clips"])) == 3

    assert cli("export", checkpoint, *OWN, "--out", model).returncode == 0
    read = cli("read", words.parent / "cho" / "wide0.mkv", "--model", model, "--mouth-crops")
    assert "wide" in read.stdout.split()
    assert lipsdk.load(model).manifest.crop.width_px == 24


def test_a_checkpoint_runs_no_code_that_the_user_has_not_named(words, cli, tmp_path, monkeypatch):
    cli("train", words, "--out", tmp_path / "run", *QUICK, *OWN, "--steps", 1)
    monkeypatch.delattr(OWN_ARCHITECTURE.replace(":", "."))
    for command in (["export", tmp_path / "run"], ["experiment", tmp_path / "run", words]):
        result = cli(*command, "--out", tmp_path / "out")
        assert result.returncode == 1 and f"add --arch {OWN_ARCHITECTURE}\n" in result.stderr


def test_a_run_knows_its_initial_weights_speakers_and_its_own_options(words, cli, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    cli("train", words, "--out", first, *QUICK, *OWN, "--steps", 1, "--hold-out", "ana")
    again = ["train", words, "--out", second, *QUICK, *OWN]
    cli(*again, "--steps", 1, "--init", first)
    assert cli(*again, "--steps", 2).returncode == 0
    assert Checkpoint.load(second, OWN_ARCHITECTURE).run.speakers == ("ana", "ben", "cho")
    assert "--std (1.0,), not (0.5,)" in cli(*again, "--steps", 2, "--std", 0.5).stderr


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--arch", "lipnett"], 2, "or package.module:factory"),
        (["--mean", 0.5], 2, "--mean goes with package.module:factory"),
        ([*OWN, "--std", "0"], 2, "over 0"),
        (["--arch", "absent:factory"], 1, "cannot be imported"),
    ],
)
def test_a_bad_architecture_is_named(options, status, message, words, cli, tmp_path):
    result = cli("train", words, "--out", tmp_path / "run", *QUICK, *options)
    assert result.returncode == status and message in result.stderr
