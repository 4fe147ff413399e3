"""The service's routes."""

from collections.abc import Awaitable, Callable
from functools import cache
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from jinja2 import Environment
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from hitherto.errors import FileError, listing
from hitherto.run.live import Live, require_usable
from hitherto.run.service.access import Refusal, check_caller, check_post
from hitherto.run.service.calls import MOST_BYTES, answer, to_json, too_large
from hitherto.run.service.schema import Schema, openapi

_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
}


def make_app(live: Live, token: str | None) -> FastAPI:
    # FastAPI's own pages load scripts from the internet.
    app = FastAPI(openapi_url=None, redirect_slashes=False)

    @cache
    def schema() -> Schema:
        return openapi(live.plan, token is not None)

    def route(call: str) -> Callable[[Request], Awaitable[Response]]:
        async def post(request: Request) -> Response:
            check_caller(request.headers, token)
            check_post(request.headers)
            source, body = _source_of(request, call), await _read(request)
            return _json(await run_in_threadpool(answer, live, call, source, body))

        return post

    for call in ("features", "observe", "update"):
        app.post(f"/{call}")(route(call))

    @app.get("/health")
    async def health() -> Response:
        try:
            require_usable(live)
        except FileError:  # Anyone may ask, so the answer names no file.
            raise Refusal(503, "The store cannot be used. Any other call says why.") from None
        return _json(to_json({"status": "ok"}))

    @app.get("/openapi.json")
    def document(request: Request) -> Response:
        check_caller(request.headers, token)
        return _json(to_json(schema()))

    @app.get("/docs")
    def page(request: Request) -> Response:
        check_caller(request.headers, token)
        template = files(__package__).joinpath("page.html").read_text("utf-8")
        text = Environment(autoescape=True).from_string(template).render(schema())
        return Response(text.strip(), media_type="text/html", headers=_HEADERS)

    @app.exception_handler(Refusal)
    async def refuse(_: Request, refusal: Refusal) -> Response:
        response = _json(to_json({"error": str(refusal)}), refusal.status)
        if refusal.status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response

    @app.exception_handler(HTTPException)
    async def refuse_route(request: Request, error: HTTPException) -> Response:
        routes = "POST to /features, /observe or /update, or GET /health, /docs or /openapi.json"
        response = await refuse(request, Refusal(error.status_code, f"{error.detail}. {routes}."))
        response.headers.update(error.headers or {})
        return response

    return app


def _source_of(request: Request, call: str) -> str | None:
    """A misspelt parameter would put a source's rows into the plan's own table."""
    query, takes_one = request.query_params, call != "features"
    if len(query.multi_items()) > takes_one or query.keys() - {"source"}:
        takes = "only source=, once" if takes_one else "no parameters"
        raise Refusal(400, f"/{call} takes {takes}, but was given {listing(query.keys())}.")
    return query.get("source")


async def _read(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                raise too_large()
    except ClientDisconnect:
        raise Refusal(400, "The body was cut short.") from None
    return bytes(body)


def _json(content: bytes, status: int = 200) -> Response:
    return Response(content, status, _HEADERS, "application/json")
