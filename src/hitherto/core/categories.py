"""Any column seen as categories: its distinct values, and each row's code."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from hitherto.core.columns import Categories, Column, Text, is_missing, take
from hitherto.core.times import Times
from hitherto.kernels.arrays import Codes


def as_categories(column: Column) -> Categories:
    """Codes and levels. The levels of times are nanoseconds since 1970."""
    if isinstance(column, Categories):
        return column
    if isinstance(column, Text):
        levels = column.series.drop_nulls().unique(maintain_order=True)
        ranks = column.series.cast(pl.Enum(levels)).to_physical().cast(pl.Int32)
        return Categories(ranks.fill_null(-1).to_numpy(writable=True), levels.to_list())
    present = ~is_missing(column)
    values = column.ticks if isinstance(column, Times) else column
    distinct, inverse = np.unique(values[present], return_inverse=True)
    codes = np.full(len(values), -1, np.int32)
    codes[present] = inverse
    if isinstance(column, Times):
        return Categories(codes, [tick * (column.unit or 1) for tick in distinct.tolist()])
    return Categories(codes, distinct.tolist())


def compact(column: Categories) -> Categories:
    """The same values without the levels that no row holds."""
    used, codes = np.unique(np.append(np.int32(-1), column.codes), return_inverse=True)
    levels = [column.levels[code] for code in used[1:].tolist()]
    return Categories(codes[1:].astype(np.int32) - np.int32(1), levels)


def recode(column: Column, places: Mapping[Any, int], unseen: int, missing: int = -1) -> Codes:
    """Each row's entry in `places`; `unseen` for a level that has none."""
    found = as_categories(column)
    lookup = [places.get(level, unseen) for level in found.levels]
    return np.array([*lookup, missing], np.int32)[found.codes]


def group_codes(keys: Sequence[Column]) -> tuple[Codes, int]:
    """A code from 0 for each row's combination of keys, and a bound above all the codes.

    A missing key is a key like any other.
    """
    first, *others = map(as_categories, keys)
    codes, count = first.codes + np.int32(1), len(first.levels) + 1
    for other in others:
        pairs = as_categories(codes.astype(np.int64) * (len(other.levels) + 1) + other.codes)
        codes, count = pairs.codes, len(pairs.levels)
    return codes, count


def count_levels(column: Column) -> dict[Any, int]:
    """The number of rows at each level that occurs; None counts the missing values."""
    found = as_categories(column)
    counts = np.bincount(found.codes + 1, minlength=len(found.levels) + 1).tolist()
    return {level: n for level, n in zip([None, *found.levels], counts, strict=True) if n}


def level_at(column: Column, row: int) -> Any:
    """One row's level, or None."""
    found = as_categories(take(column, np.array([row])))
    return None if found.codes[0] < 0 else found.levels[found.codes[0]]
