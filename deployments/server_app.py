"""Prefect's server, patient with its SQLite file.

When two requests write at once, one is rolled back and answered 503. Prefect's client tries again, but its UI
does not, so a click on Run or Resume would now and then do nothing.
"""

import asyncio
from http import HTTPStatus

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PAUSES = (0.02,) * 10 + (0.1,) * 20 + (0.5,) * 30
"""Seconds before each further try."""


def create_app() -> ASGIApp:
    from prefect.server.api.server import create_app

    return retrying(create_app(final=True))


def retrying(app: ASGIApp) -> ASGIApp:
    turn = asyncio.Lock()  # or requests that met once would keep meeting

    async def patient_app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        body = await Request(scope, receive).body()
        if await _answered(app, scope, _replay(body, receive), send):
            return None
        for pause in PAUSES:
            await asyncio.sleep(pause)
            async with turn:
                if await _answered(app, scope, _replay(body, receive), send):
                    return None
        return await app(scope, _replay(body, receive), send)

    return patient_app


async def _answered(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> bool:
    busy = False

    async def send_unless_busy(message: Message) -> None:
        nonlocal busy
        busy = busy or message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE
        if not busy:
            await send(message)

    try:
        await app(dict(scope), receive, send_unless_busy)
    except Exception:
        if not busy:  # Starlette raises the database's error again after it has answered
            raise
    return not busy


def _replay(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def replayed() -> Message:
        return unread.pop() if unread else await receive()

    return replayed
