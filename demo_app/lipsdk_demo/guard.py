"""Keeps other sites and accounts away from the server, and the page away from the network."""

import secrets
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from lipsdk_demo import private_files

LOOPBACK = "127.0.0.1"

_NAMES = (LOOPBACK, "localhost")
_SECRET_FILE = ".demo-secret"
_SECRET_BYTES = 16
_HTTP_PORT = 80
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no trusted type allowed, the browser refuses to turn any string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(self), microphone=()",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Access:
    """Every path begins with a secret. A cookie would go to the computer's other ports too."""

    def __init__(self, port: int) -> None:
        self.port, self.secret = port, _lasting_secret()
        self._ticket = secrets.token_hex(_SECRET_BYTES)
        self._is_ticket_used = False

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/{self.secret}/"

    @property
    def one_time_address(self) -> str:
        """For a browser's command line, which other accounts can read for as long as it runs."""
        return f"http://{LOOPBACK}:{self.port}/{self._ticket}/"

    def admits(self, path: str) -> bool:
        return _begins_with(path, self.secret)

    def redeems(self, path: str) -> bool:
        is_valid = not self._is_ticket_used and _begins_with(path, self._ticket)
        self._is_ticket_used |= is_valid
        return is_valid


class OwnPageOnly:
    """Loopback alone is not enough: any account, and any site in the browser, can reach it."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access, port = app, access, access.port
        self._hosts = {name if port == _HTTP_PORT else f"{name}:{port}" for name in _NAMES}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._responder(scope)(scope, receive, send_with_headers)

    def _responder(self, scope: Scope) -> ASGIApp:
        headers, is_socket = Headers(scope=scope), scope["type"] == "websocket"
        host, origin = headers.get("host"), headers.get("origin")
        # Browsers leave the origin out when they load a page, but never when they open a socket.
        is_own_origin = origin == f"http://{host}" or (origin is None and not is_socket)
        if host in self._hosts and is_own_origin:
            if self._access.admits(scope["path"]):
                return self._app
            if not is_socket and self._access.redeems(scope["path"]):
                return RedirectResponse(self._access.address)
        if is_socket:
            return WebSocketClose()
        return PlainTextResponse("Open the address that `lipsdk demo` printed.", 403)


def _lasting_secret() -> str:
    """The same on every run, so that an open page reconnects, if it can be stored."""
    secret = secrets.token_hex(_SECRET_BYTES)
    with suppress(OSError):
        if stored := private_files.read(_SECRET_FILE).strip():
            return stored
        private_files.write(_SECRET_FILE, secret)
    return secret


def _begins_with(path: str, key: str) -> bool:
    return secrets.compare_digest(path.removeprefix("/").partition("/")[0].encode(), key.encode())
