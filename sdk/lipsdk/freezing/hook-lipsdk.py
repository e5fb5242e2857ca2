"""What PyInstaller cannot see: lazy imports, bundled models and MediaPipe's files."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from lipsdk.folders import asset
from lipsdk.landmarks.mediapipe_tasks import installed_library

hiddenimports = collect_submodules("lipsdk", lambda name: not name.startswith("lipsdk.freezing"))
datas = [(str(asset("")), "lipsdk/assets"), *copy_metadata("lipsdk"), *copy_metadata("mediapipe")]
if library := installed_library():
    binaries = [(str(library), "mediapipe/tasks/c")]
    # Its Python code is unused, and would bring matplotlib.
    excludedimports = ["mediapipe"]
else:
    datas += collect_data_files("mediapipe", includes=["modules/face_*/*"])
