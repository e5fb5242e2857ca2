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


def test_an_old_python_is_refused_before_anything_is_made(bootstrap):
    bootstrap.OLDEST = (3, 99)
    with pytest.raises(SystemExit, match=r"needs Python 3\.99 or later"):
        bootstrap.try_out()
    assert bootstrap.commands == []


def test_an_environment_with_an_old_python_is_named(bootstrap):
    bootstrap.OLDEST, bootstrap.PYTHON = (3, 99), Path(sys.executable)
    with pytest.raises(SystemExit, match=r"\.venv has a Python older than 3\.99"):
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
