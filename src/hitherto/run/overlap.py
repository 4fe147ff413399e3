"""For input that comes in parts: finds the few rows that may overlap its history.

`engine.identity` then decides, for all of them at once, which repeat a history row.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hitherto.columns.matching import find_keys
from hitherto.columns.table import Table, stack
from hitherto.columns.times import NO_TIME
from hitherto.columns.unread import kept_at, stacked
from hitherto.engine.history import identity_of, require_history
from hitherto.graph.graph import Graph
from hitherto.kernels.arrays import Ints, Mask
from hitherto.run.partition import Keys, detached, numbered, numbers_of
from hitherto.time.timeline import timeline_of

# Names a column of a history: the number of the input row that repeats each row, or -1.
REPEAT = "\0repeat"


def may_repeat(graph: Graph, history: Table, table: Table) -> Mask:
    """Flag the rows of a part that may repeat a history row. Every true repeat is flagged."""
    if ids := graph.roles.id:
        return rows_with_keys(table, history, ids) >= 0
    if table.time is None or history.time is None:
        # Such input is refused if all of it is in the history, which no longer input can be.
        return np.arange(table.n) <= history.n
    found = np.isin(table.time.coarse(), history.time.coarse())
    return found & (rows_with_keys(table, history, graph.roles.by) >= 0) if found.any() else found


def not_after(history: Table, table: Table, by: Keys) -> Mask:
    """The rows that are no later than the history's last one with the same keys."""
    timeline = timeline_of(history, by)
    if table.time is None or timeline.time is None or not len(timeline.time):
        return np.zeros(table.n, bool)
    lasts = history.select(by).take(timeline.last_rows())
    assert lasts.time is not None
    limits = np.append(lasts.time.coarse(), NO_TIME)[rows_with_keys(table, lasts, by)]
    found: Mask = (table.time.coarse() <= limits) & (table.time.ticks != NO_TIME)
    return found


def picked(table: Table, which: Mask) -> Table:
    """Copy the chosen rows out of their frame, with the unread columns that tell events apart."""
    rows = kept_at(table.take(np.flatnonzero(which)))
    return replace(detached(rows), unread=rows.unread)


def unread_names(history: Table | None) -> list[str]:
    """The columns that the input needs only to tell its events from the history's."""
    return list(history.unread.at(np.empty(0, np.int64))) if history and history.unread else []


def gathered(parts: Sequence[Table]) -> Table:
    """Stack the tables that `picked` returned, keeping their unread columns."""
    filled = [part for part in parts if part.n] or parts[:1]
    return replace(stack(*filled), unread=stacked(filled))


def revised_history(graph: Graph, history: Table, rows: Table) -> Table:
    """The history with the values of those numbered `rows` that repeat it, and a `REPEAT` column.

    Its own numbers are below 0.
    """
    require_history(graph.history_nodes, history)
    names = graph.history_columns
    both, places = identity_of(graph).append(history.select(names), rows.select(names))
    repeats = np.full(both.table.n, -1)
    repeats[places] = numbers_of(rows)
    revised = numbered(both.table.take(np.arange(history.n)), -history.n)
    revised.columns[REPEAT] = repeats[: history.n]
    return revised


def rows_with_keys(table: Table, other: Table, keys: Keys) -> Ints:
    """For each row of `table`, the number of a row of `other` with the same keys, or -1."""
    if not (keys and table.n and other.n):
        return np.full(table.n, 0 if other.n else -1)
    return find_keys(*([rows.columns[key] for key in keys] for rows in (table, other)))
