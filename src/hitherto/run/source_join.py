"""Computes the steps that read a source too large for memory, one share of it at a time.

A row's values depend only on its keys and time. So the source's rows and the rows that ask are sent
to the same share by their keys or, with no key, by their stretch of time.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hitherto.columns.columns import missing_of
from hitherto.columns.indexing import union
from hitherto.columns.table import Checkpoints, Table, stack
from hitherto.columns.times import DAY, MICROS, NO_TIME, Times
from hitherto.engine.demand import rows_needed
from hitherto.engine.rows import Rows
from hitherto.engine.sources import SourceTables, aligned, as_cutoffs, cutoff_times
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, columns_of, descend, groupings_of, history_nodes_of
from hitherto.kernels.arrays import Ints
from hitherto.run import routing
from hitherto.run.partition import ROW, detached, numbered
from hitherto.run.precomputed import Precomputed, values_of
from hitherto.run.segments import Segment
from hitherto.time.shifts import slack
from hitherto.time.windows import Forward


class Carry(NamedTuple):
    """What a stretch of time hands on to the next."""

    # The rows that the steps will read, and those that steps on the source's own rows will.
    rows: Table
    inner: Table | None


class SourceJoin:
    """Steps that read one source, and that can be computed on the same shares of it."""

    def __init__(self, graph: Graph, nodes: Sequence[Node]) -> None:
        assert nodes[0].source is not None
        self.graph, self.nodes, self.join = graph, nodes, graph.roles.joins[nodes[0].source]
        pairs, self.is_by_time = _splitting(graph, nodes[0])
        self.ours, self.theirs = (tuple(pair[side] for pair in pairs) for side in (0, 1))
        self._reads = [inner for node in nodes for inner in node.reads]

    @classmethod
    def all_of(cls, graph: Graph, nodes: Iterable[Node]) -> list["SourceJoin"]:
        alike: dict[object, list[Node]] = {}
        for node in nodes:
            alike.setdefault((node.source, _splitting(graph, node)), []).append(node)
        return [cls(graph, same) for same in alike.values()]

    def count(self, source_parts: int, asking_parts: int) -> int:
        """How many shares to make of tables that come in so many parts."""
        if self.is_by_time:
            return source_parts + asking_parts
        return max(source_parts, asking_parts) if self.ours else 1

    def route_source(self, table: Table, count: int, cuts: Ints | None) -> tuple[Table, Ints]:
        """What the steps need of the source's rows, and each row's share."""
        keys = (key for node in self.nodes for key in node.keys if isinstance(key, str))
        table = table.select([*keys, *columns_of(self._reads)])
        if cuts is None:
            return table, routing.by_entity(self.graph.schema, table, self.theirs, count)
        assert table.time is not None
        return table, routing.by_time(table.time, cuts)

    def route_asking(self, table: Table, count: int, cuts: Ints | None) -> tuple[Table, Ints]:
        """What the steps need of the plan's own rows, which are numbered, and each row's share."""
        names, fields = columns_of(self.nodes), self.graph.schema.columns
        table = table.select([*names, ROW])
        # History rows lack the keys of the steps whose values they have no use for.
        table.columns |= {
            n: missing_of(fields[n], table.n) for n in names if n not in table.columns
        }
        if cuts is None:
            return table, routing.by_entity(self.graph.schema, table, self.ours, count)
        assert table.time is not None
        return table, routing.by_time(table.time, cuts - self.lead // MICROS)

    @property
    def lead(self) -> int:
        """In nanoseconds: how much later than a row a source's row that it sees may be stamped."""
        ours, theirs = self.graph.schema.time, self.graph.schema.times[self.join.name]
        assert ours is not None
        are_instants = ours.zone and theirs.zone and not theirs.is_date
        return 0 if are_instants or ours.zone == theirs.zone else 2 * DAY

    def share(self, table: Table, carry: Carry | None) -> "Share":
        """Some of what `route_source` gave, in the source's order."""
        graph, segment = self.graph, None
        if inner := history_nodes_of(self._reads):
            none = SourceTables(graph, graph.schema, {})
            segment = Segment.after(carry and carry.inner, numbered(table), none, inner)
            table = replace(table, columns=table.columns | values_of(segment.rows, inner).columns)
        if carry is not None and carry.rows.n:
            table = stack(carry.rows, table)
        return Share(self, Precomputed(table), segment, inner)


class Share(SourceTables):
    """Part of a source, holding all that the rows sent to the same share need of it."""

    def __init__(
        self, join: SourceJoin, events: Rows, segment: Segment | None, inner: Sequence[Node]
    ) -> None:
        super().__init__(join.graph, join.graph.schema, {}, warns=False)
        self._of, self._events, self._segment, self._inner = join, events, segment, inner

    def rows(self, name: str) -> Rows:
        return self._events

    def answer(self, asking: Table) -> tuple[Table, bool]:
        """The steps' values, and whether any row's keys are among the source's."""
        rows, theirs = Rows(asking, self), self._of.join.theirs
        placed = (rows.on_source(node).queries for node in self._of.nodes if node.keys == theirs)
        # The last group holds the rows whose keys match nothing.
        return values_of(rows, self._of.nodes), any(queries.splits[-2] for queries in placed)

    def carry(self) -> Carry:
        """What later stretches need, none of whose rows asks before this one's last."""
        inner = self._segment and self._segment.carry(self.graph, self._inner)
        events, schema, join = self._events, self.schema, self._of.join
        own = events.table.time
        assert own is not None
        assert schema.time is not None
        kept: list[Ints] = []
        checkpoints: dict[str, Checkpoints] = {}
        last = own.ticks.max(initial=NO_TIME)
        for node in self._of.nodes if last != NO_TIME else ():
            timeline = aligned(schema, join, events.timeline(node.keys), own.unit)
            groups = len(timeline.offsets) - 1
            ticks = np.full(groups, last - self._of.lead // (own.unit or 1))
            time = Times(ticks, own.unit, schema.time.zone, schema.grid)
            time = cutoff_times(schema, join, time, own.unit)
            spans = [span for reach in node.reaches for span in reach.spans]
            queries = as_cutoffs(join, timeline, np.arange(groups + 1), time)
            queries = queries.at_the_earliest(slack(time, spans))
            kept += rows_needed(node, events, queries, queries.positions, checkpoints)
        needed = replace(events.table, checkpoints=checkpoints).take(union(kept))
        return Carry(detached(needed), inner)


def _splitting(graph: Graph, node: Node) -> tuple[tuple[tuple[str, str], ...], bool]:
    """The pairs of keys that rows can be split by; or, with none, whether time will do."""
    groupings = groupings_of(node.reads)
    pairs = tuple(
        (ours, theirs)
        for ours, theirs in zip(node.our_keys, node.keys, strict=True)
        if isinstance(ours, str)
        and isinstance(theirs, str)
        and all(theirs in grouping for grouping in groupings)
    )
    looks_ahead = any(
        isinstance(reach, Forward)
        for each in (node, *descend(node.reads))
        for reach in each.reaches
    )
    return pairs, not pairs and bool(graph.roles.time) and not looks_ahead
