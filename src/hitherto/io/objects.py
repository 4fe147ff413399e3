"""Python objects and decimals as a Polars series of one plain type, with no value changed."""

import datetime as dt
import math
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from hitherto.errors import ColumnError, listing, shorten, warn

# A float tells apart all numbers of up to 15 digits, and all whole ones up to this.
_WHOLE = 2**53


def is_missing(value: Any) -> bool:
    """None, NaN, NaT or pandas' NA."""
    if isinstance(value, Decimal):
        return value.is_nan()
    if isinstance(value, Real | dt.datetime | np.generic):
        return bool(value != value)
    return value is None or type(value).__name__ == "NAType"


def from_objects(name: str, values: Sequence[Any]) -> pl.Series:
    """Polars alone would give every value the type of the first.

    >>> from_objects("x", [np.int8(1), 300, 2.75, None]).to_list()
    [1.0, 300.0, 2.75, None]
    """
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
    if (digits.cast(pl.Float64).abs() >= 1e15).any() and floats.n_unique() < digits.n_unique():
        _warn_of_merging(name)
    return floats


def is_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal | np.bool_) and not isinstance(value, np.timedelta64)


def hours_of(length: dt.timedelta | np.timedelta64) -> float:
    if isinstance(length, dt.timedelta):
        return length / dt.timedelta(hours=1)
    return float(length / np.timedelta64(1, "h"))


def _from_numbers(name: str, values: Sequence[Any]) -> pl.Series:
    """Floats, unless they are whole numbers that floats could not tell apart."""
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    present = [value for value in values if value is not None]
    try:
        floats = pl.Series([None if v is None else float(v) for v in values], dtype=pl.Float64)
    except OverflowError:
        raise ColumnError(
            f"{name!r} holds a number too large for a float. If it is an id, pass it as text."
        ) from None
    are_whole = (floats.abs() >= _WHOLE).any() and all(
        math.isfinite(value) and value == int(value) and -(2**127) <= value < 2**127
        for value in present
    )
    if are_whole:
        return pl.Series([None if v is None else int(v) for v in values], dtype=pl.Int128)
    if floats.drop_nulls().n_unique() < len(set(present)):
        _warn_of_merging(name)
    return floats


def _warn_of_merging(name: str) -> None:
    warn(
        f"{shorten(repr(name))} has more digits than a float holds, and some of its values become "
        "equal. If they are ids, pass them as text; if they are amounts, as floats."
    )
