"""Columns that no step reads. They only tell apart events of one entity and time."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np

from hitherto.columns.categories import as_categories, compact
from hitherto.columns.columns import Categories, Column, is_missing, take, take_or_miss
from hitherto.columns.table import Table, Unread, concat, stack
from hitherto.columns.times import Times
from hitherto.kernels.arrays import Ints


class Digests(Categories):
    """Values as hashes, which a saved plan holds so as not to show them."""

    @classmethod
    def of(cls, column: Column) -> "Digests":
        if isinstance(column, Digests):
            return column
        found = compact(as_categories(column))
        return cls(found.codes, list(map(_digest, found.levels)))


@dataclass(frozen=True)
class Kept:
    """Unread columns that are held, where others are read from a frame when they are needed."""

    columns: dict[str, Column]

    def __call__(self, rows: Ints) -> dict[str, Column]:
        return {name: _take(column, rows) for name, column in self.columns.items()}


def kept_at(table: Table, rows: Ints | None = None) -> Table:
    """The table without its frame: it keeps the unread values of these rows, or of all."""
    if table.unread is None:
        return table
    rows = np.arange(table.n) if rows is None else rows
    places = np.full(table.n, -1)
    places[rows] = np.arange(len(rows))
    unread = Unread(Kept(table.unread.at(rows)), places)
    return Table(table.n, table.columns, table.time, table.checkpoints, unread)


def stacked(tables: Sequence[Table]) -> Unread:
    """The unread columns of tables end to end, where they can be put together."""
    parts = [Table(t.n, t.unread.at(np.arange(t.n)) if t.unread else {}) for t in tables]
    for name in {name for part in parts for name in part.columns}:
        holders = [part.columns for part in parts if name in part.columns]
        if len({_sort(columns[name]) for columns in holders}) > 1:
            for columns in holders:
                del columns[name]
    return Unread(Kept(stack(*parts).columns))


def comparable(first: Table, first_rows: Ints, second: Table, second_rows: Ints) -> list[Column]:
    """Each column that both tables have and fill: the first's rows, then the second's."""
    ours, theirs = _all_columns(first, first_rows), _all_columns(second, second_rows)
    columns = []
    for pair in ((ours[name], theirs[name]) for name in ours if name in theirs):
        if not any(is_missing(column).all() for column in pair):
            is_mixed = len({_sort(column) for column in pair}) > 1
            columns.append(concat(list(map(Digests.of, pair)) if is_mixed else pair))
    return columns


def _all_columns(table: Table, rows: Ints) -> dict[str, Column]:
    columns = {name: take(column, rows) for name, column in table.columns.items()}
    return columns if table.unread is None else table.unread.at(rows) | columns


def _take(column: Column, rows: Ints) -> Column:
    found = take_or_miss(column, rows)
    if isinstance(column, Digests) and isinstance(found, Categories):
        return Digests(found.codes, found.levels)
    return found


def _sort(column: Column) -> type:
    """Columns of one sort can be put end to end."""
    return type(column) if isinstance(column, Digests | Times | np.ndarray) else Categories


def _digest(level: Any) -> str:
    value = int(level) if isinstance(level, float) and level.is_integer() else level
    return blake2b(repr(value).encode(errors="backslashreplace"), digest_size=8).hexdigest()
