"""Who may call the service."""

import hmac
from collections.abc import Mapping
from ipaddress import ip_address

from hitherto.errors import HithertoError, shorten

TOKEN_VARIABLE = "HITHERTO_TOKEN"
_SHORTEST_TOKEN = 16


class Refusal(Exception):
    """A request that is answered with an error."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def is_loopback(host: str) -> bool:
    """No name is looked up, since what it stands for may change.

    >>> [is_loopback(host) for host in ("localhost", "127.0.0.1", "::1", "localhost.example")]
    [True, True, True, False]
    """
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def check_address(host: str, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise HithertoError(
            f"On {host!r} other machines could read and write the rows. Set {TOKEN_VARIABLE} to a "
            "secret that callers will send as a bearer token, or leave --host out."
        )
    if token is not None and not (
        len(token) >= _SHORTEST_TOKEN and all("!" <= letter <= "~" for letter in token)
    ):
        raise HithertoError(
            f"{TOKEN_VARIABLE} must be at least {_SHORTEST_TOKEN} ASCII characters with no spaces. "
            "`openssl rand -hex 24` makes one."
        )


def check_caller(headers: Mapping[str, str], token: str | None) -> None:
    """With no token, the name by which the service was reached must be its own.

    A web page whose owner points its name at 127.0.0.1 is otherwise of the service's own origin.
    """
    if token is not None:
        scheme, _, sent = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(sent.encode(), token.encode()):
            raise Refusal(
                401, "Send the service's token in the header 'Authorization: Bearer ...'."
            )
        return
    host = headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(name):
        raise Refusal(
            403,
            f"The Host header is {shorten(repr(host))}. Call the service as localhost or "
            f"127.0.0.1, or start it with {TOKEN_VARIABLE} set.",
        )


def check_post(headers: Mapping[str, str]) -> None:
    """A browser names the page's origin in every POST, and sends JSON elsewhere only if allowed."""
    if "origin" in headers:
        raise Refusal(403, "A request with an Origin header comes from a web page, and is refused.")
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise Refusal(415, "Send JSON, with the header 'Content-Type: application/json'.")
