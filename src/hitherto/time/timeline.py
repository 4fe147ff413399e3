"""A table's rows in order of entity, then time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np

from hitherto.columns.categories import as_categories, group_codes
from hitherto.columns.columns import Categories, Column, take
from hitherto.columns.indexing import counting_sort, gather, inverse, union, whole_group_parts
from hitherto.columns.table import Checkpoints, Table
from hitherto.columns.times import NO_TIME, Times
from hitherto.kernels import order as kernels
from hitherto.kernels.arrays import Array, Codes, Ints, Mask
from hitherto.kernels.sorting import sort_groups
from hitherto.kernels.threads import in_chunks, parallel
from hitherto.time.shifts import back
from hitherto.time.spans import Span

# Scanning is so quick that only long stretches repay a thread.
_SCAN_ROWS = 1 << 18
_SORT_ROWS = 1 << 17


@dataclass(eq=False)
class Timeline:
    """A *position* is a place in the sorted order. Rows with no time have none.

    Ties keep the table's order.
    """

    # The number of rows in the table.
    n: int
    # Group `g` holds the positions from `offsets[g]` up to `offsets[g + 1]`.
    offsets: Ints
    # The time at each position; None when the plan has no time.
    time: Times | None
    # The row at each position; None when the table is in order already.
    order: Ints | None = None
    # False only if no two rows of a group share a time.
    ties: bool = True
    checkpoints: dict[str, Checkpoints] = field(default_factory=dict)
    # The most ticks between a group's neighbouring rows.
    longest_pause: int = 0
    _rank: Ints | None = None
    _episodes: dict[Span, Ints] = field(default_factory=dict)
    # Whether each time is the end of the day that its row stands for.
    at_day_ends: bool = False
    # Of a filtered timeline: for each position of the whole one, the rows kept before it.
    kept_before: Ints | None = None

    @property
    def rank(self) -> Ints:
        """The position of each row, or -1."""
        if self._rank is None:
            self._rank = inverse(self.sorted_rows() if self.order is None else self.order, self.n)
        return self._rank

    def rows_at(self, positions: Ints) -> Ints:
        return positions if self.order is None else self.order[positions]

    def sorted_rows(self) -> Ints:
        """The row at every position."""
        return self.rows_at(np.arange(self.offsets[-1]))

    def first_rows(self) -> Ints:
        return self.rows_at(self.offsets[:-1])

    def last_rows(self) -> Ints:
        return self.rows_at(self.offsets[1:] - 1)

    def positions_of(self, rows: Ints) -> Ints:
        return rows if self.order is None else self.rank[rows]

    def groups_at(self, positions: Ints) -> Ints:
        return np.searchsorted(self.offsets, positions, side="right") - 1

    def arrange(self, column: Column) -> Column:
        """A column of the table, by position."""
        return column if self.order is None else take(column, self.order)

    def filtered(self, kept: Mask) -> "Timeline":
        """The rows that are `kept`, by position, in the same groups. Some may then be empty."""
        positions, before = np.flatnonzero(kept), np.zeros(len(kept) + 1, np.int64)
        np.cumsum(kept, out=before[1:])
        time = None if self.time is None else self.time.like(gather(self.time.ticks, positions))
        order = positions if self.order is None else gather(self.order, positions)
        line = Timeline(self.n, before[self.offsets], time, order, self.ties, self.checkpoints)
        line.at_day_ends, line.kept_before = self.at_day_ends, before
        return line

    def episode_starts(self, max_gap: Span) -> Ints:
        """For each position, the first one since the last pause longer than `max_gap`."""
        if max_gap not in self._episodes:
            assert self.time is not None
            starts = np.zeros(len(self.time), np.int64)
            limits = back(self.time, max_gap).ticks
            resumed = np.flatnonzero(self.time.ticks[:-1] < limits[1:]) + 1
            for firsts in (resumed, self.offsets[self.offsets < len(starts)]):
                starts[firsts] = firsts
            self._episodes[max_gap] = np.maximum.accumulate(starts)
        return self._episodes[max_gap]


def timeline_of(table: Table, by: Sequence[str]) -> Timeline:
    """Sort a table, doing no more than its present order calls for."""
    keys = [table.columns[name] for name in by]
    keys = [key if isinstance(key, np.ndarray) else as_categories(key) for key in keys]
    if (offsets := _whole_groups(keys, table.n)) is not None:
        return _in_time_order(table, offsets, None, False)
    return timeline_by_codes(table, *group_codes(keys), keeps_empty=False)


def timeline_by_codes(table: Table, codes: Codes, count: int, keeps_empty: bool) -> Timeline:
    """With `keeps_empty`, group `g` holds the rows whose code is `g`, even if there are none."""
    sizes, order = counting_sort(codes, count)
    offsets = np.append(0, (sizes if keeps_empty else sizes[sizes > 0]).cumsum())
    return _in_time_order(table, offsets, order, keeps_empty)


def _in_time_order(table: Table, offsets: Ints, order: Ints | None, keeps_empty: bool) -> Timeline:
    if (time := table.time) is None:
        return Timeline(table.n, offsets, None, order, False, table.checkpoints)
    ticks = time.ticks if order is None else gather(time.ticks, order)
    faults, ties, pause = _disorder(ticks, offsets)
    if faults:
        if order is None:
            order, ticks = np.arange(table.n), ticks.copy()
        _sort_within_groups(ticks, order, offsets)
        if len(untimed := np.flatnonzero(ticks == NO_TIME)):
            offsets = offsets - untimed.searchsorted(offsets)
            offsets = offsets if keeps_empty else union([offsets])
            order, ticks = np.delete(order, untimed), np.delete(ticks, untimed)
        _, ties, pause = _disorder(ticks, offsets)
    return Timeline(table.n, offsets, time.like(ticks), order, ties > 0, table.checkpoints, pause)


def _whole_groups(keys: Sequence[Column], n: int) -> Ints | None:
    """The groups' offsets, if each group's rows lie together."""
    starts = [np.array([0])]
    for key in keys:
        values = key.codes if isinstance(key, Categories) else key
        assert isinstance(values, np.ndarray)
        for found in in_chunks(lambda part: _run_starts(values, part), n, _SCAN_ROWS):  # noqa: B023
            if found is None:
                return None
            starts.append(found)
    offsets = union([*starts, np.array([n])])
    if len(offsets) > 2:
        codes, _ = group_codes([take(key, offsets[:-1]) for key in keys])
        if np.bincount(codes).max() > 1:
            return None
    return offsets


def _run_starts(values: Array, part: slice) -> Ints | None:
    """None for runs so short that sorting costs less than checking them."""
    first = max(part.start - 1, 0)
    starts = np.empty((part.stop - first) // 4 + 64, np.int64)
    found = kernels.find_runs(values[first : part.stop], starts)
    return None if found < 0 else starts[:found] + first


def _sort_within_groups(ticks: Ints, order: Ints, offsets: Ints) -> None:
    """Sort both in place, stably."""
    cuts = offsets.searchsorted(whole_group_parts(offsets, _SORT_ROWS))
    parts = [offsets[first : last + 1] for first, last in pairwise(cuts)]
    parallel(partial(sort_groups, ticks, order), parts)


def _disorder(ticks: Ints, offsets: Ints) -> tuple[int, int, int]:
    def count(part: slice) -> tuple[int, int, int]:
        first, last = offsets.searchsorted((part.start, part.stop)).tolist()
        own = offsets[max(first - 1, 0) : last + 1]
        return kernels.count_disorder(ticks, own, part.start, part.stop)

    faults, ties, pauses = zip(*in_chunks(count, len(ticks), _SCAN_ROWS), strict=True)
    return sum(faults), sum(ties), max(pauses)
