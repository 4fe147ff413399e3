"""Rows that look back on a log of events without being events themselves."""

from collections.abc import Collection

import numpy as np

from hitherto.columns.table import Table, stack
from hitherto.engine.rows import Lookback, Rows
from hitherto.graph.node import Node
from hitherto.time.grid import grid_on
from hitherto.time.queries import Queries
from hitherto.time.timeline import Timeline, timeline_of


class Cutoffs(Rows):
    """Rows for which some steps read `log`. The other steps see them as `others` does."""

    def __init__(self, others: Rows, log: Rows, readers: Collection[Node]) -> None:
        super().__init__(others.table)
        self.others, self.log, self.readers = others, log, readers
        self._lookbacks: dict[tuple[str, ...], Lookback] = {}

    def lookback(self, node: Node) -> Lookback:
        if node not in self.readers:
            return self.others.lookback(node)
        if node.by not in self._lookbacks:
            self._lookbacks[node.by] = _place(self.table, self.log, node.by)
        return self._lookbacks[node.by]


def _place(table: Table, log: Rows, by: tuple[str, ...]) -> Lookback:
    """Sort cutoffs and events together, then pull them apart again."""
    cutoffs, events = table.select(by), log.table.select(by)
    # Ties keep this order, so a cutoff precedes the events of its own time. With no times at
    # all, the whole log is past.
    if table.time is None:
        joint, first_cutoff, first_event = timeline_of(stack(events, cutoffs), by), events.n, 0
    else:
        joint, first_cutoff, first_event = timeline_of(stack(cutoffs, events), by), 0, cutoffs.n
    rows = joint.sorted_rows()
    is_cutoff = (rows >= first_cutoff) & (rows < first_cutoff + cutoffs.n)
    at_cutoffs, at_events = np.flatnonzero(is_cutoff), np.flatnonzero(~is_cutoff)
    splits = at_cutoffs.searchsorted(joint.offsets)
    offsets = joint.offsets - splits

    event_time = cutoff_time = None
    if joint.time is not None:
        event_time = joint.time.like(joint.time.ticks[at_events])
        cutoff_time = joint.time.like(joint.time.ticks[at_cutoffs])
        event_time.grid = grid_on(cutoff_time).for_events()
    order = rows[at_events] - first_event
    timeline = Timeline(events.n, offsets, event_time, order, joint.ties, events.checkpoints)
    n = len(at_cutoffs)
    queries = Queries(
        timeline, n, offsets, splits, cutoff_time, at_cutoffs - np.arange(n), cutoffs=True
    )
    places = np.full(table.n, -1)
    places[rows[at_cutoffs] - first_cutoff] = np.arange(n)
    return Lookback(log, queries, places)
