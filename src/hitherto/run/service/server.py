"""Runs the service until it is told to stop."""

import signal
import socket
import sys

import uvicorn

from hitherto.errors import HithertoError
from hitherto.run.live import Live
from hitherto.run.service.app import make_app

# How long requests that are under way may take to finish, after SIGTERM.
_GRACE_SECONDS = 10


def listen(host: str, port: int) -> socket.socket:
    host = "127.0.0.1" if host.lower() == "localhost" else host
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise HithertoError(
            f"Cannot listen on port {port} of {host}: {error.strerror or error}. "
            "Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def exit_on_signals() -> None:
    """uvicorn sends the signal again once it has stopped, which would leave the store open."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))


def run(live: Live, listener: socket.socket, token: str | None) -> None:
    config = uvicorn.Config(
        make_app(live, token),
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    uvicorn.Server(config).run([listener])
