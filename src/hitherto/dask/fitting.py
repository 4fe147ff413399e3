"""Fits a plan on a table that no one machine holds."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import dask
import numpy as np
import pandas as pd
from dask.dataframe.dispatch import concat as concat_frames

from hitherto.columns.blocks import unpack
from hitherto.columns.columns import Column, take
from hitherto.columns.table import Table, concat
from hitherto.dask.carrying import carried_after
from hitherto.dask.exchange import Later, later, shared
from hitherto.dask.layout import Layout
from hitherto.dask.partitions import Partitions, in_memory, own_columns, sort_sources
from hitherto.dask.settling import settled
from hitherto.dask.tasks import Places, Sent
from hitherto.dask.worker_plan import WorkerPlan
from hitherto.engine.fitted import Fitted, Memory
from hitherto.engine.fitting import LocalTraining
from hitherto.engine.history import identity_of
from hitherto.engine.rows import Rows
from hitherto.errors import HithertoWarning
from hitherto.graph.binding import Context, Part, State
from hitherto.graph.node import Node, descend
from hitherto.graph.roles import Roles
from hitherto.io.frames import Frame
from hitherto.io.plan_time import grid_for, has_fractions
from hitherto.kernels.arrays import Ints
from hitherto.plan import Plan
from hitherto.run.given import require_plan
from hitherto.run.segments import Segment
from hitherto.run.source_join import Share, SourceJoin
from hitherto.steps.arguments import check_whole
from hitherto.time.grid import Grid
from hitherto.time.stamps import exceptions

T = TypeVar("T")

SAMPLE_ROWS = 1_000_000


def fit(
    plan: Plan,
    ddf: Any,
    *,
    history: Any = None,
    sources: Any = None,
    sample_rows: int = SAMPLE_ROWS,
    seed: int = 0,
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
        sources: Frames, paths or Dask frames, by name. A Dask frame that has a time stays on the
            cluster, so the plan does not keep it: pass it again to later calls.
        sample_rows: The size of the sample. A table no longer than this is used whole.
        seed: Chooses the sample, which does not depend on how the table is partitioned.
    """
    check_whole(sample_rows, "sample_rows", 1)
    check_whole(seed, "seed", 0)
    graph = require_plan(plan)._resolve()
    history, (small, large) = in_memory(history), sort_sources(graph, sources)
    names = [*own_columns(graph), *graph.given(graph.label_columns)]
    if history is not None and not graph.roles.id:
        names += Frame(history).names  # Any of them may tell events apart.
    tables = {None: Partitions.of(ddf, names if graph.steps else None), **large}
    sizes, examples = _surveyed(graph.roles, tables)
    with warnings.catch_warnings():  # The examples are too few to tell.
        warnings.filterwarnings("ignore", "No row's key", HithertoWarning)
        frame = Frame(examples.pop(None))
        given = plan._read_training(frame, history=history, sources=small | examples)
    given = given.on(settled(given.schema, graph.roles, tables[None], given.history))

    graph, read = given.graph, given.sources.tables
    held = {name: table for name, table in read.items() if name not in large}
    blanks = {name: read[name].take(np.empty(0, np.int64)) for name in read.keys() & large.keys()}
    tables = {name: each for name, each in tables.items() if name is None or name in blanks}
    places = {node: place for place, node in enumerate(graph.nodes)}
    featured = set(descend(graph.roots))

    def layout(ready: int, table: str | None = None, follows: bool = False) -> Layout:
        found = Layout(WorkerPlan(graph, ready, held, blanks, True), tables, table)
        if follows and given.history is not None and graph.history_nodes:
            found.follow(shared(given.history))
        return found

    def picks(table: str | None) -> list[Ints]:
        return _choose(sizes[table], sample_rows, seed)

    def learn(node: Node, context: Context) -> State:
        if node.table is not None and node.table not in blanks:
            return node.step.learn(context, LocalTraining(given.sources.rows(node.table), node))
        source = partial(layout, places[node])
        own = partial(layout, places[node], node.table, node in featured)
        return node.step.learn(context, _ClusterTraining(node, own, source, picks))

    graph.bind(given.schema, plan.output, learn)
    _computed(layout(len(places)).id_checks())
    carried = None
    if graph.history_nodes and given.schema.time is not None:
        if identity_of(graph).compares_values:
            tables[None] = Partitions.of(ddf, None)
        carried = carried_after(layout(len(places), follows=True), given.history)
    plan._fitted = Fitted(graph, Memory(carried, held))
    return plan


@dataclass(frozen=True)
class _ClusterTraining:
    node: Node
    # They lay out the node's own table, and a source. Most steps learn nothing, and need neither.
    own: Callable[[], Layout]
    source: Callable[[str], Layout]
    # The sampled rows of each partition of a table.
    picks: Callable[[str | None], list[Ints]]

    def map(self, tally: Callable[[Part], T]) -> list[T]:
        layout, node = self.own(), self.node
        if node.reads_own:
            return _computed(layout.on_segments([node], partial(_tally_segment, tally), whole=True))
        if node.source in layout.plan.blanks:
            join = SourceJoin(layout.plan.graph, [node])
            return _computed(layout.on_shares(join, partial(_tally_share, tally), whole=True))
        if node.source is not None:
            # All of a source in memory must be tallied once, not once for each partition.
            return _computed(layout.on_all_rows(node, partial(_tally_rows, tally)))
        work = [partial(_tally_partition, tally)] * len(layout.parts)
        return _computed(layout.on_partitions(node.inputs, work))

    def sample(self) -> list[Column]:
        layout, node = self.own(), self.node
        if node.source is not None and node.source not in layout.plan.blanks:
            return unpack(layout.plan.sources.rows(node.source).outputs(node.inputs))
        layout = layout if node.source is None else self.source(node.source)
        work = [partial(_picked, rows) for rows in self.picks(layout.table)]
        parts = _computed(layout.on_partitions(node.inputs, work))
        return [concat(columns) for columns in zip(*parts, strict=True)]


def _learning(plan: WorkerPlan) -> Node:
    return plan.graph.nodes[plan.ready]


def _tally_segment(
    tally: Callable[[Part], T], plan: WorkerPlan, places: Places, segment: Segment, _: list[Sent]
) -> T:
    return tally(segment.rows.part(_learning(plan)))


def _tally_share(
    tally: Callable[[Part], T], plan: WorkerPlan, share: Share, asking: Table, _: list[Sent]
) -> T:
    return tally(Rows(asking, share).part(_learning(plan)))


def _tally_rows(tally: Callable[[Part], T], plan: WorkerPlan, rows: Rows) -> T:
    return tally(rows.part(_learning(plan)))


def _tally_partition(tally: Callable[[Part], T], plan: WorkerPlan, _: object, rows: Rows) -> T:
    return _tally_rows(tally, plan, rows)


def _picked(places: Ints, plan: WorkerPlan, _: object, rows: Rows) -> list[Column]:
    return [take(column, places) for column in unpack(rows.outputs(_learning(plan).inputs))]


def _surveyed(
    roles: Roles, tables: Mapping[Any, Partitions]
) -> tuple[dict[Any, tuple[int, ...]], dict[Any, pd.DataFrame]]:
    """For each table, its partitions' sizes, and a few rows that settle its types."""
    sizes, examples = {}, {}
    for name, partitions in tables.items():
        join = None if name is None else roles.joins[name]
        time = roles.time if join is None else tuple(map(join.bare, join.time))
        given = shared((time, roles.grid if roles.joins else None))
        found = _computed([later(_examples, frame, given) for frame in partitions.frames])
        sizes[name], rows = zip(*found, strict=True)
        examples[name] = concat_frames(list(rows)).reindex(columns=partitions.empty.columns)
    return sizes, examples


def _examples(
    frame: pd.DataFrame, given: tuple[tuple[str, ...], Grid | None]
) -> tuple[int, pd.DataFrame]:
    """The size, and rows that show each column's type, which Dask only guesses of objects.

    With a grid, they also show whether the times are all whole days, or ends of months.
    """
    if not len(frame):
        return 0, frame
    (time, grid), own = given, Frame(frame)
    rows = [0, *frame.notna().to_numpy().argmax(axis=0)]
    rows += [has_fractions(own.column(name)[1]).argmax() for name in filter(own.find, time)]
    if grid is not None and time and all(map(own.find, time)):
        found = own.read((), time, grid=grid_for([own], time, grid))[0].time
        if found is not None and found.unit:
            rows += exceptions(found)
    return len(frame), frame.iloc[np.unique(rows)]


def _choose(sizes: tuple[int, ...], count: int, seed: int) -> list[Ints]:
    total, starts = sum(sizes), np.cumsum([0, *sizes])
    rows = np.sort(np.random.default_rng(seed).choice(total, min(count, total), replace=False))
    parts = np.split(rows, rows.searchsorted(starts[1:-1]))
    return [part - start for part, start in zip(parts, starts, strict=False)]


def _computed(results: list[Later]) -> list[Any]:
    return list(dask.compute(*results))
