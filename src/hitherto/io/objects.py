"""Python objects and decimals as a Polars series of one plain type, with no value changed."""

import datetime as dt
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from hitherto.errors import ColumnError, listing, shorten, warn


def is_missing(value: Any) -> bool:
    """None, NaN, NaT or pandas' NA."""
    if type(value) is str:
        return False
    if isinstance(value, Decimal):
        return value.is_nan()
    if isinstance(value, float | dt.datetime | np.generic):
        return bool(value != value)
    return value is None or type(value).__name__ == "NAType"


def from_objects(name: str, values: Sequence[Any]) -> pl.Series:
    """Polars alone would give every value the type of the first.

    >>> from_objects("x", [np.int8(1), 300, 2.75, None]).to_list()
    [1.0, 300.0, 2.75, None]
    """
    values = [None if is_missing(value) else value for value in values]
    kinds = {type(value): value for value in values if value is not None}
    if all(issubclass(kind, bool | np.bool_) for kind in kinds):
        return pl.Series([None if v is None else bool(v) for v in values])
    if kinds.keys() in ({float}, {np.float32}):
        return pl.Series(values, dtype=pl.Float64 if float in kinds else pl.Float32)
    if all(issubclass(kind, dt.timedelta | np.timedelta64) for kind in kinds):
        return pl.Series([None if v is None else hours_of(v) for v in values], dtype=pl.Float64)
    if all(map(is_number, kinds.values())):
        return _from_numbers(name, values)
    if all(issubclass(kind, str) for kind in kinds):
        return pl.Series([None if v is None else str.__str__(v) for v in values], dtype=pl.String)
    if len(kinds) > 1:
        raise ColumnError(
            f"{name!r} mixes types of value: {listing(kinds.values())}. Convert it to one type."
        )
    return pl.Series(values, strict=False)


def from_decimals(name: str, series: pl.Series) -> pl.Series:
    """Whole ones, which is how databases hand over ids, as integers. Others as floats."""
    assert isinstance(series.dtype, pl.Decimal)
    digits = series.to_physical()
    one = pl.Series([10**series.dtype.scale], dtype=pl.Int128)
    if (digits % one == 0).all():
        return digits // one
    floats = series.cast(pl.Float64)
    # Floats tell apart all numbers of up to 15 digits.
    if (digits.cast(pl.Float64).abs() >= 1e15).any() and floats.n_unique() < digits.n_unique():
        _warn_of_merging(name)
    return floats


def is_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal | np.bool_) and not isinstance(value, np.timedelta64)


def hours_of(length: dt.timedelta | np.timedelta64) -> float:
    if isinstance(length, dt.timedelta):
        return length / dt.timedelta(hours=1)
    return float(length / np.timedelta64(1, "h"))


def as_whole(number: Any) -> int | None:
    """The number as an integer, if it is one that 128 bits hold."""
    number = number.item() if isinstance(number, np.generic) else number
    return int(number) if -(2**127) <= number < 2**127 and number == int(number) else None


def as_float(name: str, number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        raise ColumnError(
            f"{name!r} holds a number too large for a float. If it is an id, pass it as text."
        ) from None


def _from_numbers(name: str, values: Sequence[Any]) -> pl.Series:
    """Floats, unless they are whole numbers that floats could not tell apart."""
    floats = pl.Series([None if v is None else as_float(name, v) for v in values], dtype=pl.Float64)
    if (floats.abs() >= 2**53).any():
        wholes = pl.Series([None if v is None else as_whole(v) for v in values], dtype=pl.Int128)
        if wholes.null_count() == floats.null_count():
            return wholes
    exact = {value.item() if isinstance(value, np.generic) else value for value in values}
    if floats.n_unique() < len(exact):
        _warn_of_merging(name)
    return floats


def _warn_of_merging(name: str) -> None:
    warn(
        f"{shorten(repr(name))} has more digits than a float holds, and some of its values become "
        "equal. If they are ids, pass them as text; if they are amounts, as floats."
    )
