"""Follows reaches back from some rows to the earlier rows that they need."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hitherto.columns.indexing import ranges, union
from hitherto.columns.table import Checkpoints, Table
from hitherto.engine.rows import Rows
from hitherto.graph.binding import Historic
from hitherto.graph.node import Node, descend, groupings_of
from hitherto.kernels.arrays import Ints, Mask
from hitherto.time.queries import Queries
from hitherto.time.shifts import slack
from hitherto.time.windows import Window


def tail(history_nodes: Sequence[Node], events: Rows) -> Table:
    """The rows of `events` that these history steps need for each entity's last row or any later.

    Unbounded steps leave checkpoints in place of the rest. Rows keep their order.
    """
    kept: list[Ints] = []
    wanted: defaultdict[Node, list[Ints]] = defaultdict(list)
    checkpoints = {}
    for node in reversed(list(descend(history_nodes))):
        needed = wanted.pop(node, [])
        if node.reaches:
            timeline = events.timeline(node.by)
            ends = timeline.offsets[1:]
            starts = ends - 1
            for positions in map(timeline.positions_of, needed):
                np.minimum.at(starts, timeline.groups_at(positions), positions)
            spans = [span for reach in node.reaches for span in reach.spans]
            queries = Queries.of_all(timeline).pick(starts)
            queries = queries.at_the_earliest(slack(timeline.time, spans))
            assert isinstance(node.bound, Historic)
            for reach in node.reaches:
                earliest = reach.earliest(queries)
                if node.bound.fold and isinstance(reach, Window) and reach.is_unbounded:
                    at, states = node.bound.fold(queries, events.arranged(node.inputs, timeline))
                    checkpoints[node.step.key] = Checkpoints(
                        timeline.rows_at(at[at >= 0]), states[at >= 0]
                    )
                    earliest = np.maximum(at, earliest)
                starts = np.minimum(starts, earliest)
            needed = [timeline.rows_at(ranges(starts, ends))]
            kept += needed
        for child in node.inputs:
            if groupings_of([child]):
                wanted[child] += needed
    table = events.table
    return Table(table.n, table.columns, table.time, checkpoints).take(union(kept))


def rows_read(history_nodes: Sequence[Node], events: Rows, asked: Ints) -> dict[str, Mask]:
    """For each source column, exactly the rows whose values go into the asked rows' features."""
    n = events.table.n
    wanted: defaultdict[Node, Mask] = defaultdict(lambda: np.zeros(n, bool))
    read: defaultdict[str, Mask] = defaultdict(lambda: np.zeros(n, bool))
    for node in history_nodes:
        wanted[node][asked] = True
    for node in reversed(list(descend(history_nodes))):
        needed = wanted.pop(node)
        for name in node.own_columns:
            read[name] |= needed
        if node.reaches:
            timeline = events.timeline(node.by)
            everything = Queries.of_all(timeline)
            rows = timeline.rows_at(everything.positions)
            queries = everything.pick(np.flatnonzero(needed[rows]))
            edges = np.zeros(len(rows) + 1, np.int64)
            for starts, ends in (reach.bounds(queries) for reach in node.reaches):
                np.add.at(edges, starts, 1)
                np.add.at(edges, ends, -1)
            needed = np.zeros(n, bool)
            needed[rows] = edges.cumsum()[:-1] > 0
        for child in node.inputs:
            wanted[child] |= needed
    return read
