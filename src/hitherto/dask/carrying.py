"""Finds the rows that a plan fitted on a cluster keeps for later input."""

from dataclasses import replace

import dask
import numpy as np

from hitherto.columns.columns import as_numbers
from hitherto.columns.table import Table, Unread, stack
from hitherto.columns.unread import Kept
from hitherto.dask import tasks
from hitherto.dask.exchange import later, shared
from hitherto.dask.layout import Layout
from hitherto.dask.tasks import Partition, Places, Sent
from hitherto.dask.worker_plan import WorkerPlan
from hitherto.engine.carried import Carried
from hitherto.engine.history import identity_of
from hitherto.engine.rows import Rows
from hitherto.graph.node import groupings_of
from hitherto.kernels.arrays import Floats, Ints
from hitherto.run.overlap import gathered, picked
from hitherto.run.partition import (
    ROW,
    detached,
    ends_of,
    numbered,
    numbers_of,
    shared_keys,
)
from hitherto.run.segments import Segment


def carried_after(layout: Layout, history: Table | None) -> Carried:
    """What the plan's history steps will need after the table, which follows `history`."""
    graph = layout.plan.graph
    nodes = graph.history_nodes
    found = layout.on_segments(nodes, _carried_of)
    if not shared_keys(nodes):
        # Each stretch of time carries on what those before it did.
        found[:-1] = [later(_without_rows, each) for each in found[:-1]]
    parts: list[Carried] = list(dask.compute(*found))
    rows = stack(*(part.rows for part in parts))
    numbers = as_numbers(rows.columns.pop(ROW))
    if identity_of(graph).compares_values:
        rows.unread = _unread(layout, history, numbers)
    ends = stack(*(part.ends for part in parts if part.ends is not None))
    pause = max(part.longest_pause for part in parts)
    return Carried(rows, ends_of(Rows(ends), groupings_of(nodes)), pause)


def _carried_of(plan: WorkerPlan, places: Places, segment: Segment, _: list[Sent]) -> Carried:
    """What a segment carries on, with a `ROW` number on each row that later input may repeat."""
    events = segment.events
    # `Carried` keeps unread columns at just those rows.
    events.table.unread = Unread(Kept({ROW: numbers_of(events.table)}))
    carried = Carried.of(plan.graph, plan.nodes(places), events)
    assert carried.ends is not None
    assert carried.rows.unread is not None
    rows = detached(carried.rows)
    rows.columns |= carried.rows.unread.at(np.arange(rows.n))
    return Carried(rows, detached(carried.ends), carried.longest_pause)


def _without_rows(carried: Carried) -> Carried:
    return replace(carried, rows=carried.rows.take(np.empty(0, np.int64)))


def _unread(layout: Layout, history: Table | None, numbers: Floats) -> Unread:
    """The columns that no step reads, at those of the carried rows that have a number."""
    has_number = ~np.isnan(numbers)
    wanted = numbers[has_number].astype(np.int64)
    asked = shared(wanted)
    parts = list(dask.compute(*(later(_rows_at, layout.sent, p, asked) for p in layout.parts)))
    if history is not None:
        table = numbered(history, -history.n)
        parts.insert(0, picked(table, np.isin(numbers_of(table), wanted)))
    found = gathered(parts)
    assert found.unread is not None
    places = np.full(len(numbers), -1)
    places[has_number] = numbers_of(found).searchsorted(wanted)
    return found.unread.take(places)


def _rows_at(plan: WorkerPlan, partition: Partition, numbers: Ints) -> Table:
    table = tasks.read(plan, partition)
    return picked(table, np.isin(numbers_of(table), numbers))
