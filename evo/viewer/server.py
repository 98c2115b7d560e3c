"""The HTTP server. It listens on loopback, and answers only its own page."""

import json
import os
import re
import socket
from collections.abc import Awaitable, Callable

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evo.config.tree import Tree
from evo.exports.replay_page import STATIC
from evo.viewer.answers import Answers, Question
from games.errors import InputError

HOST = "127.0.0.1"
QUESTIONS = ("catalogue", "line", "position", "advice", "play", "verdict", "debrief", "run")
_OWN_NAMES = (HOST, "localhost", "[::1]")
_MAX_BYTES = 4 * 2**20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def listen(port: int) -> socket.socket:
    """Take a port on loopback. With 0, the system picks one."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise InputError(
            f"port={port} cannot be used: {reason}. Give another, or port=0 for any free one."
        ) from None
    # Without it, the second part of an answer waits 40 ms for the first to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def new_server(answers: Answers) -> uvicorn.Server:
    """Return a server, to be started with `run([listener])`."""
    routes = [
        Route(f"/api/{name}", _endpoint(getattr(answers, name)), methods=["POST"])
        for name in QUESTIONS
    ]
    page = Mount("/", StaticFiles(directory=STATIC, html=True))
    app = Starlette(routes=[*routes, page], middleware=[Middleware(_OwnPageOnly)])
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none"))


class _OwnPageOnly:
    """Any site that the user visits can send requests here, even under its own name."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        is_own = re.sub(r":[0-9]+$", "", host) in _OWN_NAMES  # A tunnel may change the port.
        if is_own and headers.get("origin", f"http://{host}") == f"http://{host}":
            await self.app(scope, receive, send_with_headers)
        else:
            refusal = _error(f"The viewer answers only its own page, at {HOST} or localhost.", 403)
            await refusal(scope, receive, send_with_headers)


def _endpoint(answer: Callable[[Question], Tree]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        body = bytearray()
        try:
            async for piece in request.stream():
                body += piece
                if len(body) > _MAX_BYTES:
                    return _error(f"A request may have up to {_MAX_BYTES:,} bytes.", 413)
            return await run_in_threadpool(lambda: _json(answer(_question(body))))
        except InputError as error:
            return _error(str(error), 400)
        except ClientDisconnect:
            return Response(status_code=400)

    return endpoint


def _question(body: bytearray) -> Question:
    try:
        fields = json.loads(body or "{}")
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError("A request must be a JSON object.")
    return Question(**Question.check(fields))


def _error(message: str, status: int) -> Response:
    return _json({"error": message[:1000]}, status)


def _json(content: Tree, status: int = 200) -> Response:
    """Escaped as ASCII, any text from a request can be sent back."""
    return Response(json.dumps(content, allow_nan=False), status, media_type="application/json")
