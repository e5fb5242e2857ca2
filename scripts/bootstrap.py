"""What the scripts beside this one do, on any system: `setup`, `try` or `test`, in .venv.

It has to run on old Pythons too, in order to refuse them.
"""

import os
import subprocess
import sys
from pathlib import Path

OLDEST = (3, 11)
ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# A file's tests share fixtures, so a file stays with one process.
IN_PARALLEL = ["-n", "auto", "--maxprocesses", "4", "--dist", "loadfile", "--no-loadscope-reorder"]


def run(*command: object) -> None:
    if status := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(status)


def succeeds(code: str) -> bool:
    return not subprocess.call([str(PYTHON), "-c", code], stderr=subprocess.DEVNULL)


def make_environment() -> None:
    oldest = ".".join(map(str, OLDEST))
    if not (PYTHON.exists() and succeeds("import pip")):
        if sys.version_info < OLDEST:
            sys.exit(
                f"lipsdk needs Python {oldest} or later, not {sys.version.split()[0]};"
                " install one and, if it is not the default, name it in the variable PYTHON"
            )
        run(sys.executable, "-m", "venv", VENV)
    elif not succeeds(f"import sys; assert sys.version_info >= {OLDEST}"):
        sys.exit(f"{VENV} has a Python older than {oldest}; delete that folder and run this again")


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
    setup("torch==2.13.0", "--editable", ".[export,test]")
    run(PYTHON, "-m", "pytest", *IN_PARALLEL, *arguments)


if __name__ == "__main__":
    try:
        {"setup": setup, "try": try_out, "test": test}[sys.argv[1]](*sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(130)
