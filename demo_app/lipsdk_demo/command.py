"""`lipsdk demo`: serve the page on loopback and open it in the browser."""

import errno
import logging
import socket
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import click
import uvicorn

import lipsdk
from lipsdk.cli import options
from lipsdk_demo.app import create_app
from lipsdk_demo.guard import LOOPBACK, Access

_DEFAULT_PORT = 8642
_MAX_PORT = 65535
_MAX_MESSAGE_BYTES = 4 << 20

_log = logging.getLogger(__name__)


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, _MAX_PORT),
    default=_DEFAULT_PORT,
    metavar="N",
    help="0 takes any free one",
)
@click.option("--no-browser", is_flag=True, help="only print the address")
@options.model
def command(port: int, no_browser: bool, model: Path | None) -> None:
    """Open the demo app in the browser."""
    with _listen(port) as listener:
        access = Access(listener.getsockname()[1])
        config = uvicorn.Config(
            create_app(lipsdk.load(model), access),
            log_level="warning",
            lifespan="off",
            proxy_headers=False,
            ws_max_size=_MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            # An answer to a ping would wait behind the frames while the server is learning.
            ws_ping_interval=None,
        )
        with suppress(KeyboardInterrupt):
            print(access.address, flush=True)
            _log.info("The demo is at this address until you press Ctrl-C.")
            if not no_browser:
                # Some browsers do not return until they are closed.
                Thread(target=_open_browser, args=[access.one_time_address], daemon=True).start()
            uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
        raise lipsdk.SetupError(f"port {port} {cause}; choose another with --port") from error


def _open_browser(address: str) -> None:
    if not webbrowser.open(address):
        _log.warning("No browser could be started: open the address above in one yourself.")
