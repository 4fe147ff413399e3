"""Compares a column with a value or another column, by what they hold."""

import datetime as dt
import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from hitherto.columns.categories import as_categories, recode
from hitherto.columns.columns import (
    Column,
    as_numbers,
    as_text,
    as_times,
    is_missing,
    outgrows_floats,
)
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.times import Times
from hitherto.columns.zones import micros_of
from hitherto.errors import ColumnError, did_you_mean, shorten
from hitherto.graph.elapsed import days_between
from hitherto.graph.ranks import ranks_in
from hitherto.kernels.arrays import Array, Codes, Mask

Test = Callable[[Any, Any], Any]

TESTS: dict[str, Test] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
}
_EQUALITIES = (operator.eq, operator.ne)
_NARROW_FLOATS: dict[int, type[np.floating[Any]]] = {16: np.float16, 32: np.float32}


def with_value(field: Field, test: Test, value: str | float) -> Callable[[Column], Array]:
    """A function that gives a column's flags."""
    if field.labels and field.levels and value in field.labels and value not in field.levels:
        value = field.levels[field.labels.index(value)]
    if field.kind is Kind.TIME:
        moment = _as_moment(field, value)
        return lambda column: _times((field, field), test, as_times(column), moment)
    if isinstance(value, str) == (field.kind in NUMERIC):
        _refuse_value(field, value)
    if not isinstance(value, str):
        return _with_number(field, test, value)
    if field.levels is not None and value not in field.levels:
        raise ColumnError(
            f"{field.name!r} is never {shorten(value)!r}. "
            f"{did_you_mean(value, map(str, field.levels))} {_if_column(value)}"
        )
    if test in _EQUALITIES:
        same = int(test is operator.eq)
        return lambda column: _as_flags(codes := recode(column, {value: same}, 1 - same), codes < 0)
    order = _order_of(field, field)
    rank = order[value]
    return lambda column: _as_flags(test(ranks := _ranks(field, column, order), rank), ranks < 0)


def with_column(left: Field, test: Test, right: Field) -> Callable[[Column, Column], Array]:
    """A function that gives two columns' flags."""
    if left.kind is Kind.TIME and right.kind is Kind.TIME:
        return lambda a, b: _times((left, right), test, as_times(a), as_times(b))
    if left.sort != right.sort:
        raise ColumnError(
            f"Cannot compare {left.name!r}, which holds {left.sort}, with {right.name!r}, "
            f"which holds {right.sort}. Convert one of them first."
        )
    bits = min(left.bits, right.bits)
    order = None if left.kind in NUMERIC or test in _EQUALITIES else _order_of(left, right)

    def compare(a: Column, b: Column) -> Array:
        if order is not None:
            held = test(_ranks(left, a, order), _ranks(right, b, order))
        elif left.kind not in NUMERIC:
            held = test(as_text(a), as_text(b)).fill_null(False).to_numpy(writable=True)
        elif bits == 64 and (outgrows_floats(a) or outgrows_floats(b)):
            held = test(*_exact(a, b))
        else:
            held = test(_floats(a, bits), _floats(b, bits))
        return _as_flags(held, is_missing(a) | is_missing(b))

    return compare


def _with_number(field: Field, test: Test, number: float) -> Callable[[Column], Array]:
    limits = np.finfo(_NARROW_FLOATS.get(field.bits, np.float64))
    fits = not number or float(limits.smallest_subnormal) <= abs(number) <= float(limits.max)
    bits = field.bits if fits else 64
    # NumPy compares integers with a Python int exactly, and rounds it to the size of floats.
    if isinstance(number, bool) or (isinstance(number, float) and number.is_integer()):
        number = int(number)

    def compare(column: Column) -> Array:
        if not isinstance(column, np.ndarray):
            found = as_categories(column)
            by_level = np.array([*(test(level, number) for level in found.levels), False])
            return _as_flags(by_level[found.codes], found.codes < 0)
        values = _floats(column, bits) if column.dtype.kind == "f" else column
        return _as_flags(test(values, number), is_missing(column))

    return compare


def _as_flags(held: Array, missing: Mask) -> Array:
    return np.where(missing, np.nan, held) if missing.any() else held.astype(np.uint8)


def _floats(column: Column, bits: int) -> Array:
    """Rounded to their declared size, since a live row's 0.1 was never narrowed."""
    if bits not in _NARROW_FLOATS:
        return as_numbers(column)
    with np.errstate(over="ignore"):
        return as_numbers(column).astype(_NARROW_FLOATS[bits])


def _exact(*columns: Column) -> list[Array]:
    """Values that compare as these do, where floats would not tell large integers apart."""
    whole = [each for each in columns if isinstance(each, np.ndarray) and each.dtype.kind in "iu"]
    if len(whole) == len(columns):
        return whole
    found = list(map(as_categories, columns))
    levels = sorted({level for each in found for level in each.levels})
    ranks = {level: rank for rank, level in enumerate(levels)}
    return [recode(each, ranks, -1) for each in found]


def _times(fields: tuple[Field, Field], test: Test, left: Times, right: Times) -> Array:
    days = days_between(fields, left, right)
    return _as_flags(test(days, 0), np.isnan(days))


def _order_of(left: Field, right: Field) -> dict[Any, int]:
    orders = {field.levels for field in (left, right) if field.levels is not None}
    if len(orders) != 1:
        found = (
            f"{left.name!r} and {right.name!r} have different orders"
            if orders
            else f"{left.name!r} holds text with no order"
        )
        raise ColumnError(
            f"{found}, so only == and != apply. Declare one order with an Enum or an ordered "
            f"Categorical, or compare ranks, as in Ordinal({left.name!r}, ['low', 'high']) >= 1."
        )
    return {level: rank for rank, level in enumerate(orders.pop())}


def _ranks(field: Field, column: Column, order: dict[Any, int]) -> Codes:
    return ranks_in(order, field, column, "has no place in the order that it is compared by")


def _as_moment(field: Field, value: str | float) -> Times:
    try:
        moment = dt.datetime.fromisoformat(value if isinstance(value, str) else "")
    except ValueError:
        _refuse_value(field, value)
    if moment.tzinfo is not None and field.zone is None:
        raise ColumnError(
            f"{field.name!r} holds {field.sort}, but {value!r} has one. Leave its offset out."
        )
    return Times(np.array([micros_of(moment, field.zone)]), zone=field.zone)


def _refuse_value(field: Field, value: str | float) -> NoReturn:
    if field.kind is Kind.TIME:
        remedy = "Write a date or a time, such as '2024-01-31' or '2024-01-31T08:00'."
    elif not isinstance(value, str):
        remedy = "Put it in quotes."
    elif field.labels:
        remedy = did_you_mean(value, field.labels)
    else:
        remedy = "Write True or False." if field.kind is Kind.FLAG else "Write a number."
    raise ColumnError(
        f"{field.name!r} holds {field.sort}, so it cannot be compared with "
        f"{shorten(repr(value))}. {remedy}"
        + (f" {_if_column(value)}" if isinstance(value, str) else "")
    )


def _if_column(value: str) -> str:
    return f"In a comparison a string is a value; for a column, write Col({shorten(value)!r})."
