"""Pages served behind a secret, on loopback unless told otherwise."""

import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pairlab.errors import UserError
from pairlab.machine import LOOPBACK
from pairlab.naming import digest

SECONDS_TO_REMEMBER = 30 * 24 * 3600
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)


def player() -> Response:
    """The script of `<episode-clip>`, which the report has too."""
    script = files("pairlab.report") / "templates/episode-clip.js"
    return Response(script.read_bytes(), media_type="text/javascript")


def new_secret() -> str:
    return secrets.token_urlsafe(18)


@contextmanager
def serving(*routers: APIRouter, secret: str, host: str = LOOPBACK, port: int = 0) -> Iterator[int]:
    """Serve from a thread, and give the port. A browser gets in at `/?secret=...`, and keeps a cookie."""
    app = FastAPI(openapi_url=None)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for router in routers:
        app.include_router(router)
    app.add_exception_handler(UserError, lambda _request, mistake: PlainTextResponse(str(mistake), 409))
    config = uvicorn.Config(
        _Gate(app, secret), log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    with socket.create_server((host, port)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


class _Gate:
    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app, self._secret = app, secret
        self._cookie = f"pairlab-{digest(secret)}"  # browsers share cookies between the ports of a host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (self._answer_instead(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _answer_instead(self, request: Request) -> Response | None:
        if request.scope["path"].startswith("/static/"):
            return None
        if self._is_secret(request.query_params.get("secret")):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(self._cookie, self._secret, SECONDS_TO_REMEMBER, httponly=True, samesite="lax")
            return welcome
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not (self._is_secret(bearer) or self._is_secret(request.cookies.get(self._cookie))):
            return HTMLResponse(render("locked.html", wrong="secret" in request.query_params), 401)
        origin = request.headers.get("origin")
        if origin is not None and urlsplit(origin).netloc != request.headers.get("host"):
            return PlainTextResponse("Another site cannot press the console's keys.", 403)
        return None

    def _is_secret(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").strip().encode(), self._secret.encode())
