"""What the workers do. A row's number is its partition's, then its place within that."""

import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from hitherto.columns.blocks import Block, unpack
from hitherto.columns.table import Table, stack
from hitherto.dask import routing
from hitherto.dask.exchange import opened, outbox
from hitherto.dask.shipment import Shipment
from hitherto.engine.history import require_history
from hitherto.engine.rows import Rows
from hitherto.errors import HithertoError
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, columns_of
from hitherto.io.frames import Frame
from hitherto.io.inputs import read_input
from hitherto.kernels.arrays import Ints
from hitherto.run.partition import ROW, numbered, numbers_of, shared_keys
from hitherto.run.relay import Leg

T = TypeVar("T")

Places = tuple[int, ...]

PLACE_BITS = 32
_HISTORY = -1


class Parcel(NamedTuple):
    """Rows of one partition, or their values of some history steps."""

    partition: int
    fingerprint: int
    table: Table


def read(shipment: Shipment, frame: pd.DataFrame) -> Table:
    return read_input(shipment.sources, Frame(frame))


def sample_times(shipment: Shipment, frame: pd.DataFrame) -> tuple[Ints, float]:
    time = read(shipment, frame).time
    assert time is not None
    return routing.sample_times(time)


def send_partition(
    shipment: Shipment, places: Places, frame: pd.DataFrame, number: int, where: Ints | int
) -> pd.DataFrame:
    """`where` is the number of addresses, or the times at which they change."""
    table = read(shipment, frame)
    stamp, table = _fingerprint(shipment.graph, table), numbered(table, number << PLACE_BITS)
    return _send(shipment, places, Parcel(number, stamp, table), where)


def send_history(
    shipment: Shipment, places: Places, earlier: Table | None, where: Ints | int
) -> pd.DataFrame:
    require_history(shipment.nodes(places), earlier)
    if earlier is None:
        return outbox([])
    return _send(shipment, places, Parcel(_HISTORY, 0, earlier), where)


def on_leg(
    work: Callable[[Shipment, Places, Leg, list[Parcel]], T],
    shipment: Shipment,
    places: Places,
    inbox: pd.DataFrame,
    carry: Table | None,
    blank: Table,
) -> T:
    """`work` on the rows sent to one address, in their order in the whole table."""
    parcels: list[Parcel] = sorted(opened(inbox), key=lambda parcel: parcel.partition)
    history = parcels.pop(0).table if parcels and parcels[0].partition == _HISTORY else None
    table = stack(*(parcel.table for parcel in parcels)) if parcels else numbered(blank)
    leg = Leg.after(carry, table, shipment.sources, shipment.nodes(places), history)
    return work(shipment, places, leg, parcels)


def carry_on(shipment: Shipment, places: Places, leg: Leg, parcels: list[Parcel]) -> Table:
    return leg.carry(shipment.graph, shipment.nodes(places))


def send_back(shipment: Shipment, places: Places, leg: Leg, parcels: list[Parcel]) -> pd.DataFrame:
    """The history steps' values, each to the partition that its row came from."""
    if not parcels:
        return outbox([])
    columns = {ROW: leg.rows.table.columns[ROW]}
    for place, node in zip(places, shipment.nodes(places), strict=True):
        columns |= {f"{place} {at}": each for at, each in enumerate(unpack(leg.rows.blocks(node)))}
    values = Table(leg.rows.table.n, columns)
    stamps = {parcel.partition: parcel.fingerprint for parcel in parcels}
    return outbox(
        (number, (places, Parcel(number, stamps[number], table)))
        for number, table in routing.split(values, numbers_of(values) >> PLACE_BITS)
    )


def on_partition(
    work: Callable[[Shipment, pd.DataFrame, Rows], T],
    shipment: Shipment,
    frame: pd.DataFrame,
    inbox: pd.DataFrame | None,
) -> T:
    """`work` on a partition's rows, which have their history steps' values by now."""
    table = read(shipment, frame)
    returned: dict[Places, list[Table]] = {}
    stamp = 0 if inbox is None else _fingerprint(shipment.graph, table)
    for places, parcel in () if inbox is None else opened(inbox):
        if parcel.fingerprint != stamp:
            raise HithertoError(
                "A partition gave other rows, or the same in another order, when Dask computed it "
                "again. Sort within partitions after a shuffle, or save the table as Parquet."
            )
        returned.setdefault(places, []).append(parcel.table)
    known: dict[Node, Sequence[Block]] = {}
    for places, tables in returned.items():
        values = stack(*tables)
        values = values.take(np.argsort(numbers_of(values), kind="stable"))
        for place, node in zip(places, shipment.nodes(places), strict=True):
            known[node] = [values.columns[f"{place} {at}"] for at in range(len(node.fields))]
    graph = shipment.graph
    # Nothing comes back to an empty partition, which evaluates its history steps itself.
    rows = Rows(table, shipment.sources)
    if not table.n:
        rows = Leg.after(None, numbered(table), shipment.sources, graph.history_nodes).rows
    rows.know(known)
    return work(shipment, frame, rows)


def _send(shipment: Shipment, places: Places, whole: Parcel, where: Ints | int) -> pd.DataFrame:
    graph, history_nodes = shipment.graph, shipment.nodes(places)
    table = whole.table.select([*columns_of(history_nodes), *graph.roles.keys, ROW])
    if not isinstance(where, int):
        assert table.time is not None
        addresses = routing.by_time(table.time, where)
    elif keys := shared_keys(history_nodes):
        addresses = routing.by_entity(graph.schema, table, keys, where)
    else:  # With no time, the partitions are the stretches.
        addresses = np.full(table.n, np.clip(whole.partition, 0, where - 1))
    return outbox((to, whole._replace(table=rows)) for to, rows in routing.split(table, addresses))


def _fingerprint(graph: Graph, table: Table) -> int:
    """Rows are known by their places, so a partition must come out the same each time."""
    stamp = table.n if table.time is None else zlib.crc32(table.time.ticks.tobytes())
    keys = tuple(name for name in graph.roles.by if name in table.columns)
    return zlib.crc32(routing.by_entity(graph.schema, table, keys, 2**32).tobytes(), stamp)
