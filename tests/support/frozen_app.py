"""The app that CI freezes with PyInstaller. It needs the starter and the face networks."""

import lipsdk
from lipsdk.video import talker

assert lipsdk.load().read(talker.talk(["bin blue at f two now"]), talker.FPS)
