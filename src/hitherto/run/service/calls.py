"""The service's three calls, from the bytes of a request to those of its answer."""

import datetime as dt
import json
import math
from typing import Any

from hitherto.columns.names import find_name
from hitherto.errors import FileError, HistoryError, HithertoError, did_you_mean, shorten
from hitherto.run.live import Live
from hitherto.run.live.writing import RETRIED_ROWS
from hitherto.run.service.access import Refusal

MOST_BYTES = 2**20
MOST_ROWS = RETRIED_ROWS


def answer(live: Live, call: str, source: str | None, body: bytes) -> bytes:
    given, roles = _parse(body), live.plan._fitted.graph.roles
    if source is not None and source not in roles.joins:
        hint = did_you_mean(source, roles.joins)
        raise Refusal(404, f"The plan has no source {shorten(repr(source))}. {hint}")
    rows = given if isinstance(given, list) else [given]
    if call == "observe":
        join = None if source is None else roles.joins[source]
        _require_times(rows, roles.time if join is None else tuple(map(join.bare, join.time)))
    try:
        if call != "features":
            (live.observe if call == "observe" else live.update)(given, source)
            return to_json({"rows": len(rows)})
        found = [{name: _plain(v) for name, v in row.items()} for row in _features(live, given)]
    except FileError as error:
        raise Refusal(503, str(error)) from error
    except HithertoError as error:
        raise Refusal(409 if isinstance(error, HistoryError) else 422, str(error)) from error
    return to_json(found if isinstance(given, list) else found[0])


def to_json(value: object) -> bytes:
    return json.dumps(value, allow_nan=False).encode() + b"\n"


def too_large() -> Refusal:
    return Refusal(
        413,
        f"A body holds at most {MOST_BYTES:,} bytes and {MOST_ROWS:,} rows. Send fewer at once.",
    )


def _features(live: Live, given: Any) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = (
        live.features(given) if isinstance(given, list) else [live.features(given)]
    )
    return found


def _parse(body: bytes) -> Any:
    try:
        given = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"The body is not valid JSON: {shorten(str(error), 120)}.") from None
    rows = given if isinstance(given, list) else [given]
    if len(rows) > MOST_ROWS:
        raise too_large()
    for place, row in enumerate(rows):
        where = f"Row {place:,}: " * (rows is given)
        if not isinstance(row, dict):
            raise Refusal(
                422, f"{where}A row is an object of values by name, not {shorten(json.dumps(row))}."
            )
        for name, value in row.items():
            if isinstance(value, str) and not _is_unicode(value):
                raise Refusal(422, f"{where}{shorten(repr(name))} holds half a surrogate pair.")
    return given


def _is_unicode(text: str) -> bool:
    return text.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in text)


def _require_times(rows: list[dict[str, Any]], names: tuple[str, ...]) -> None:
    """A `Live` does not keep a row with no time, and a service must not acknowledge one."""
    for place, row in enumerate(rows):
        for name in names:
            own = name if name in row else find_name(name, row)
            if own is not None and (row[own] is None or row[own] != row[own]):
                where = f"Row {place:,}: " * (len(rows) > 1)
                raise Refusal(422, f"{where}{name!r} is null, and a row with no time is not kept.")


def _plain(value: Any) -> Any:
    """JSON has no times and no infinity."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value.isoformat() if isinstance(value, dt.date) else value
