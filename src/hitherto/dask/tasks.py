"""What the workers do to read partitions, and to evaluate steps on a table's own earlier rows."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from hitherto.columns.table import Table, stack
from hitherto.dask.exchange import opened, outbox
from hitherto.dask.worker_plan import WorkerPlan
from hitherto.engine.fitted import Fitted, Memory
from hitherto.engine.rows import Rows
from hitherto.errors import HithertoError
from hitherto.graph.node import groupings_of
from hitherto.io.frames import Frame
from hitherto.io.inputs import read_input
from hitherto.io.sources import read_source
from hitherto.kernels.arrays import Ints
from hitherto.run import overlap, routing
from hitherto.run.overlap import REPEAT
from hitherto.run.partition import (
    PLACE_BITS,
    detached,
    ends_of,
    numbered,
    numbers_of,
    shared_keys,
)
from hitherto.run.precomputed import Precomputed, values_of, with_values
from hitherto.run.segments import Segment, carried_columns

T = TypeVar("T")

# Steps, by their places among the graph's nodes.
Places = tuple[int, ...]

# The history is a partition before the first, so its rows' numbers are below 0.
HISTORY = -1


class Partition(NamedTuple):
    """Some rows of a table. Tasks get its fields computed."""

    # A pandas frame; or the history, as a numbered table.
    data: Any
    number: int
    # The source that it is of; None for the plan's own table.
    source: str | None
    # They hold its rows' values of steps that other tasks evaluated.
    inboxes: tuple[Any, ...] = ()


class Sent(NamedTuple):
    """Rows of one partition, or their values of some steps."""

    partition: int
    # Of the partition when it was read; None where that is not known.
    fingerprint: int | None
    table: Table


def read(plan: WorkerPlan, partition: Partition) -> Table:
    """A partition's rows, with their numbers, and with the values that have been sent to them."""
    graph, (data, number, source, inboxes) = plan.graph, partition
    if number == HISTORY:
        table: Table = data
    elif source is None:
        table = read_input(plan.sources, Frame(data), plan.with_label)
    else:
        table = read_source(graph, source, Frame(data), graph.schema)[0]
        table = plan.sources.with_lookups(table, graph.source_columns(source))
    table = table if number == HISTORY else numbered(table, number << PLACE_BITS)
    returned: list[Sent] = [sent for inbox in inboxes for sent in opened(inbox)]
    if returned and {sent.fingerprint for sent in returned} - {None, fingerprint(plan, table)}:
        raise HithertoError(
            "A partition gave other rows, or the same in another order, when Dask computed it "
            "again. Sort within partitions after a shuffle, or save the table as Parquet."
        )
    return with_values(table, (sent.table for sent in returned))


def fingerprint(plan: WorkerPlan, table: Table) -> int:
    """A checksum of a partition's times and keys, in order.

    Rows are identified by position, so a partition that Dask computes again must not differ.
    """
    graph = plan.graph
    stamp = table.n if table.time is None else zlib.crc32(table.time.ticks.tobytes())
    names = (*graph.roles.by, *(key for join in graph.roles.joins.values() for key in join.theirs))
    keys = tuple(name for name in names if name in table.columns)
    return zlib.crc32(routing.by_entity(graph.schema, table, keys, 2**32).tobytes(), stamp)


def send(number: int, stamp: int | None, table: Table, addresses: Ints) -> pd.DataFrame:
    return outbox((to, Sent(number, stamp, rows)) for to, rows in routing.split(table, addresses))


def received(inbox: pd.DataFrame) -> list[Sent]:
    """The contents of an inbox, sorted by the partition that sent them."""
    return sorted(opened(inbox), key=lambda sent: sent.partition)


def send_back(values: Table, arrived: Sequence[Sent], count: int) -> pd.DataFrame:
    """Address each row's values to its partition, of `count`. The history's address is `count`."""
    stamps = {sent.partition: sent.fingerprint for sent in arrived}
    return outbox(
        (count if number == HISTORY else number, Sent(number, stamps.get(number), table))
        for number, table in routing.split(values, numbers_of(values) >> PLACE_BITS)
    )


def sample_times(plan: WorkerPlan, partition: Partition) -> tuple[Ints, float]:
    time = read(plan, partition).time
    assert time is not None
    return routing.sample_times(time)


def entity_ends(plan: WorkerPlan, partition: Partition) -> Table:
    """Each entity's first and last row."""
    return detached(ends_of(Rows(read(plan, partition)), groupings_of(plan.graph.history_nodes)))


def carried_before(plan: WorkerPlan, ends: list[Table], memory: Memory) -> Table | None:
    """The rows kept by `fit` that the input follows, given the partitions' `entity_ends`."""
    return Fitted(plan.graph, memory).earlier(Rows(stack(*ends)))


def possible_repeats(plan: WorkerPlan, partition: Partition, earlier: Table) -> Table:
    table = read(plan, partition)
    return overlap.picked(table, overlap.may_repeat(plan.graph, earlier, table))


def revised_history(plan: WorkerPlan, parts: list[Table], earlier: Table) -> Table:
    return overlap.revised_history(plan.graph, earlier, overlap.gathered(parts))


def repeating_rows(history: Table) -> Ints:
    numbers = numbers_of(history, REPEAT)
    return numbers[numbers >= 0]


def without(table: Table, numbers: Ints | None) -> Table:
    if numbers is None or not len(numbers):
        return table
    return table.take(np.flatnonzero(~np.isin(numbers_of(table), numbers)))


def send_partition(
    plan: WorkerPlan, places: Places, partition: Partition, repeats: Ints | None, where: Ints | int
) -> pd.DataFrame:
    """Send rows to where the steps find all their history.

    Args:
        repeats: The numbers of the rows that the history stands in for.
        where: The number of addresses, or the times at which they change.
    """
    graph, nodes, table = plan.graph, plan.nodes(places), read(plan, partition)
    stamp, table = fingerprint(plan, table), table.select([*carried_columns(graph, nodes), REPEAT])
    table = without(table, repeats)
    if not isinstance(where, int):
        assert table.time is not None
        addresses = routing.by_time(table.time, where)
    elif keys := shared_keys(nodes):
        addresses = routing.by_entity(graph.schema, table, keys, where)
    else:  # With no time, the partitions are the stretches.
        addresses = np.full(table.n, np.clip(partition.number, 0, where - 1))
    return send(partition.number, stamp, table, addresses)


def on_segment(
    work: Callable[[WorkerPlan, Places, Segment, list[Sent]], T],
    plan: WorkerPlan,
    places: Places,
    inbox: pd.DataFrame,
    carry: Table | None,
    blank: Table,
) -> T:
    """`work` on the rows sent to one address."""
    arrived = received(inbox)
    history = arrived.pop(0).table if arrived and arrived[0].partition == HISTORY else None
    table = stack(*(sent.table for sent in arrived)) if arrived else blank
    segment = Segment.after(carry, table, plan.sources, plan.nodes(places), history)
    return work(plan, places, segment, arrived)


def carry_on(plan: WorkerPlan, places: Places, segment: Segment, arrived: list[Sent]) -> Table:
    return segment.carry(plan.graph, plan.nodes(places))


def send_values(
    count: int, plan: WorkerPlan, places: Places, segment: Segment, arrived: list[Sent]
) -> pd.DataFrame:
    if not segment.rows.table.n:
        return outbox([])
    return send_back(values_of(segment.rows, plan.nodes(places)), arrived, count)


def on_partition(
    work: Callable[[WorkerPlan, pd.DataFrame, Rows], T],
    plan: WorkerPlan,
    partition: Partition,
    checked: object = None,
) -> T:
    """`work` on a partition's rows, which have their history steps' values by now.

    `checked` is the result of tasks that must not fail.
    """
    table = read(plan, partition)
    rows: Rows = Precomputed(table, plan.sources)
    # Nothing comes back to an empty partition, which evaluates its history steps itself.
    if not table.n and partition.source is None:
        rows = Segment.after(None, table, plan.sources, plan.graph.history_nodes).rows
    return work(plan, partition.data, rows)
