"""The plain columns that steps read and write. No step may change one that it is given.

Numbers are a bare 1-D array: float64 with NaN for missing, or any integer type when nothing is
missing. Strings come as `Text` or as `Categories`, whichever is cheaper at the edge, so steps
go through `as_numbers`, `as_text` and `categories.as_categories` and never ask which it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.indexing import gather
from hitherto.columns.masked import Masked
from hitherto.columns.times import NO_TIME, Times
from hitherto.kernels.arrays import Array, Codes, Floats, Ints, Mask
from hitherto.kernels.threads import CHUNK_ROWS


@dataclass(slots=True, eq=False)
class Categories:
    """Row `i` holds `levels[codes[i]]`, or is missing where the code is -1.

    The levels are distinct Python values in no set order, and may differ from batch to batch.
    """

    codes: Codes
    levels: Sequence[Any]
    _numbers: Floats | None = None

    def __len__(self) -> int:
        return len(self.codes)

    def numbers(self, rows: slice = slice(None)) -> Floats:
        """The floats at these rows, if the levels are numbers."""
        if self._numbers is None:
            self._numbers = np.array([*self.levels, np.nan], np.float64)
        return self._numbers[self.codes[rows]]


@dataclass(slots=True, eq=False)
class Text:
    """A Polars series of strings."""

    series: pl.Series
    # Set by `as_categories`, so that each text is hashed once.
    categories: Categories | None = None

    def __len__(self) -> int:
        return len(self.series)


Column = Array | Masked | Categories | Text | Times


def as_numbers(column: Column) -> Floats:
    """The float64 values of a column whose field is numeric."""
    column = unmasked(column)
    if isinstance(column, np.ndarray):
        return column if column.dtype == np.float64 else column.astype(np.float64)
    assert isinstance(column, Categories)  # Integers with gaps, too large for a float to tell apart
    return column.numbers()


def outgrows_floats(column: Column) -> bool:
    """Whether a numeric column holds ids that would collide as float64."""
    if isinstance(column, Categories):
        return max(map(abs, column.levels), default=0) > 2**53
    if not isinstance(column, np.ndarray) or column.dtype not in (np.int64, np.uint64):
        return False
    return len(column) > 0 and max(int(column.max()), -int(column.min())) > 2**53


def as_text(column: Column) -> pl.Series:
    """The strings of a column whose field is text or a category."""
    if isinstance(column, Text):
        return column.series
    assert isinstance(column, Categories)
    levels = pl.Series([*map(str, column.levels), None], dtype=pl.String)
    return levels.gather(column.codes)


def as_times(column: Column) -> Times:
    assert isinstance(column, Times)
    return column


def is_missing(column: Column) -> Mask:
    if isinstance(column, Categories):
        return column.codes < 0
    if isinstance(column, Times):
        return np.equal(column.ticks, NO_TIME)
    if isinstance(column, Text):
        return column.series.is_null().to_numpy()
    if isinstance(column, Masked) or (len(column) > CHUNK_ROWS and column.dtype == np.float64):
        return Masked.of(column).missing()
    return np.isnan(column)


def all_missing(like: Column, n: int) -> Column:
    """`n` missing values, of a type that can be joined to `like`."""
    if isinstance(like, Times):
        return like.like(np.full(n, NO_TIME))
    if isinstance(like, np.ndarray):
        return np.full(n, np.nan)
    return Categories(np.full(n, -1, np.int32), ())


def missing_of(field: Field, n: int) -> Column:
    """`n` missing values of a field's sort."""
    if field.kind is Kind.TIME:
        return Times(np.full(n, NO_TIME), zone=field.zone)
    return all_missing(np.empty(0) if field.kind in NUMERIC else Text(pl.Series()), n)


def unmasked(column: Column) -> Array | Categories | Text | Times:
    return column.whole() if isinstance(column, Masked) else column


def take(column: Column, rows: Ints) -> Column:
    """A copy of the given rows."""
    column = unmasked(column)
    if isinstance(column, np.ndarray):
        return gather(column, rows)
    if isinstance(column, Categories):
        return Categories(gather(column.codes, rows), column.levels)
    if isinstance(column, Times):
        return column.like(gather(column.ticks, rows))
    return Text(column.series.gather(rows))


def take_or_miss(column: Column, rows: Ints) -> Column:
    """As `take`, with a missing value where the row is -1."""
    column, absent = unmasked(column), rows < 0
    if not absent.any():
        return take(column, rows)
    if not len(column):
        return all_missing(column, len(rows))
    if isinstance(column, np.ndarray):
        return np.where(absent, np.nan, column.take(rows))
    if isinstance(column, Categories):
        return Categories(np.where(absent, np.int32(-1), column.codes.take(rows)), column.levels)
    if isinstance(column, Times):
        return column.like(np.where(absent, NO_TIME, column.ticks.take(rows)))
    return Text(column.series.gather(pl.Series(rows).set(pl.Series(absent), None)))
