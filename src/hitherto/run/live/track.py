"""The rows that a live plan keeps of one entity, in time order."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hitherto.columns.categories import compact
from hitherto.columns.columns import Categories, Column, take
from hitherto.columns.table import Checkpoints, Table, concat, stack
from hitherto.columns.times import NO_TIME, Times
from hitherto.engine.rows import Rows, Sources
from hitherto.graph.node import Keys
from hitherto.kernels.arrays import Array, Ints
from hitherto.time.timeline import Timeline

Key = tuple[object, ...]

# Trimming costs as much as many calls, so a track grows by at least this much in between.
_SLACK_ROWS = 128


@dataclass(slots=True)
class Track:
    """Never changed in place, so a call that fails midway leaves no trace."""

    table: Table
    # This many rows, at the start, are only what later rows need of the past: others like them
    # have been dropped. With none, the track is the entity's whole history.
    settled: int = 0
    # The size at which to trim it.
    limit: int = _SLACK_ROWS

    def place(self, time: Times | None, after_ties: bool = True) -> int:
        """Where a row of this time belongs."""
        kept = self.table.time
        if time is None or kept is None:
            return self.table.n
        if kept.unit != time.unit:
            kept, time = in_one_unit(kept, time)
        tick = time.ticks.item(0)
        if not self.table.n or tick > kept.ticks.item(-1):
            return self.table.n
        return int(kept.ticks.searchsorted(tick, "right" if after_ties else "left"))

    def spliced(self, row: Table, start: int, stop: int) -> Table:
        """The rows, with `row` for those from `start` to `stop`. No checkpoint may follow it."""
        old, columns, time = self.table, {}, None
        for name, column in old.columns.items():
            columns[name] = _spliced(column, row.columns[name], start, stop)
        if old.time is not None and row.time is not None:
            time = _spliced_times(old.time, row.time, start, stop)
        return Table(old.n + 1 - stop + start, columns, time, old.checkpoints)


@dataclass(frozen=True)
class Tracks:
    """Many tracks end to end, to be trimmed or saved at once. None is empty."""

    keys: list[Key]
    offsets: Ints
    settled: Ints
    table: Table

    @classmethod
    def of(cls, tracks: dict[Key, Track], blank: Table) -> "Tracks":
        tables = [track.table for track in tracks.values()]
        offsets = np.cumsum([0, *(table.n for table in tables)])
        settled = np.array([track.settled for track in tracks.values()], np.int64)
        return cls(list(tracks), offsets, settled, stack(*tables) if tables else blank)

    def apart(self) -> dict[Key, Track]:
        whole, offsets = self.table, self.offsets.tolist()
        tracks = []
        for start, stop, settled in zip(offsets, offsets[1:], self.settled.tolist(), strict=False):
            part, n = slice(start, stop), stop - start
            columns = {name: _sliced(column, part) for name, column in whole.columns.items()}
            time = None if whole.time is None else whole.time.like(whole.time.ticks[part])
            tracks.append(Track(Table(n, columns, time), settled, n + max(n // 2, _SLACK_ROWS)))
        for key, (rows, states) in whole.checkpoints.items():
            owners = self.offsets.searchsorted(rows, "right") - 1
            order = np.argsort(owners, kind="stable")
            owners, rows, states = owners[order], rows[order], states[order]
            rows = rows - self.offsets[owners]
            edges = np.flatnonzero(np.diff(owners, prepend=-1, append=-1)).tolist()
            for start, stop in pairwise(edges):
                tracks[owners[start]].table.checkpoints[key] = Checkpoints(
                    rows[start:stop], states[start:stop]
                )
        return dict(zip(self.keys, tracks, strict=True))


class Sorted(Rows):
    """Rows that lie in timeline order already, in the same groups for every step."""

    def __init__(self, table: Table, offsets: Ints, sources: Sources) -> None:
        super().__init__(table, sources)
        time = table.time
        self.line = Timeline(table.n, offsets, time, None, time is not None, table.checkpoints)

    def timeline(self, keys: Keys) -> Timeline:
        return self.line


def keys_of(columns: list[list[object]], n: int) -> list[Key]:
    return list(zip(*columns, strict=True)) if columns else [()] * n


def in_one_unit(first: Times, second: Times) -> tuple[Times, Times]:
    unit = min(first.unit, second.unit)
    return first.in_unit(unit), second.in_unit(unit)


def has_no_time(row: Table) -> bool:
    """Whether a row is on no timeline, in a plan that has a time."""
    return row.time is not None and row.time.ticks.item(0) == NO_TIME


def _spliced(old: Column, cell: Column, start: int, stop: int) -> Column:
    if type(old) is np.ndarray and type(cell) is np.ndarray and old.dtype == cell.dtype:
        return _joined(old, cell, start, stop)
    if isinstance(old, Times) and isinstance(cell, Times):
        return _spliced_times(old, cell, start, stop)
    if isinstance(old, Categories) and isinstance(cell, Categories):
        levels, code = old.levels, cell.codes
        if code[0] >= 0:
            if (level := cell.levels[code[0]]) not in levels:
                levels = [*levels, level]
            code = np.array([levels.index(level)], np.int32)
        return Categories(_joined(old.codes, code, start, stop), levels)
    return take(concat([old, cell]), np.r_[:start, len(old), stop : len(old)])


def _spliced_times(old: Times, cell: Times, start: int, stop: int) -> Times:
    if old.unit != cell.unit:
        old, cell = in_one_unit(old, cell)
    return old.like(_joined(old.ticks, cell.ticks, start, stop))


def _joined(old: Array, cell: Array, start: int, stop: int) -> Array:
    return np.concatenate((old, cell) if start == len(old) else (old[:start], cell, old[stop:]))


def _sliced(column: Column, part: slice) -> Column:
    if isinstance(column, Times):
        return column.like(column.ticks[part])
    if isinstance(column, Categories):
        return compact(Categories(column.codes[part], column.levels))
    assert isinstance(column, np.ndarray)
    return column[part]
