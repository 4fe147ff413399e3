"""Computes a target that is a step."""

import numpy as np

from hitherto.columns.blocks import unpack
from hitherto.columns.columns import Column, take_or_miss
from hitherto.columns.times import Times
from hitherto.engine.rows import Rows
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, descend
from hitherto.kernels.arrays import Mask
from hitherto.time.shifts import back, moved
from hitherto.time.spans import Span
from hitherto.time.windows import Forward


def label_of(graph: Graph, rows: Rows) -> Column:
    """Each row's label. It is missing where a window passes the end of the table that it reads."""
    assert graph.label is not None
    (column,) = unpack(rows.blocks(graph.label))
    unfinished = np.zeros(rows.table.n, bool)
    for node in descend([graph.label]):
        for reach in node.reaches:
            if isinstance(reach, Forward) and reach.over is not None and reach.over.is_clock:
                unfinished |= _passes_the_end(graph, rows, node, reach.over)
    return take_or_miss(column, np.where(unfinished, -1, np.arange(rows.table.n)))


def _passes_the_end(graph: Graph, rows: Rows, node: Node, over: Span) -> Mask:
    _, queries, places = rows.among_own(node) if node.source is None else rows.on_source(node)
    passes = np.ones(queries.n + 1, bool)  # The last is for rows with no time.
    if len(queries.ticks):
        last = queries.clock.like(queries.ticks.max(keepdims=True))
        if node.source is None and graph.schema.grid.is_series:  # Each series has its own end.
            last = last.like(queries.ticks[queries.offsets[1:] - 1].repeat(np.diff(queries.splits)))
        end = last if queries.timeline.at_day_ends else _after(graph, node, last)
        passes[:-1] = back(queries.clock, over * -1).ticks > end.ticks
    return passes[:-1] if places is None else passes[places]


def _after(graph: Graph, node: Node, last: Times) -> Times:
    """Where the stretch ends that a table's last row stands for."""
    schema = graph.schema
    if node.source is None and schema.grid.is_series:
        return moved(last, 1)
    field = schema.time if node.source is None else schema.times[node.source]
    assert field is not None
    return back(last, Span(days=-1)) if field.is_date else last.like(last.ticks + 1)
