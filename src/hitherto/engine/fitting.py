"""Fits a graph to training rows that one machine holds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column
from hitherto.columns.keys import warn_of_lookalikes
from hitherto.columns.table import Table
from hitherto.columns.unread import stacked
from hitherto.engine.carried import Carried
from hitherto.engine.fitted import Fitted, Memory
from hitherto.engine.history import follow
from hitherto.engine.rows import Rows, Subset
from hitherto.engine.settling import settled
from hitherto.engine.sources import SourceTables
from hitherto.errors import warn
from hitherto.graph.binding import Context, Part, State
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.node import Node, descend
from hitherto.time.spans import DAY
from hitherto.time.windows import Window

T = TypeVar("T")


@dataclass(frozen=True)
class TrainingInput:
    """What `fit` was given, read and settled."""

    # Not yet bound.
    graph: Graph
    schema: Schema
    # The training rows alone, with their lookups' columns and their sources.
    rows: Rows
    history: Table | None
    sources: SourceTables

    def settled(self) -> "TrainingInput":
        """With the grid that these rows have."""
        return self.on(settled(self.schema, self.graph.roles.by, self.rows, self.history))

    def on(self, schema: Schema) -> "TrainingInput":
        """With a schema whose grid is settled. Among events, more steps wait for the horizon."""
        graph = self.graph
        if graph.roles.row_delay and not schema.grid.is_series:
            graph = graph.afresh(schema.grid)
        if schema.grid.is_series:  # A row's entity and time then say which it is.
            for table in filter(None, (self.rows.table, self.history)):
                table.unread = None
        self.sources.graph, self.sources.schema = graph, schema
        return replace(self, graph=graph, schema=schema)


def fit(given: TrainingInput, output: str) -> tuple[Fitted, Rows]:
    """Bind the graph to the training rows; also gives them, ready to be evaluated."""
    graph, schema, sources = given.graph, given.schema, given.sources
    rows, featured = follow(graph, given.rows, given.history, schema), set(descend(graph.roots))

    def learn(node: Node, context: Context) -> State:
        if node.table is not None:
            return node.step.learn(context, LocalTraining(sources.rows(node.table), node))
        own = rows if node in featured else given.rows
        return node.step.learn(context, LocalTraining(own, node))

    graph.bind(schema, output, learn)
    _warn_of_spans_within_a_day(graph)
    for name in graph.roles.by if graph.history_nodes or graph.source_nodes else ():
        if schema.columns[name].sort == "text":
            warn_of_lookalikes(name, as_categories(given.rows.table.columns[name]))
    carried = None
    if graph.history_nodes and schema.time is not None:
        if isinstance(rows, Subset):
            assert given.history is not None
            carried = Carried(_all_of(rows, given.history))
        else:
            carried = Carried.of(graph, graph.history_nodes, rows)
    return Fitted(graph, Memory(carried, sources.tables)), rows


def _all_of(rows: Subset, history: Table) -> Table:
    """The history and the training rows, with what tells their events apart."""
    whole = rows.whole.table
    if history.unread is None or rows.table.unread is None:
        return whole
    places = np.arange(whole.n)
    places[rows.rows] = history.n + np.arange(rows.table.n)
    return replace(whole, unread=stacked([history, rows.table]).take(places))


@dataclass(frozen=True)
class LocalTraining:
    rows: Rows
    node: Node

    def map(self, tally: Callable[[Part], T]) -> list[T]:
        return [tally(self.rows.part(self.node))]

    def sample(self) -> list[Column]:
        return self.rows.part(self.node).columns


def _warn_of_spans_within_a_day(graph: Graph) -> None:
    for node in graph.nodes:
        table = node.source or node.table
        time = graph.schema.time if table is None else graph.schema.times.get(table)
        are_days = time and time.is_date and (node.source is None or graph.schema.is_daily)
        for reach in node.reaches if are_days else ():
            span = reach.over if isinstance(reach, Window) else reach.back
            if span is not None and 0 < span.usual_nanos < DAY:
                warn(
                    f"{node.step!r} reaches back {span}, so on a column of dates it finds no "
                    "earlier day. Months are written 'mo'; 'm' is minutes."
                )
