"""What the workers do to join a source that is a Dask frame."""

from collections.abc import Callable
from typing import TypeVar

import pandas as pd

from hitherto.columns.table import Table, stack
from hitherto.dask.exchange import outbox
from hitherto.dask.tasks import (
    Partition,
    Places,
    Sent,
    fingerprint,
    read,
    received,
    send,
    send_back,
)
from hitherto.dask.worker_plan import WorkerPlan
from hitherto.engine.rows import Rows
from hitherto.graph.node import columns_of
from hitherto.kernels.arrays import Ints
from hitherto.run.partition import detached
from hitherto.run.source_join import Carry, Share, SourceJoin

T = TypeVar("T")


def send_to_share(
    plan: WorkerPlan, places: Places, partition: Partition, count: int, cuts: Ints | None
) -> pd.DataFrame:
    """Send the rows of a source, or those that ask of it."""
    join, table = SourceJoin(plan.graph, plan.nodes(places)), read(plan, partition)
    if partition.source is not None:
        return send(partition.number, None, *join.route_source(table, count, cuts))
    return send(partition.number, fingerprint(plan, table), *join.route_asking(table, count, cuts))


def carry_on(plan: WorkerPlan, places: Places, theirs: pd.DataFrame, carry: Carry | None) -> Carry:
    return _share(plan, places, theirs, carry).carry()


def on_share(
    work: Callable[[WorkerPlan, Share, Table, list[Sent]], T],
    plan: WorkerPlan,
    places: Places,
    theirs: pd.DataFrame,
    ours: pd.DataFrame,
    carry: Carry | None,
    blank: Table,
) -> T:
    """`work` on a share of a source, and on the rows that ask of it."""
    arrived = received(ours)
    asking = stack(*(sent.table for sent in arrived)) if arrived else blank
    return work(plan, _share(plan, places, theirs, carry), asking, arrived)


def answer(
    count: int, plan: WorkerPlan, share: Share, asking: Table, arrived: list[Sent]
) -> tuple[pd.DataFrame, bool]:
    """The steps' values, addressed to their partitions, and whether any row's keys match."""
    if not asking.n:
        return outbox([]), False
    values, matches = share.answer(asking)
    return send_back(values, arrived, count), matches


def asking_rows(plan: WorkerPlan, places: Places, partition: Partition) -> Table:
    return detached(read(plan, partition).select(columns_of(plan.nodes(places))))


def on_stacked(work: Callable[[WorkerPlan, Rows], T], plan: WorkerPlan, parts: list[Table]) -> T:
    return work(plan, Rows(stack(*parts), plan.sources))


def _share(plan: WorkerPlan, places: Places, inbox: pd.DataFrame, carry: Carry | None) -> Share:
    join = SourceJoin(plan.graph, plan.nodes(places))
    tables = [sent.table for sent in received(inbox)]
    if not tables:
        tables = [join.route_source(plan.sources.rows(join.join.name).table, 1, None)[0]]
    return join.share(stack(*tables), carry)
