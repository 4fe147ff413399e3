"""Puts a row that is asked about among the rows that a `Live` keeps."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from hitherto.columns.table import Table, stack
from hitherto.columns.times import NO_TIME, Times
from hitherto.engine.rows import NO_SOURCES, Lookback, Rows, Subset
from hitherto.engine.sources import SourceTables, aligned, as_cutoffs, cutoff_times, source_times
from hitherto.graph.node import Node
from hitherto.io.cells import describe_row
from hitherto.kernels.arrays import Ints
from hitherto.run.live.entities import EntityRows, Key, has_no_time, row_key, row_keys
from hitherto.run.live.finding import find_same, merged
from hitherto.run.live.grouping import Grouping, LiveRows, Sorted
from hitherto.run.live.state import StateView
from hitherto.time.queries import Queries

_ONE_ROW = np.array([0, 1])


class Asked(LiveRows):
    """One row, whose history is kept."""

    def __init__(self, table: Table, view: StateView, grouping_of: Mapping[Node, Grouping]) -> None:
        super().__init__(table, KeptSources(view, grouping_of))
        self.view, self.grouping_of = view, grouping_of
        self._seen: dict[Grouping, Lookback | Rows] = {}

    def among_own(self, node: Node) -> Lookback:
        if (seen := self._seen.get(grouping := self.grouping_of[node])) is None:
            seen = self._seen[grouping] = self._seen_in(grouping)
        return seen if isinstance(seen, Lookback) else seen.among_own(node)

    def _seen_in(self, grouping: Grouping) -> Lookback | Rows:
        """How the row sees its entity's past: one answer, or rows that give one for each step."""
        row, key = self.table, row_key(self.table, grouping.keys)
        if same := find_same(self.view, grouping, key, row):
            row, key, stays = merged(grouping, same, row)
        if has_no_time(row):
            return LiveRows(self.table, self.sources)
        rows = self.view.get(grouping, key)
        if same and same.key == key and not stays and same.at >= rows.old:
            rows = rows.without(same.at)
        at = end = rows.place(row.time)
        if same and stays:
            at, end = same.at, same.at if row.time is None else end
        if end < rows.old or (same and not stays and same.at < same.rows.old):
            what = f"The features of the row{grouping.describe(row)}"
            raise grouping.too_old(what, rows, max(rows.old - 1, 0))
        table = rows.spliced(row, at, rows.table.n)
        if not grouping.single:
            return Subset(row, LiveRows(table, self.sources), np.array([at]))
        time = row.time
        if table.time is not None and time is not None and table.time.unit != time.unit:
            time = time.in_unit(table.time.unit)
        offsets, position = _indices(table.n, at)
        events = Sorted(table, offsets, self.sources)
        return Lookback(events, Queries(events.line, 1, offsets, _ONE_ROW, time, position), None)


class KeptSources:
    """The sources, as one call sees them."""

    def __init__(self, view: StateView, grouping_of: Mapping[Node, Grouping]) -> None:
        self.view, self.grouping_of = view, grouping_of
        self._placed: dict[tuple[object, ...], Lookback] = {}

    def place(self, rows: Rows, node: Node) -> Lookback:
        grouping = self.grouping_of[node]
        if (key := (rows.table, grouping, node.our_keys, node.keys)) not in self._placed:
            self._placed[key] = self._place(rows, node, grouping)
        return self._placed[key]

    def _place(self, rows: Rows, node: Node, grouping: Grouping) -> Lookback:
        names = our_keys(node, grouping)
        keys = row_keys(rows.table, names)
        found = {key: self.view.get(grouping, key) for key in dict.fromkeys(keys)}
        if any(kept.old for kept in found.values()):
            _refuse_too_old(grouping, rows.table, names, keys, found)
        if len(keys) != 1 or not grouping.single or has_no_time(rows.table):
            table = stack(grouping.blank.table, *(kept.table for kept in found.values()))
            return _SomeEntities(grouping, table).place(rows, node)
        return one_cutoff(grouping, found[keys[0]].table, rows.table.time)


class _SomeEntities(SourceTables):
    """Kept rows, which hold their lookups' columns already."""

    def __init__(self, grouping: Grouping, table: Table) -> None:
        super().__init__(grouping.graph, grouping.graph.schema, {}, warns=False)
        self._kept = Rows(table)

    def rows(self, name: str) -> Rows:
        return self._kept


def one_cutoff(grouping: Grouping, table: Table, time: Times | None) -> Lookback:
    """A cutoff among a source's rows, which are of one entity and in time order."""
    join, schema = grouping.join, grouping.graph.schema
    assert join is not None
    events = Sorted(table, _indices(table.n, 0)[0], NO_SOURCES)
    if time is not None and table.time is not None:
        time = cutoff_times(schema, join, time, table.time.unit)
    timeline = aligned(schema, join, events.line, 0 if time is None else time.unit)
    return Lookback(events, as_cutoffs(join, timeline, _ONE_ROW, time), None)


def our_keys(node: Node, grouping: Grouping) -> list[str]:
    """The plan's columns by which a step finds an entity of a source's grouping."""
    ours = dict(zip(node.keys, node.our_keys, strict=True))
    return [str(ours[key]) for key in grouping.keys]


def on_plan_clock(grouping: Grouping, time: Times) -> Times:
    assert grouping.join is not None
    return source_times(grouping.graph.schema, grouping.join, time)[0]


def _refuse_too_old(
    grouping: Grouping,
    table: Table,
    names: list[str],
    keys: list[Key],
    found: dict[Key, EntityRows],
) -> None:
    """A source's rows are complete for cutoffs from the time of its last old row on."""
    if table.time is None or grouping.join is None:
        return
    edges = {}
    for key, rows in found.items():
        if rows.old and (own := rows.table.time) is not None:
            edge = on_plan_clock(grouping, own.like(own.ticks[rows.old - 1 : rows.old]))
            edges[key] = edge.ticks.item(0) * (edge.unit or 1), edge
    time = cutoff_times(grouping.graph.schema, grouping.join, table.time, table.time.unit)
    for place, (key, tick) in enumerate(zip(keys, time.ticks.tolist(), strict=True)):
        if key in edges and tick != NO_TIME and tick * (time.unit or 1) < edges[key][0]:
            what = f"The features of the row{describe_row(table.take(np.array([place])), names)}"
            raise grouping.too_old(what, EntityRows(Table(1, {}, edges[key][1])), 0)


@lru_cache(4096)
def _indices(n: int, at: int) -> tuple[Ints, Ints]:
    """The offsets of one group of `n` rows, and a position in it. Nothing writes to either."""
    return np.array([0, n]), np.array([at])
