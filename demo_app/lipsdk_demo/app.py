"""The ASGI app: the page's files, backups, and one socket over which the page does all else.

Each request gets one `result` or `error`, in order. A `step` may come before it, while learning.
"""

import mimetypes
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from anyio import from_thread, to_thread
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp
from starlette.websockets import WebSocket, WebSocketClose, WebSocketDisconnect

import lipsdk
from lipsdk_demo.backups import backup_routes
from lipsdk_demo.guard import Access, OwnPageOnly
from lipsdk_demo.people import Json
from lipsdk_demo.requests import Frame, decode_request
from lipsdk_demo.sittings import Sittings
from lipsdk_demo.visit import Visit

_PAGE = Path(__file__).with_name("page")


def create_app(reader: lipsdk.Reader, access: Access) -> ASGIApp:
    sittings = Sittings()

    async def serve(socket: WebSocket) -> None:
        with suppress(WebSocketDisconnect):
            await _converse(socket, reader, sittings)

    # The Windows registry can call scripts plain text, and a browser runs no such module.
    mimetypes.add_type("text/javascript", ".js")
    routes = [
        WebSocketRoute("/socket", serve),
        WebSocketRoute("/{other:path}", WebSocketClose()),
        *backup_routes(reader),
        Mount("/", StaticFiles(directory=_PAGE, html=True)),
    ]
    app = Starlette(
        routes=[Mount(f"/{access.secret}", routes=routes)],
        exception_handlers={lipsdk.LipsdkError: _refusal},
    )
    return OwnPageOnly(app, access)


def _refusal(_: Request, error: Exception) -> PlainTextResponse:
    return PlainTextResponse(str(error), 400)


async def _converse(socket: WebSocket, reader: lipsdk.Reader, sittings: Sittings) -> None:
    async def send(message: Json) -> None:
        await socket.send_text(msgspec.json.encode(message).decode())

    def report(step: lipsdk.LearningStep) -> None:
        # This raises once the page or the server has gone, which is what stops the learning.
        from_thread.run(lambda: send({"step": step._asdict()}))

    await socket.accept()
    with closing(Visit(reader, sittings, report)) as visit:
        while (message := await socket.receive())["type"] == "websocket.receive":
            await send(await _reply(visit, message.get("text") or ""))


async def _reply(visit: Visit, text: str) -> Json:
    try:
        # A frame is quick, and handing it to a thread would add a fifth to its cost.
        if isinstance(request := decode_request(text), Frame):
            return {"result": visit.answer(request)}
        return {"result": await to_thread.run_sync(visit.answer, request)}
    except (lipsdk.LipsdkError, OSError, msgspec.DecodeError) as error:
        return {"error": str(error)}
