"""Decides which input rows are rows of the history, and puts the input after the history.

The pair of rows alone decides. Every kind of run comes here for that.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hitherto.columns.categories import group_codes
from hitherto.columns.columns import Column, as_times, is_missing, take
from hitherto.columns.matching import first_repeat, shared_codes, spell_keys
from hitherto.columns.table import Table, stack
from hitherto.columns.times import NO_TIME
from hitherto.columns.unread import comparable
from hitherto.engine.rows import NO_SOURCES, Rows, Sources
from hitherto.errors import ColumnError, HistoryError
from hitherto.kernels.arrays import Array, Ints

_NONE = np.empty(0, np.int64)


@dataclass(frozen=True)
class Identity:
    """What makes two rows of one table the same row."""

    id: tuple[str, ...]
    by: tuple[str, ...]
    is_series: bool

    @property
    def compares_values(self) -> bool:
        """Whether it takes every column to tell, also those that no step reads."""
        return not self.id and not self.is_series

    def require_distinct(self, table: Table, where: str = "The input") -> None:
        if not self.id:
            return
        ids = [table.columns[name] for name in self.id]
        for name, column in zip(self.id, ids, strict=True):
            if (missing := is_missing(column)).any():
                raise ColumnError(
                    f"{where} has no {name!r} in row {missing.argmax():,}. Give every row an id."
                )
        if (row := first_repeat(ids)) is not None:
            raise ColumnError(
                f"{where} has several rows with {spell_keys(self.id, ids, row)}. "
                "Drop the repeats, or name columns in id= that tell the rows apart."
            )

    def pairs(self, history: Table, table: Table, both: Rows | None = None) -> tuple[Ints, Ints]:
        """Rows of the history, and the input's rows that are the same, one to one.

        `both` are the two tables end to end, if the caller has them.
        """
        if not history.n or not table.n:
            return _NONE, _NONE
        if self.id:
            ids = ([rows.columns[name] for name in self.id] for rows in (history, table))
            return _pair_in_order(*shared_codes(*ids)[:2])
        both = both or Rows(stack(history.select(self.by), table.select(self.by)))
        old, new, moments = _at_shared_times(both, self.by, history.n)
        if not len(old):
            return _NONE, _NONE
        if self.is_series:
            found = _pair_in_order(moments[: len(old)], moments[len(old) :])
        else:
            found = _pair_alike(moments, len(old), comparable(history, old, table, new))
        if table.time is not None:
            return old[found[0]], new[found[1]]
        if len(found[1]) == table.n or _runs_on(old[found[0]], new[found[1]], history.n):
            raise HistoryError(
                "The input's rows are also in the history, and with no time it is unclear which "
                "rows come before it. Name a column that tells rows apart in id=, or pass only "
                "earlier rows as history=."
            )
        return _NONE, _NONE

    def append(
        self, history: Table, table: Table, sources: Sources = NO_SOURCES
    ) -> tuple[Rows, Ints]:
        """All the rows, each once, and where each of the input's lies among them."""
        both = Rows(stack(history, table), sources)
        places = np.arange(history.n, history.n + table.n)
        old, new = self.pairs(history, table, both)
        if not len(old):
            return both, places
        _refuse_moving_summed_rows(both.table, old, new + history.n)
        kept = np.delete(np.arange(both.table.n), new + history.n)
        places = kept.searchsorted(places)
        places[new] = old
        return Rows(revised(both.table, kept, old, new + history.n), sources), places


def revised(table: Table, kept: Ints, old: Ints, new: Ints) -> Table:
    """The `kept` rows. Those at the places `old` take the values that the rows `new` fill."""

    def newest(column: Column) -> Column:
        filled, rows = ~is_missing(take(column, new)), kept.copy()
        rows[old[filled]] = new[filled]
        return take(column, rows)

    result = table.select(()).take(kept)
    result.columns = {name: newest(column) for name, column in table.columns.items()}
    if table.time is not None:
        result.time = as_times(newest(table.time))
    return result


def _runs_on(old: Ints, new: Ints, first_new: int) -> bool:
    """Whether the input starts with the last two or more rows of the history, in their order."""
    count = first_new - int(old[new == 0].min(initial=first_new))
    return 1 < count == int(((new < count) & (old == first_new - count + new)).sum())


def _refuse_moving_summed_rows(table: Table, old: Ints, new: Ints) -> None:
    """A checkpoint would go on counting the row at its old time."""
    summed = [checkpoints.rows for checkpoints in table.checkpoints.values()]
    if table.time is not None and any(map(len, summed)):
        ticks = table.time.ticks
        moved = (ticks[old] != ticks[new]) & (ticks[old] <= ticks[np.concatenate(summed)].max())
        if moved.any():
            raise HistoryError(
                f"The input moves the row at {table.time.spell(old[moved.argmax()])} to another "
                "time, but fit has summed it up already. Pass the earlier rows as history=."
            )


def _at_shared_times(both: Rows, by: tuple[str, ...], first_new: int) -> tuple[Ints, Ints, Ints]:
    """The old and the new rows that share an entity and a time, and a code for each such pair."""
    timeline = both.timeline(by)
    if timeline.time is not None and not timeline.ties:
        return _NONE, _NONE, _NONE
    rows = timeline.sorted_rows()
    ticks = np.full(len(rows), NO_TIME) if timeline.time is None else timeline.time.ticks
    starts = np.append(True, ticks[1:] != ticks[:-1])
    starts[timeline.offsets[:-1]] = True
    moments, is_new = np.cumsum(starts), rows >= first_new
    shared = np.zeros(len(rows) + 1, bool)
    shared[moments[1:][~starts[1:] & (is_new[1:] != is_new[:-1])]] = True
    old, new = (np.flatnonzero(shared[moments] & side) for side in (~is_new, is_new))
    return rows[old], rows[new] - first_new, moments[np.append(old, new)]


def _pair_alike(moments: Ints, first_new: int, values: Sequence[Column]) -> tuple[Ints, Ints]:
    """Pair rows of one moment that agree wherever both have a value. The old rows come first."""
    codes = group_codes([moments, *values])[0]
    found = [_pair_in_order(codes[:first_new], codes[first_new:])]
    free = np.ones(len(moments), bool)
    free[found[0][0]] = free[found[0][1] + first_new] = False

    # What is left can only differ by its missing values.
    gaps = list(map(is_missing, values))
    whole = [
        column for column, missing in zip(values, gaps, strict=True) if not missing[free].any()
    ]
    partial = [(group_codes([c])[0], m) for c, m in zip(values, gaps, strict=True) if m[free].any()]
    groups, count = group_codes([moments, *whole])
    old, new = np.flatnonzero(free[:first_new]), np.flatnonzero(free[first_new:]) + first_new
    sizes = [np.bincount(groups[side], minlength=count) for side in (old, new)]
    size = np.maximum(*sizes) * (np.minimum(*sizes) > 0)
    old = old[np.argsort(groups[old], kind="stable")]
    ranks, starts = _ranks(groups[new]), sizes[0].cumsum() - sizes[0]
    # In each round, every new row meets another old row of its group.
    for turn in range(size.max() if partial else 0):
        waiting = free[new] & (turn < size[groups[new]])
        new, ranks = new[waiting], ranks[waiting]
        if not len(new):
            break
        rank = (ranks + turn) % size[groups[new]]
        exists = rank < sizes[0][groups[new]]
        ours, theirs = new[exists], old[(starts[groups[new]] + rank)[exists]]
        alike = free[theirs]
        for own, missing in partial:
            alike &= (own[ours] == own[theirs]) | missing[ours] | missing[theirs]
        free[ours[alike]] = free[theirs[alike]] = False
        found.append((theirs[alike], ours[alike] - first_new))
    olds, news = map(np.concatenate, zip(*found, strict=True))
    return olds, news


def _pair_in_order(old: Array, new: Array) -> tuple[Ints, Ints]:
    """Of rows with one code, pair the k-th old one with the k-th new one."""
    order = np.argsort(old, kind="stable")
    counts = np.bincount(old, minlength=int(new.max()) + 1)
    ranks = _ranks(new)
    paired = np.flatnonzero(ranks < counts[new])
    return order[(counts.cumsum() - counts)[new[paired]] + ranks[paired]], paired


def _ranks(codes: Array) -> Ints:
    """How many earlier rows have each row's code."""
    order, ranks = np.argsort(codes, kind="stable"), np.empty(len(codes), np.int64)
    ranks[order] = np.arange(len(codes)) - codes[order].searchsorted(codes[order])
    return ranks
