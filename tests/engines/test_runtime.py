import signal
import subprocess
import sys
import threading

import onnx.parser
import pytest

from lipsdk.engines.runtime import Interruptible, open_session

ENDLESS = """
<ir_version: 9, opset_import: ["" : 17]>
endless () => (float last) <bool yes = {1}, float first = {0}> {
    last = Loop ("", yes, first) <body = step (int64 i, bool go, float x) => (bool on, float y) {
        on = Identity (go)
        y = Neg (x)
    }>
}
"""


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_stops_an_endless_loop():
    session = open_session(onnx.parser.parse_model(ENDLESS).SerializeToString(), 1)
    main = threading.get_ident()

    class Interrupted:
        def run(self, *arguments):
            threading.Timer(0.05, signal.pthread_kill, [main, signal.SIGINT]).start()
            return session.run(*arguments)

    with pytest.raises(KeyboardInterrupt):
        Interruptible(Interrupted()).run(["last"], {})
    assert not any(thread.name.startswith("lipsdk-network") for thread in threading.enumerate())


def test_the_telemetry_switch_that_windows_needs_is_used():
    program = (
        "import os; os.environ['ORT_DISABLE_TELEMETRY'] = '1'; import onnxruntime;"
        "onnxruntime.disable_telemetry_events = lambda: print('off');"
        "import lipsdk.engines.runtime"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "off\n"
