"""The tables of a plan's sources, among whose rows the plan's own are placed as cutoffs."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from hitherto.columns.columns import take
from hitherto.columns.matching import find_keys
from hitherto.columns.table import Table
from hitherto.columns.times import NO_TIME, Times
from hitherto.columns.zones import from_local
from hitherto.engine.lookups import attach, require_table, warn_of_no_match
from hitherto.engine.rows import Lookback, Rows
from hitherto.errors import warn
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.node import Keys, Node
from hitherto.graph.sources import Join
from hitherto.kernels.arrays import Ints
from hitherto.time.queries import Queries
from hitherto.time.shifts import back
from hitherto.time.timeline import Timeline, timeline_by_codes
from hitherto.time.windows import Forward


class SourceTables:
    """Whole tables in memory. Each is sorted once for each set of keys that it is read by.

    Args:
        tables: As they were read, without their lookups' columns.
        warns: Whether to warn of keys that match nothing and of a source that ends too soon.
    """

    def __init__(
        self, graph: Graph, schema: Schema, tables: Mapping[str, Table], warns: bool = True
    ) -> None:
        self.graph, self.schema, self.tables, self.warns = graph, schema, tables, warns
        self._rows: dict[str, Rows] = {}
        self._timelines: dict[tuple[str, Keys, int], Timeline] = {}
        self._checked: set[str] = set()

    def with_lookups(self, table: Table, columns: list[str]) -> Table:
        return attach(self.graph, self.schema.columns, table, columns, self.tables, self.warns)

    def rows(self, name: str) -> Rows:
        """The rows of a source that has a time, on which steps can be evaluated."""
        if name not in self._rows:
            table = require_table(self.tables, name)
            self._rows[name] = Rows(self.with_lookups(table, self.graph.source_columns(name)))
        return self._rows[name]

    def place(self, rows: Rows, node: Node) -> Lookback:
        assert node.source is not None
        join, events = self.graph.roles.joins[node.source], self.rows(node.source)
        time = rows.table.time
        if time is not None and events.table.time is not None:
            time = cutoff_times(self.schema, join, time, events.table.time.unit)
        if (key := (join.name, node.keys, 0 if time is None else time.unit)) not in self._timelines:
            self._timelines[key] = aligned(self.schema, join, events.timeline(node.keys), key[2])
        timeline = self._timelines[key]

        count, groups = len(timeline.offsets) - 1, np.zeros(rows.table.n, np.int64)
        if node.keys:
            ours, firsts = rows.key_columns(node.our_keys), timeline.first_rows()
            theirs = [take(column, firsts) for column in events.key_columns(node.keys)]
            groups = find_keys(ours, theirs)
            if self.warns and len(groups) and groups.max() < 0 and node.our_keys == node.by:
                warn_of_no_match(join, node.by, ours, theirs)
        # Rows whose keys match nothing look back on one more group, which is empty.
        codes = np.where(groups < 0, count, groups).astype(np.int32)
        asked = timeline_by_codes(Table(len(codes), {}, time), codes, count + 1, keeps_empty=True)
        offsets = np.append(timeline.offsets, timeline.offsets[-1])
        queries = as_cutoffs(join, replace(timeline, offsets=offsets), asked.offsets, asked.time)
        if self.warns and join.name not in self._checked:
            self._checked.add(join.name)
            self._warn_if_stale(join, queries)
        return Lookback(events, queries, asked.rank)

    def _warn_if_stale(self, join: Join, queries: Queries) -> None:
        if queries.time is None or not queries.n or not len(queries.ticks):
            return
        latest = queries.time.like(queries.time.ticks.max(keepdims=True))
        wait = join.delay + self.graph.roles.horizon * (not join.declared.known)
        last = queries.ticks.max(keepdims=True)
        # A feature that reads ahead needs the schedule to run that far.
        nodes = (n for n in self.graph.source_nodes if n.source == join.name and not n.delay)
        spans = [r.over for node in nodes for r in node.reaches if isinstance(r, Forward)]
        if ahead := [back(latest, over * -1) for over in spans if over and over.is_clock]:
            latest = max(ahead, key=lambda time: time.ticks[0])
        if (past := (back(latest, wait) if wait.is_clock else latest).ticks[0] - last[0]) > 0:
            own = self.rows(join.name).table.time
            assert own is not None
            if 0 < longest_pause(own.in_unit(latest.unit).ticks) * 1.05 < past:
                warn(
                    f"The source {join.name!r} ends at {own.spell(int(own.ticks.argmax()))}, but "
                    f"the rows {'look ahead' if ahead else 'run'} to {latest.spell(0)}: further "
                    "past its end than any pause in it. Pass any later rows in sources=."
                )


def longest_pause(ticks: Ints) -> int:
    gaps = np.diff(ticks)
    if len(gaps) and (ticks[0] == NO_TIME or gaps.min() < 0):
        gaps = np.diff(np.sort(ticks[ticks != NO_TIME]))
    return int(gaps.max(initial=0))


def as_cutoffs(join: Join, timeline: Timeline, splits: Ints, time: Times | None) -> Queries:
    """Rows in the groups of an aligned timeline, each group's in time order."""
    queries = Queries(timeline, int(splits[-1]), timeline.offsets, splits, time, None, True)
    queries.inclusive = join.declared.known or timeline.at_day_ends
    if time is None:
        queries.given_positions = timeline.offsets[1:].repeat(np.diff(splits))
    else:
        found = queries.in_parts(lambda part: part.seek(part.clock.ticks, 1))
        queries.given_positions = np.concatenate(found)
    return queries


def cutoff_times(schema: Schema, join: Join, time: Times, unit: int) -> Times:
    """The plan's times as they are compared with a source's, whose unit is given."""
    time = time.in_unit(min(time.unit, unit))
    if (day := schema.month_ends.get(join.name)) and time.grid.day is None:
        time = replace(time, grid=replace(time.grid, day=day))
    if _share_days(schema, join) and not join.declared.known:
        # Fitted on whole days: a later row at noon must not see the rest of its day either.
        return _at_midnight(time, 0, time.zone)
    return time


def source_times(schema: Schema, join: Join, time: Times) -> tuple[Times, bool]:
    """A source's times on the plan's clock, and whether they are now the ends of their days."""
    assert schema.time is not None
    zone = schema.time.zone
    if schema.times[join.name].is_date:
        at_ends = not (_share_days(schema, join) or join.declared.known)
        if at_ends or zone != time.zone:
            # A day ends on its own table's clock, if both tables have one.
            days = _at_midnight(time, at_ends, zone and (time.zone or zone))
            return replace(days, zone=zone), at_ends
    elif zone != time.zone:
        return replace(time, ticks=time.ticks if zone else time.local(), zone=zone), False
    return time, False


def aligned(schema: Schema, join: Join, timeline: Timeline, unit: int) -> Timeline:
    """A source's timeline on the plan's clock, in ticks of `unit`."""
    if timeline.time is None:
        return timeline
    time, at_day_ends = source_times(schema, join, timeline.time.in_unit(unit))
    if timeline.time.zone and not time.zone:  # The wall clock steps back once a year.
        for position in np.flatnonzero(time.ticks[1:] < time.ticks[:-1]) + 1:
            stop = timeline.offsets[timeline.offsets.searchsorted(position)]
            later = time.ticks[position:stop]
            np.maximum(later, time.ticks[position - 1], out=later)
    return replace(timeline, time=time, at_day_ends=at_day_ends, _episodes={})


def _share_days(schema: Schema, join: Join) -> bool:
    """Whether the plan's rows and the source's are both whole days, and the same days."""
    ours, theirs = schema.time, schema.times[join.name]
    zones = {None if ours is None else ours.zone, theirs.zone} - {None}
    return schema.is_daily and theirs.is_date and len(zones) < 2


def _at_midnight(time: Times, days_later: int, zone: str | None) -> Times:
    days = time.local() // time.per_day + days_later
    ticks = from_local(days * time.per_day, zone, time.unit)
    return Times(np.where(time.ticks == NO_TIME, NO_TIME, ticks), time.unit, zone, time.grid)
