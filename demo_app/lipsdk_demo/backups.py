"""A person's profile as a download, and back. These are HTTP, being too large for the socket."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

import lipsdk
from lipsdk.limits import MAX_PROFILE_BYTES
from lipsdk_demo import names


def backup_routes(reader: lipsdk.Reader) -> list[Route]:
    def download(request: Request) -> Response:
        with _scratch_file() as file:
            lipsdk.back_up_profile(names.path_of(_name_in(request)), file)
            return Response(file.read_bytes(), media_type="application/octet-stream")

    async def upload(request: Request) -> Response:
        if int(request.headers.get("content-length", 0)) > MAX_PROFILE_BYTES:
            raise lipsdk.LimitError(f"that file is over the limit of {MAX_PROFILE_BYTES >> 20} MB")
        with _scratch_file() as file:
            with file.open("wb") as content:
                async for chunk in request.stream():
                    content.write(chunk)
            await to_thread.run_sync(restore, file, _name_in(request))
        return Response()

    def restore(file: Path, name: str) -> None:
        # A backup that this model cannot read with must not replace a profile that it can.
        reader.with_profile(file)
        lipsdk.restore_profile(file, names.path_of(name))
        names.keep(name)

    return [Route("/backup", download), Route("/backup", upload, methods=["PUT"])]


def _name_in(request: Request) -> str:
    return request.query_params.get("name", "")


@contextmanager
def _scratch_file() -> Iterator[Path]:
    """Its path would mean nothing to the user, so errors lose it."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "backup.lipprofile")
        try:
            yield file
        except lipsdk.LipsdkError as error:
            raise type(error)(str(error).replace(str(file), "that file")) from error
