"""Any column seen as categories: its distinct values, and each row's code."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hitherto.columns.columns import Categories, Column, Text, take, unmasked
from hitherto.columns.factorise import factorise
from hitherto.columns.keys import as_keys
from hitherto.columns.times import NO_TIME, Times
from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.kernels.factorise import count_each, look_up
from hitherto.kernels.threads import in_chunks

# Up to this many rows, a dict is about as quick as a hash table, and needs no compiling.
_FEW_ROWS = 1000
# Integers that span no more than this are their own codes.
_NARROW = 1 << 12
# These passes are so quick that only long stretches repay a thread.
_SCAN_ROWS = 1 << 19


def as_categories(column: Column) -> Categories:
    """Codes and levels. The levels of times are nanoseconds since 1970.

    >>> found = as_categories(np.array([7.0, np.nan, 2.5, 7.0]))
    >>> found.codes.tolist(), found.levels
    ([0, -1, 1, 0], [7.0, 2.5])
    """
    column = unmasked(column)
    if isinstance(column, Categories):
        return column
    if len(column) <= _FEW_ROWS:
        places: dict[Any, int] = {}
        codes = [-1 if v is None else places.setdefault(v, len(places)) for v in _listed(column)]
        return Categories(np.array(codes, np.int32), list(places))
    if not isinstance(column, Text):
        return _factorised(column)
    if column.categories is None:
        column.categories = _factorised(column)
    return column.categories


def compact(column: Categories) -> Categories:
    """The same values without the levels that no row holds."""
    used, codes = np.unique(np.append(np.int32(-1), column.codes), return_inverse=True)
    levels = [column.levels[code] for code in used[1:].tolist()]
    return Categories(codes[1:].astype(np.int32) - np.int32(1), levels)


@dataclass(slots=True, eq=False)
class Lookup:
    """The codes `table[values - least]`, made a slice at a time so that they stay in the cache."""

    values: Array
    least: int
    table: Codes

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> Codes:
        values = self.values[rows]
        out = np.empty(len(values), np.int32)
        in_chunks(
            lambda part: look_up(values[part], self.least, self.table, out[part]),
            len(out),
            _SCAN_ROWS,
        )
        return out


def recode(column: Column, places: Mapping[Any, int], unseen: int, missing: int = -1) -> Codes:
    """Each row's entry in `places`; `unseen` for a level that has none."""
    return recode_lazily(column, places, unseen, missing)[:]


def recode_lazily(
    column: Column, places: Mapping[Any, int], unseen: int, missing: int = -1
) -> Codes | Lookup:
    """As `recode`, for a caller that takes slices."""
    index = None if len(column) <= _FEW_ROWS else _Index.of(column)
    levels = _listed(column) if index is None else index.levels
    table = np.array([missing if v is None else places.get(v, unseen) for v in levels], np.int32)
    if index is None:
        return table
    if isinstance(column, Text) and not column.series.has_nulls():
        table[0] = 0  # No row reads it, and `any_below` need not look for one.
    return Lookup(index.values, index.least, table)


def any_below(codes: Codes | Lookup, floor: int) -> bool:
    if not isinstance(codes, Lookup):
        return len(codes) > 0 and codes[codes.argmin()] < floor
    if any_below(codes.table[1:], floor):
        return any_below(codes[:], floor)
    # Often only the first entry is, which stands for missing values.
    return bool(codes.table[0] < floor and codes.values.min() == codes.least)


def count_levels(column: Column) -> dict[Any, int]:
    """The number of rows at each level that occurs; None counts the missing values."""
    if len(column) <= _FEW_ROWS:
        return Counter(_listed(column))
    values, least, levels = _Index.of(column)

    def count(rows: slice) -> Ints:
        counts = np.zeros(len(levels), np.int64)
        count_each(values[rows], least, counts)
        return counts

    counts = np.sum(in_chunks(count, len(values), max(_SCAN_ROWS, 8 * len(levels))), axis=0)
    return {level: n for level, n in zip(levels, counts.tolist(), strict=True) if n}


def held_levels(column: Column) -> Collection[Any]:
    """The keys of `count_levels`. Text needs no count: it has no levels but its rows'."""
    if not isinstance(column, Text):
        return count_levels(column).keys()
    return [*as_categories(column).levels, *[None] * column.series.has_nulls()]


def level_at(column: Column, row: int) -> Any:
    """One row's level, or None."""
    return _listed(take(column, np.array([row])))[0]


def group_codes(keys: Sequence[Column]) -> tuple[Codes, int]:
    """A code from 0 for each row's combination of keys, and a bound above all the codes.

    A missing key is a key like any other. Text is compared as `as_keys` spells it.
    """
    codes, count = _key_codes(keys[0])
    for key in keys[1:]:
        own, bound = _key_codes(key)
        pairs = np.multiply(codes, bound, dtype=np.int64)
        pairs += own
        codes, count = _key_codes(pairs)
    return codes, count


class _Index(NamedTuple):
    """Row `i` holds `levels[values[i] - least]`, which is None if it is missing."""

    values: Array
    least: int
    levels: Sequence[Any]

    @classmethod
    def of(cls, column: Column) -> "_Index":
        if isinstance(column, np.ndarray) and (span := _span(column, _NARROW)):
            return cls(column, span.start, span)
        found = as_categories(column)
        return cls(found.codes, -1, [None, *found.levels])


def _key_codes(key: Column) -> tuple[Codes, int]:
    """As `group_codes`, of one key. No level is needed, so none is made where that costs."""
    n = len(key)
    if n and isinstance(key, np.ndarray) and (span := _span(key, n)):
        values, least, bound = key, span.start, len(span)
    elif n > _FEW_ROWS and isinstance(key, np.ndarray | Times):
        values, firsts = factorise(key)
        least, bound = -1, len(firsts) + 1
    else:
        found = as_keys(as_categories(key))
        values, least, bound = found.codes, -1, len(found.levels) + 1
    out = np.empty(n, np.int32)
    in_chunks(
        lambda rows: np.subtract(values[rows], least, out[rows], dtype=np.int64, casting="unsafe"),
        n,
        _SCAN_ROWS,
    )
    return out, bound


def _span(values: Array, most: int) -> range | None:
    """The range that holds these integers, if it is no longer than `most`."""
    if values.dtype.kind not in "iu":
        return None
    ends = in_chunks(lambda rows: (values[rows].min(), values[rows].max()), len(values), _SCAN_ROWS)
    low, high = min(int(low) for low, _ in ends), max(int(high) for _, high in ends)
    return range(low, high + 1) if high - low < most and high < 2**63 else None


def _factorised(column: Array | Text | Times) -> Categories:
    codes, firsts = factorise(column)
    levels = take(column, firsts)
    return Categories(codes, levels.tolist() if isinstance(levels, np.ndarray) else _listed(levels))


def _listed(column: Column) -> list[Any]:
    """Each row's level, or None."""
    column = unmasked(column)
    if isinstance(column, np.ndarray):
        return [value if value == value else None for value in column.tolist()]
    if isinstance(column, Categories):
        return [column.levels[code] if code >= 0 else None for code in column.codes.tolist()]
    if isinstance(column, Text):
        return column.series.to_list()
    unit = column.unit or 1
    return [None if tick == NO_TIME else tick * unit for tick in column.ticks.tolist()]
