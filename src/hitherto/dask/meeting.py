"""Where the input meets its history. One task settles it, from the few rows that have a say.

Whether a second row at one time repeats the first depends on the tables as a whole, so the tasks
that hold a share of each cannot be left to decide.
"""

import numpy as np
import pandas as pd

from hitherto.columns.indexing import union
from hitherto.columns.table import Table, stack
from hitherto.dask.shipment import Shipment
from hitherto.dask.tasks import PLACE_BITS, read
from hitherto.engine.fitted import Default, Fitted, Memory
from hitherto.engine.history import identity_of
from hitherto.engine.rows import Rows
from hitherto.graph.node import groupings_of
from hitherto.kernels.arrays import Ints
from hitherto.run.partition import ROW, detached, numbered, numbers_of


def times_of(earlier: Table | None) -> Ints:
    return union([] if earlier is None or earlier.time is None else [earlier.time.coarse()])


def witnesses(shipment: Shipment, frame: pd.DataFrame, number: int, times: Ints) -> Table:
    """Each entity's first and last row, the rows at these `times`, and two that tie if any do."""
    graph = shipment.graph
    rows = Rows(numbered(read(shipment, frame), number << PLACE_BITS))
    timeline, found = (
        rows.timeline(graph.roles.by),
        [rows.end_rows(groupings_of(graph.history_nodes))],
    )
    if rows.table.time is not None and timeline.time is not None:
        ticks = timeline.time.ticks
        tied = np.append(False, ticks[1:] == ticks[:-1])
        tied[timeline.offsets[:-1]] = False
        found += [timeline.rows_at(at - np.arange(2)) for at in np.flatnonzero(tied)[:1]]
        found.append(np.flatnonzero(np.isin(rows.table.time.coarse(), times)))
    return detached(rows.table.take(union(found)))


def carried_before(
    shipment: Shipment, parts: list[Table], choice: tuple[Memory, Table | Default | None]
) -> Table | None:
    """Which of the fitted rows the input follows depends on where each entity starts."""
    memory, history = choice
    return Fitted(shipment.graph, memory).earlier(Rows(stack(*parts)), history)


def with_repeats(shipment: Shipment, parts: list[Table], earlier: Table | None) -> Table | None:
    """The history. A row that the input repeats has that row's values and number; others, -1."""
    if earlier is None:
        return None
    own = stack(*parts)
    joined, places = identity_of(shipment.graph).append(earlier, own.select(earlier.columns))
    history, numbers = joined.table.take(np.arange(earlier.n)), np.full(joined.table.n, -1)
    numbers[places] = numbers_of(own)
    history.columns[ROW] = numbers[: earlier.n]
    return history
