"""What the scripts beside this one do, on any system: `setup`, `try` or `test`, in .venv.

It runs on whatever Python is the default, so it keeps to old syntax.
"""

import os
import subprocess
import sys
from pathlib import Path

# The best first. onnxruntime has no build for 3.15.
SUPPORTED = ("3.14", "3.13", "3.12")
ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# A file's tests share fixtures, so a file stays with one process.
IN_PARALLEL = ["-n", "auto", "--maxprocesses", "4", "--dist", "loadfile", "--no-loadscope-reorder"]


def run(*command: object) -> None:
    status = subprocess.call([str(part) for part in command], cwd=ROOT)
    if status:
        sys.exit(status)


def succeeds(code: str) -> bool:
    return not subprocess.call([str(PYTHON), "-c", code], stderr=subprocess.DEVNULL)


def version_of(*python: str) -> str:
    """As in "3.14", or nothing if it does not run."""
    code = "import sys; print('%d.%d' % sys.version_info[:2])"
    try:
        output = subprocess.check_output([*python, "-c", code], stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return output.decode().strip()


def find_python(versions: "tuple[str, ...]") -> "list[str]":
    """The command of this Python, of one on the path, or of one that py or pyenv knows."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    candidates = [[sys.executable]]
    for version in versions:
        candidates += [[f"python{version}"], ["py", f"-{version}"]]
        candidates += [[str(path)] for path in pyenv.glob(f"versions/{version}*/bin/python")]
    for python in candidates:
        if version_of(*python) in versions:
            return python
    sys.exit(f"Install Python {' or '.join(versions)}, or name one in the variable PYTHON")


def make_environment() -> None:
    if PYTHON.exists() and version_of(str(PYTHON)) not in SUPPORTED:
        sys.exit(f"{VENV} has Python {version_of(str(PYTHON))}; delete it and run this again")
    if not (PYTHON.exists() and succeeds("import pip")):
        run(*find_python(SUPPORTED), "-m", "venv", VENV)


def setup(*requirements: str) -> None:
    make_environment()
    # pip would rather compile a newer PyAV or OpenCV than take an older wheel.
    options = ["--quiet", "--disable-pip-version-check", "--prefer-binary"]
    run(PYTHON, "-m", "pip", "install", *options, *requirements)
    has_opencv = "import importlib.util as u; assert u.find_spec('cv2')"
    if sys.platform == "linux" and not succeeds("import cv2") and succeeds(has_opencv):
        # A server or container often lacks these.
        run(ROOT / "scripts/system-packages", "libgl1", "libglib2.0-0", "libsm6")


def try_out() -> None:
    setup("--editable", ".")
    run(PYTHON, "-m", "lipsdk", "try")


def test(*arguments: str) -> None:
    setup("--editable", ".[export,test]")
    run(PYTHON, "-m", "pytest", *IN_PARALLEL, *arguments)


def venv(version: str, folder: str) -> None:
    """Another environment, for CI."""
    run(*find_python((version,)), "-m", "venv", Path(folder).absolute())


if __name__ == "__main__":
    try:
        {"setup": setup, "try": try_out, "test": test, "venv": venv}[sys.argv[1]](*sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(130)
