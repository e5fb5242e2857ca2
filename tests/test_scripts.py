"""The set-up scripts, with the commands that they would run written down instead."""

import importlib.util
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[1] / "scripts"


@pytest.fixture
def bootstrap(tmp_path):
    spec = importlib.util.spec_from_file_location("bootstrap", SCRIPTS / "bootstrap.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.VENV, module.PYTHON, module.commands = tmp_path / ".venv", tmp_path / "python", []
    module.run = lambda *command: module.commands.append(" ".join(map(str, command[1:])))
    return module


def test_without_a_supported_python_nothing_is_made(bootstrap):
    bootstrap.SUPPORTED = ("3.99", "3.98")
    with pytest.raises(SystemExit, match=r"^Install Python 3\.99 or 3\.98"):
        bootstrap.try_out()
    assert bootstrap.commands == []


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
@pytest.mark.parametrize("place", ["bin/python3.99", "versions/3.99.1/bin/python"])
def test_another_python_is_found_on_the_path_or_in_pyenv(place, bootstrap, tmp_path, monkeypatch):
    (python := tmp_path / place).parent.mkdir(parents=True)
    python.write_text("#!/bin/sh\necho 3.99")
    python.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    assert bootstrap.find_python(("3.99",)) in ([python.name], [str(python)])


def test_an_environment_with_an_unsupported_python_is_named(bootstrap):
    bootstrap.SUPPORTED, bootstrap.PYTHON = ("3.99",), Path(sys.executable)
    with pytest.raises(SystemExit, match=r"\.venv has Python 3\.\d+; delete it"):
        bootstrap.try_out()
    assert bootstrap.commands == []


def test_wheels_are_preferred_to_compiling(bootstrap):
    bootstrap.succeeds = lambda code: True
    bootstrap.try_out()
    venv, pip, trial = bootstrap.commands
    assert venv.startswith("-m venv") and "--prefer-binary" in pip and trial == "-m lipsdk try"


@pytest.mark.parametrize("name", ["try", "test"])
def test_windows_has_the_readmes_commands(name):
    assert f'bootstrap.py" {name}' in (SCRIPTS / f"{name}.cmd").read_text()
