"""The history that `fit` keeps, and which of it later input may use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hitherto.columns.categories import as_categories, group_codes
from hitherto.columns.columns import take
from hitherto.columns.table import Table, stack
from hitherto.columns.times import NO_TIME
from hitherto.columns.unread import kept_at
from hitherto.engine.demand import tail
from hitherto.engine.rows import Rows
from hitherto.errors import HistoryError, warn
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, groupings_of
from hitherto.kernels.arrays import Ints, Mask
from hitherto.time.timeline import timeline_of

_NEVER = np.iinfo(np.int64).max
# A 25-hour day or a 31-day month is no longer a pause than its neighbours.
_PAUSE_ALLOWANCE = 1.05


@dataclass(frozen=True)
class Carried:
    # What each entity's next rows will need.
    rows: Table
    # The time and keys of each entity's first and last row. None if `rows` is all there was.
    ends: Table | None = None
    # The longest pause within an entity, in nanoseconds, or in steps of an integer time.
    longest_pause: int = 0

    @classmethod
    def of(cls, graph: Graph, history_nodes: Sequence[Node], events: Rows) -> "Carried":
        """What these history steps will need after these rows."""
        groupings = groupings_of(history_nodes)
        keys = events.table.select(name for grouping in groupings for name in grouping)
        ends = Table(keys.n, keys.columns, keys.time).take(events.end_rows(groupings))
        assert ends.time is not None
        pause = events.timeline(groupings[0]).longest_pause * (ends.time.unit or 1)
        rows = tail(history_nodes, events).select(graph.history_columns)
        if rows.unread is not None:
            rows = kept_at(rows, _at_last_times(rows, graph.roles.by))
        return cls(rows, ends, pause)

    def before(self, history_nodes: Sequence[Node], rows: Rows, is_whole: bool) -> Table:
        """The carried rows that precede this input: none of an entity that starts afresh.

        `is_whole` says that these are all of the input's rows, not just each entity's ends.
        """
        if self.ends is None:
            return self.rows
        groupings = groupings_of(history_nodes)
        starts = [_Starts(self.ends, self.rows, rows, by) for by in groupings]
        used, dropped = np.zeros((2, self.rows.n), bool)
        for each in starts:
            each.refuse(each.between)
            if is_whole:
                each.refuse(each.interleaved(rows), ", but it skips some of them")
            used |= (each.follows | each.ties)[each.carried_groups]
            dropped |= each.restarts[each.carried_groups]
        for each in starts:
            cut_off = np.zeros_like(each.follows)
            cut_off[each.carried_groups[dropped]] = True
            each.refuse(cut_off & each.follows)
        starts[0].warn_of_pause(self.longest_pause)
        # With several groupings, a row's inner steps may read rows of entities not in the input.
        return self.rows.take(np.flatnonzero(used if len(starts) == 1 else ~dropped & used.any()))


def _at_last_times(table: Table, by: tuple[str, ...]) -> Ints:
    """The rows at each entity's last time: the only ones that later input can repeat."""
    timeline = timeline_of(table, by)
    assert timeline.time is not None
    ticks, offsets = timeline.time.ticks, timeline.offsets
    return timeline.rows_at(
        np.flatnonzero(ticks == ticks[offsets[1:] - 1].repeat(np.diff(offsets)))
    )


class _Starts:
    """Under one grouping, how each entity's input starts relative to its fitted rows."""

    def __init__(self, ends: Table, carried: Table, rows: Rows, by: tuple[str, ...]) -> None:
        timeline = rows.timeline(by)
        openers = rows.table.select(by).take(timeline.first_rows())
        self.by = by
        self.table = table = stack(ends.select(by), openers, carried.select(by))
        assert table.time is not None
        self.time = table.time
        keys = [table.columns[name] for name in by]
        groups, count = group_codes(keys) if by else (np.zeros(table.n, np.int32), 1)
        fitted, opening = slice(ends.n), slice(ends.n, ends.n + openers.n)
        self.carried_groups = groups[opening.stop :]
        self.opener = np.full(count, -1)
        self.opener[groups[opening]] = np.arange(opening.start, opening.stop)

        self.input_groups = groups[opening]
        self.first = first = np.full(count, _NEVER)
        self.last = np.full(count, NO_TIME)
        np.minimum.at(first, groups[fitted], self.time.ticks[fitted])
        np.maximum.at(self.last, groups[fitted], self.time.ticks[fitted])
        start = np.append(self.time.ticks, 0)[self.opener]
        met = (self.opener >= 0) & (self.last != NO_TIME)
        # An entity fitted at one time only, with input from then on: the rows themselves decide.
        self.ties = met & (start == first) & (start == self.last)
        self.follows = met & (start >= self.last) & ~self.ties
        self.restarts = met & (start <= first) & ~self.ties
        self.between = met & (start > first) & (start < self.last)
        self.earlier: Mask = met & (start < first)

    def interleaved(self, rows: Rows) -> Mask:
        """The entities whose input passes their first fitted row without holding it."""
        if not self.earlier.any():
            return self.earlier
        timeline = rows.timeline(self.by)
        assert timeline.time is not None
        ticks = timeline.time.in_unit(self.time.unit).ticks
        groups = self.input_groups.repeat(np.diff(timeline.offsets))
        passes, holds = np.zeros((2, len(self.first)), bool)
        passes[groups[(ticks > self.first[groups]) & (ticks < self.last[groups])]] = True
        holds[groups[ticks == self.first[groups]]] = True
        return np.logical_and(self.earlier, passes & ~holds)

    def refuse(self, groups: Mask, detail: str = "") -> None:
        if groups.any():
            raise HistoryError(
                f"{self._describe(int(groups.argmax()))}{detail}, so its windows would be cut off. "
                "Pass the earlier rows as history=, or history=None for none. "
                "To cross-validate, split by time (TimeSeriesSplit), not at random."
            )

    def warn_of_pause(self, longest: int) -> None:
        groups: Ints = np.flatnonzero(self.follows)
        pauses = self.time.ticks[self.opener[groups]] - self.last[groups]
        if (
            longest
            and len(groups)
            and int(pauses.max()) * (self.time.unit or 1) > (longest * _PAUSE_ALLOWANCE)
        ):
            warn(
                f"{self._describe(int(groups[pauses.argmax()]))}: a longer pause than any in "
                "training. If there were rows in between, pass them as history=."
            )

    def _describe(self, group: int) -> str:
        row = self.opener[group : group + 1]
        keys = [as_categories(take(self.table.columns[name], row)) for name in self.by]
        entity = ", ".join(
            f"{name} {[*key.levels, None][key.codes[0]]!r}"
            for name, key in zip(self.by, keys, strict=True)
        )
        return (
            f"The input{' for ' * bool(entity)}{entity} starts at {self.time.spell(row[0])} and "
            f"the fitted rows end at {self.time.like(self.last).spell(group)}"
        )
