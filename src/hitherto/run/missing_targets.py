"""Warns once, for input that comes in parts, of rows that run on past their last known target."""

from collections.abc import Iterable

import numpy as np

from hitherto.columns.columns import is_missing
from hitherto.columns.indexing import ranges, union
from hitherto.columns.table import Table, stack
from hitherto.engine.history import follow
from hitherto.engine.rows import Rows
from hitherto.graph.graph import Graph
from hitherto.run.overlap import rows_with_keys
from hitherto.run.partition import detached
from hitherto.time.timeline import timeline_of


def reads_target(graph: Graph) -> bool:
    return graph.roles.target in graph.history_columns


def lacks_targets(graph: Graph, table: Table) -> bool:
    """Whether history steps read the target, and some of these rows have a gap in it."""
    column = table.columns.get(graph.roles.target or "") if reads_target(graph) else None
    return column is not None and bool(is_missing(column).any())


def last_rows(graph: Graph, table: Table) -> Table:
    """Of each entity: its last row with a target, the next, and its last few.

    Those of several such tables, end to end, are those of all their rows.
    """
    target = graph.roles.target
    assert target is not None
    timeline = timeline_of(table, graph.roles.by)
    starts, ends = timeline.offsets[:-1], timeline.offsets[1:]
    present = np.append(-1, np.flatnonzero(~is_missing(timeline.arrange(table.columns[target]))))
    newest = np.maximum(present[present.searchsorted(ends) - 1], starts)
    few = np.maximum(ends - graph.roles.delay_of(target).rows - 2, starts)
    kept = union([ranges(newest, np.minimum(newest + 2, ends)), ranges(few, ends)])
    return detached(table.select(graph.history_columns).take(np.sort(timeline.rows_at(kept))))


def warn_of_missing_targets(graph: Graph, history: Table | None, parts: Iterable[Table]) -> None:
    """`parts` are the `last_rows` of the input's, none of which repeats a row of the history."""
    found: list[Table] = []
    for part in parts:
        found.append(part)
        if sum(each.n for each in found[1:]) >= found[0].n:
            found = [last_rows(graph, stack(*found))]
    rows = stack(*found)
    if history is not None:
        own = np.flatnonzero(rows_with_keys(history, rows, graph.roles.by) >= 0)
        rows = stack(history.select(graph.history_columns).take(own), rows)
    follow(graph, Rows(rows), None)
