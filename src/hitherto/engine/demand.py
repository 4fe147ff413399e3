"""Follows reaches back from some rows to the earlier rows that they need."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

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
    checkpoints: dict[str, Checkpoints] = {}
    for node in reversed(list(descend(history_nodes))):
        needed = wanted.pop(node, [])
        if node.reads_own:
            timeline = events.timeline(node.keys)
            starts = timeline.offsets[1:] - 1
            for positions in map(timeline.positions_of, needed):
                np.minimum.at(starts, timeline.groups_at(positions), positions)
            spans = [span for reach in node.reaches for span in reach.spans]
            queries = Queries.of_all(timeline).pick(starts)
            queries = queries.at_the_earliest(slack(timeline.time, spans))
            needed = rows_needed(node, events, queries, starts, checkpoints)
            kept += needed
        for child in node.children:
            if groupings_of([child]):
                wanted[child] += needed
    return replace(events.table, checkpoints=checkpoints).take(union(kept))


def rows_needed(
    node: Node, events: Rows, queries: Queries, starts: Ints, checkpoints: dict[str, Checkpoints]
) -> list[Ints]:
    """The rows that a step reads for one query of each group or any later, and those from `starts`.

    Where the step can sum up older rows, its checkpoints are added to `checkpoints`.
    """
    whole, seen = queries.timeline, queries
    if node.where is not None:
        seen = queries.on_filtered(events.filtered(whole, node.where))
    timeline, folded = seen.timeline, np.zeros(queries.n, bool)
    firsts = starts if node.where is None else seen.positions
    assert isinstance(node.bound, Historic)
    for reach in node.reaches:
        earliest = reach.earliest(seen)
        if node.bound.fold and isinstance(reach, Window) and reach.is_unbounded:
            at, states = node.bound.fold(seen, events.arranged(node.inputs, timeline))
            folded = at >= 0
            checkpoints[node.step.key] = Checkpoints(timeline.rows_at(at[folded]), states[folded])
            earliest = np.maximum(at, earliest)
        firsts = np.minimum(firsts, earliest)
    needed = [timeline.rows_at(ranges(firsts, timeline.offsets[1:]))]
    if node.where is None:
        return needed

    # A delay in rows counts those that do not match too.
    waited = max(reach.delay.rows for reach in node.reaches)
    starts = queries.moved(np.minimum(starts, queries.positions), -waited)
    if groupings_of([node.where]):
        # A row kept for another step could seem to match, without the past that says it does not.
        assert timeline.kept_before is not None
        matches = timeline.kept_before.searchsorted(firsts, "right") - 1
        matches = np.where(folded | (firsts > timeline.offsets[:-1]), matches, whole.offsets[:-1])
        for reach in node.reaches:
            length = reach.over if isinstance(reach, Window) else reach.back
            by_clock = length is not None and length.is_clock
            starts = np.minimum(starts, reach.earliest(queries) if by_clock else matches)
    return [*needed, whole.rows_at(ranges(starts, whole.offsets[1:]))]


def rows_read(history_nodes: Sequence[Node], events: Rows, asked: Ints) -> dict[str, Mask]:
    """For each column, the rows whose values go into the asked rows' features.

    No step is evaluated, so one with a condition or computed keys counts as reading all it knows.
    """
    n = events.table.n
    wanted: defaultdict[Node, Mask] = defaultdict(lambda: np.zeros(n, bool))
    read: defaultdict[str, Mask] = defaultdict(lambda: np.zeros(n, bool))
    for node in history_nodes:
        wanted[node][asked] = True
    for node in reversed(list(descend(history_nodes))):
        needed = wanted.pop(node)
        for name in node.own_columns:
            read[name] |= needed
        if node.reads_own:
            timeline, reaches = events.timeline(node.by), node.reaches
            if node.reads != node.inputs:
                reaches = tuple(Window(None, reach.delay) for reach in reaches)
            everything = Queries.of_all(timeline)
            rows = timeline.rows_at(everything.positions)
            queries = everything.pick(np.flatnonzero(needed[rows]))
            edges = np.zeros(len(rows) + 1, np.int64)
            for starts, ends in (reach.bounds(queries) for reach in reaches):
                np.add.at(edges, starts, 1)
                np.add.at(edges, ends, -1)
            needed = np.zeros(n, bool)
            needed[rows] = edges.cumsum()[:-1] > 0
        for child in node.children:
            wanted[child] |= needed
    return read
