"""Fits a plan on a table that no one machine holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import dask
import numpy as np
import pandas as pd
from dask.dataframe.dispatch import concat as concat_frames

from hitherto.columns.columns import Column, take
from hitherto.columns.table import concat, stack
from hitherto.dask.exchange import Later, later, shared
from hitherto.dask.settling import settled
from hitherto.dask.shipment import Shipment
from hitherto.dask.spread import Partitions, Spread
from hitherto.dask.tasks import Parcel, Places
from hitherto.dask.transforming import in_memory
from hitherto.engine.carried import Carried
from hitherto.engine.fitted import Fitted, Memory
from hitherto.engine.rows import Rows
from hitherto.graph.binding import Context, Part, State
from hitherto.graph.node import Node, groupings_of
from hitherto.io.frames import Frame
from hitherto.io.plan_time import has_fractions
from hitherto.kernels.arrays import Ints
from hitherto.plan import Plan
from hitherto.run.given import require_plan
from hitherto.run.partition import detached, ends_of, shared_keys
from hitherto.run.relay import Leg
from hitherto.steps.arguments import check_whole

T = TypeVar("T")

SAMPLE_ROWS = 1_000_000


def fit(
    plan: Plan, ddf: Any, *, history: Any = None, sample_rows: int = SAMPLE_ROWS, seed: int = 0
) -> Plan:
    """`plan.fit` on a Dask frame. Returns the plan, which carries its history as usual.

    >>> import dask.dataframe as dd, pandas as pd, hitherto as ht, hitherto.dask
    >>> shops = dd.from_pandas(pd.DataFrame({"shop": ["b", "a", "c", "a"]}), 2)
    >>> hitherto.dask.fit(ht.Plan([ht.OneHot("shop")]), shops).get_feature_names_out().tolist()
    ['shop_a', 'shop_b', 'shop_c']

    Levels, means, vocabularies and supports are learned from all the rows. Quantile edges,
    medians, topics and your own steps' `fit` are learned from a sample. Each step that learns
    goes through the table once or twice, so persist a table that is costly to make.

    Args:
        plan: The plan to fit, in place.
        ddf: A Dask DataFrame, in any row order and partitioned in any way.
        history: As for `Plan.fit`. It must fit in memory; a Dask frame is computed first.
        sample_rows: The size of the sample. A table no longer than this is used whole.
        seed: Chooses the sample, which does not depend on how the table is partitioned.
    """
    check_whole(sample_rows, "sample_rows", 1)
    check_whole(seed, "seed", 0)
    graph = require_plan(plan).resolve()
    partitions = Partitions.of(ddf, graph)
    seen = _computed([later(_witness, frame, graph.roles.time) for frame in partitions.frames])
    sizes, witnesses = zip(*seen, strict=True)
    witness = concat_frames(list(witnesses)).reindex(columns=partitions.empty.columns)
    given = plan.read_training(Frame(witness), history=in_memory(history))
    given = given.on(settled(given.schema, graph.roles, partitions, given.history))
    graph, tables, picks = given.graph, given.sources.tables, _choose(sizes, sample_rows, seed)
    earlier = None if given.history is None else shared(given.history)
    places = {node: place for place, node in enumerate(graph.nodes)}

    def learn(node: Node, context: Context) -> State:
        spread = Spread(Shipment(graph, places[node], tables), partitions, earlier)
        return node.step.learn(context, _ClusterTraining(spread, node, picks))

    graph.bind(given.schema, plan.output, learn)
    carried = None
    if graph.history_nodes and given.schema.time is not None:
        carried = _carried(Spread(Shipment(graph, len(places), tables), partitions, earlier))
    plan.fitted = Fitted(graph, Memory(carried, tables))
    return plan


@dataclass(frozen=True)
class _ClusterTraining:
    spread: Spread
    node: Node
    # The sampled rows of each partition.
    picks: list[Ints]

    def map(self, tally: Callable[[Part], T]) -> list[T]:
        spread, node = self.spread, self.node
        if node.reads_own:
            return _computed(spread.on_legs([node], partial(_tally_leg, tally), whole=True))
        return self._on_partitions([tally] * len(self.picks))

    def sample(self) -> list[Column]:
        parts = self._on_partitions([partial(_picked, rows) for rows in self.picks])
        return [concat(columns) for columns in zip(*parts, strict=True)]

    def _on_partitions(self, tallies: list[Callable[[Part], T]]) -> list[T]:
        work = [partial(_tally_partition, tally) for tally in tallies]
        inputs = () if self.node.reaches else self.node.inputs
        return _computed(self.spread.on_partitions(inputs, work))


def _tally_leg(
    tally: Callable[[Part], T], shipment: Shipment, places: Places, leg: Leg, _: list[Parcel]
) -> T:
    return tally(leg.rows.part(shipment.graph.nodes[shipment.ready]))


def _tally_partition(tally: Callable[[Part], T], shipment: Shipment, _: object, rows: Rows) -> T:
    return tally(rows.part(shipment.graph.nodes[shipment.ready]))


def _picked(rows: Ints, part: Part) -> list[Column]:
    return [take(column, rows) for column in part.columns]


def _witness(frame: pd.DataFrame, time: tuple[str, ...]) -> tuple[int, pd.DataFrame]:
    """The size, and rows that show each column's type, which Dask only guesses of objects."""
    if not len(frame):
        return 0, frame
    firsts = frame.notna().to_numpy().argmax(axis=0)
    own = Frame(frame)
    fractional = [has_fractions(own.column(name)[1]).argmax() for name in filter(own.find, time)]
    return len(frame), frame.iloc[np.unique([0, *firsts, *fractional])]


def _choose(sizes: tuple[int, ...], count: int, seed: int) -> list[Ints]:
    total, starts = sum(sizes), np.cumsum([0, *sizes])
    rows = np.sort(np.random.default_rng(seed).choice(total, min(count, total), replace=False))
    parts = np.split(rows, rows.searchsorted(starts[1:-1]))
    return [part - start for part, start in zip(parts, starts, strict=False)]


def _carried(spread: Spread) -> Carried:
    history_nodes = spread.shipment.graph.history_nodes
    legs = spread.on_legs(history_nodes, _carried_of)
    if not shared_keys(history_nodes):
        # Each stretch of time carries on what those before it did.
        legs[:-1] = [later(_without_rows, leg) for leg in legs[:-1]]
    parts: list[Carried] = _computed(legs)
    ends = stack(*(part.ends for part in parts if part.ends is not None))
    return Carried(
        stack(*(part.rows for part in parts)),
        ends_of(Rows(ends), groupings_of(history_nodes)),
        max(part.longest_pause for part in parts),
    )


def _carried_of(shipment: Shipment, places: Places, leg: Leg, _: list[Parcel]) -> Carried:
    carried = Carried.of(shipment.graph, shipment.nodes(places), leg.events)
    assert carried.ends is not None
    return Carried(detached(carried.rows), detached(carried.ends), carried.longest_pause)


def _without_rows(carried: Carried) -> Carried:
    return Carried(carried.rows.take(np.empty(0, np.int64)), carried.ends, carried.longest_pause)


def _computed(results: list[Later]) -> list[Any]:
    return list(dask.compute(*results))
