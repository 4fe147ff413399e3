"""The series that are forecast, in order of entity and time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Text, as_numbers
from hitherto.columns.indexing import ranges, whole_group_parts
from hitherto.columns.table import Table
from hitherto.columns.times import Times
from hitherto.engine.rows import Rows
from hitherto.kernels import order
from hitherto.kernels.arrays import Floats, Ints
from hitherto.time.grid import grid_on
from hitherto.time.shifts import goes_by_period, moved, onto_rows


@dataclass(frozen=True)
class Panel:
    """Entity `e` has the rows from `offsets[e]` up to `offsets[e + 1]`, and at least one."""

    table: Table
    offsets: Ints
    target: str

    @classmethod
    def of(cls, rows: Rows, by: tuple[str, ...], target: str) -> "Panel":
        """A copy of the rows that have a time."""
        timeline, table = rows.timeline(by), rows.table
        columns = {
            name: as_categories(column) if name in by and isinstance(column, Text) else column
            for name, column in table.columns.items()
        }
        table = Table(table.n, columns, table.time).take(timeline.sorted_rows())
        table.columns[target] = as_numbers(table.columns[target])
        return cls(table, timeline.offsets, target)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def y(self) -> Floats:
        return as_numbers(self.table.columns[self.target])

    @property
    def time(self) -> Times:
        assert self.table.time is not None
        return self.table.time

    @property
    def firsts(self) -> Ints:
        return self.offsets[:-1]

    @property
    def lasts(self) -> Ints:
        return self.offsets[1:] - 1

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def counts(self) -> Ints:
        """How many values of the target each entity has."""
        return np.add.reduceat(~np.isnan(self.y), self.firsts, dtype=np.int64)

    def entities_of(self, rows: Ints) -> Ints:
        return self.offsets.searchsorted(rows, "right") - 1

    def values_at(self, rows: Ints) -> Floats:
        """The target at these rows; missing for -1."""
        return np.where(rows < 0, np.nan, self.y[rows])

    def later(self, rows: Ints, steps: Ints | int) -> Times:
        return moved(self.time.like(self.time.ticks[rows]), steps)

    def find(self, rows: Ints, steps: Ints | int) -> Ints:
        """The row so many steps after each of these rising rows, or -1 where there is none."""
        goals, splits = self.later(rows, steps), rows.searchsorted(self.offsets)
        time = self.time.in_unit(goals.unit)
        after = np.empty(len(rows), np.int64)
        order.seek(time.ticks, self.offsets, splits, goals.ticks, 0, after)
        firsts = self.firsts.repeat(np.diff(splits))
        if (step := grid_on(time).step) and goes_by_period(time, step):
            goals = onto_rows(goals, time, after, firsts, self.offsets[1:].repeat(np.diff(splits)))
            order.seek(time.ticks, self.offsets, splits, goals.ticks, 0, after)
        return np.where((after > firsts) & (time.ticks[after - 1] == goals.ticks), after - 1, -1)

    def between(self, starts: Ints, stops: Ints) -> "Panel":
        """Each entity's rows from its start up to its stop. One with none is left out."""
        starts, stops = starts[stops > starts], stops[stops > starts]
        offsets = np.append(0, (stops - starts).cumsum())
        return replace(self, table=self.table.take(ranges(starts, stops)), offsets=offsets)

    def only(self, entities: Ints) -> "Panel":
        if len(entities) == len(self):
            return self
        return self.between(self.offsets[entities], self.offsets[entities + 1])

    def parts(self, most_rows: int, most_entities: int) -> Iterator[tuple[Ints, "Panel"]]:
        """Whole entities, about so many at a time, and their numbers."""
        edges = self.offsets.searchsorted(whole_group_parts(self.offsets, most_rows))
        for first, stop in pairwise(edges.tolist()):
            for start in range(first, stop, most_entities):
                entities = np.arange(start, min(start + most_entities, stop))
                yield entities, self.only(entities)
