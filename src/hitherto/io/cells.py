"""Single values, from Python to one-row columns and back, with no frame in between."""

import datetime as dt
import re
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Categories, Column, Text
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.keys import as_keys, composed
from hitherto.columns.table import Table
from hitherto.columns.times import MICROS, NANOS, NO_TIME, Times
from hitherto.columns.zones import EPOCH, UTC_EPOCH
from hitherto.errors import ColumnError, shorten
from hitherto.io.objects import as_float, as_whole, hours_of, is_number
from hitherto.io.objects import is_missing as is_missing
from hitherto.io.series import in_width

_FIRST_LEVEL = np.zeros(1, np.int32)
_NANO_DIGITS = re.compile(r"[.,]\d{6}(\d{1,3})")


def reader_of(field: Field) -> Callable[[Field, Any], Column]:
    if field.kind in NUMERIC:
        return _flag if field.kind is Kind.FLAG else _number
    return _moment if field.kind is Kind.TIME else _text


def plain(column: Column) -> Any:
    """A one-row column's value, as a level: None if missing, and nanoseconds for a time."""
    if type(column) is np.ndarray:
        value = column.item(0)
        return value if value == value else None
    if type(column) is Text:
        return column.series[0]
    if type(column) is Times:
        tick = column.ticks.item(0)
        return None if tick == NO_TIME else tick * (column.unit or 1)
    assert isinstance(column, Categories)
    code = column.codes.item(0)
    return None if code < 0 else column.levels[code]


def plain_key(column: Column) -> Any:
    """As `plain`, of a key: text is spelled as it is when a batch's rows are grouped."""
    value = plain(column)
    return composed(value) if type(value) is str else value


def plain_values(column: Column) -> list[Any]:
    """As `plain_key`, for every row."""
    found = as_keys(as_categories(column))
    return list(np.array([*found.levels, None], object)[found.codes])


def describe_row(row: Table, by: Sequence[str]) -> str:
    """Which row this is, as in ` for shop 'a' at 2024-01-31`."""
    keys = (plain(row.columns[name]) for name in by)
    shown = (int(key) if isinstance(key, float) and key.is_integer() else key for key in keys)
    entity = ", ".join(f"{name} {key!r}" for name, key in zip(by, shown, strict=True))
    when = "" if row.time is None else f" at {row.time.spell(0)}"
    return f"{' for ' * bool(entity)}{entity}{when}"


def _number(field: Field, value: Any) -> Column:
    """Durations and times of day are hours, as they are in a table."""
    bits = 64
    if type(value) is not float and not (type(value) is int and -(2**53) < value < 2**53):
        if is_missing(value):
            return np.array([np.nan])
        if isinstance(value, dt.time):
            value = dt.datetime.combine(EPOCH, value, None) - EPOCH
        if isinstance(value, dt.timedelta | np.timedelta64):
            value = hours_of(value)
        elif not is_number(value):
            _refuse(field, value)
        elif isinstance(value, np.floating):
            bits = min(8 * value.itemsize, 64)
        elif (whole := as_whole(value)) is not None and abs(whole) >= 2**53:  # An id
            return Categories(_FIRST_LEVEL, [whole])
        value = as_float(field.name, value)
    column = np.array([float(value)])
    return column if bits == field.bits else in_width(column, bits, field.bits)


def _flag(field: Field, value: Any) -> Column:
    column = _number(field, value)
    if plain(column) not in (0, 1, None):
        raise ColumnError(
            f"{field.name!r} holds {value!r}, but the plan was fitted on true and false. "
            "Convert the value, or fit again."
        )
    return column


def _text(field: Field, value: Any) -> Column:
    if isinstance(value, str):
        return Categories(_FIRST_LEVEL, [str.__str__(value)])
    if is_missing(value):
        return Categories(np.full(1, -1, np.int32), [])
    # The levels of a pandas categorical may be any objects, such as the intervals of `pd.cut`.
    if field.kind is not Kind.CATEGORY or isinstance(value, Real):
        _refuse(field, value)
    return Categories(_FIRST_LEVEL, [str(value)])


def _moment(field: Field, given: Any) -> Times:
    """A time with any offset names one instant, so it need not be in the plan's own zone."""
    value, nanos = given, 0
    if type(value) is not dt.datetime:
        if is_missing(value):
            return Times(np.array([NO_TIME]), MICROS, field.zone)
        value, nanos = _as_datetime(field, value)
    aware = value.utcoffset() is not None
    if aware != (field.zone is not None):
        _refuse(field, given, f"a time with {'a' if aware else 'no'} time zone")
    since = value - (UTC_EPOCH if aware else EPOCH)
    micros = (since.days * 86_400 + since.seconds) * 1_000_000 + since.microseconds
    if nanos and abs(micros) < 2**63 // MICROS:
        return Times(np.array([micros * MICROS + nanos]), NANOS, field.zone)
    return Times(np.array([micros]), MICROS, field.zone)


def _as_datetime(field: Field, value: Any) -> tuple[dt.datetime, int]:
    """The time to the microsecond, and the nanoseconds beyond that."""
    if type(value).__name__ == "Period":
        value = value.start_time
    if isinstance(value, dt.datetime):
        return value, getattr(value, "nanosecond", 0)
    if isinstance(value, dt.date):
        return dt.datetime(value.year, value.month, value.day), 0
    if not isinstance(value, str | np.datetime64):
        _refuse(field, value)
    text = value if isinstance(value, str) else str(value.astype(np.result_type(value, "M8[D]")))
    try:
        moment = dt.datetime.fromisoformat(text)
    except ValueError:
        raise ColumnError(
            f"Cannot read {shorten(repr(text))} in {field.name!r} as a time. "
            "Pass a date, a datetime or text such as '2024-01-31 13:30'."
        ) from None
    finer = _NANO_DIGITS.search(text)
    return moment, int(finer[1].ljust(3, "0")) if finer else 0


def _refuse(field: Field, value: Any, sort: str | None = None) -> NoReturn:
    sort = sort or ("text" if isinstance(value, str) else f"of type {type(value).__name__}")
    raise ColumnError(
        f"{field.name!r} is {sort} ({shorten(repr(value))}), but the plan was fitted on "
        f"{field.sort}. Convert the value, or fit again."
    )
