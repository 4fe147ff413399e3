"""Fits a graph to training rows that one machine holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from hitherto.columns.columns import Column
from hitherto.columns.table import Table
from hitherto.engine.carried import Carried
from hitherto.engine.fitted import Fitted, Memory
from hitherto.engine.history import History, follow
from hitherto.engine.rows import Rows, Subset
from hitherto.engine.settling import settled
from hitherto.errors import warn
from hitherto.graph.binding import Context, Part, State
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.node import Node
from hitherto.time.spans import DAY
from hitherto.time.windows import Window

T = TypeVar("T")


def fit(
    graph: Graph, schema: Schema, output: str, table: Table, history: Table | None, is_log: bool
) -> tuple[Fitted, Rows]:
    """Bind the graph to these training rows; also gives them, ready to be evaluated."""
    found, own = History.of_training(graph, table, history, is_log), Rows(table)
    schema = settled(schema, graph.roles.by, own, found.same_table)
    others, log, on_log = found.followers, found.log, found.learning_from_log(graph)
    events = follow(graph, others, own, found.earlier, schema)
    rows = found.around(events)

    def learn(node: Node, context: Context) -> State:
        source = log if log is not None and node in on_log else rows
        return node.step.learn(context, LocalTraining(source, node))

    graph.bind(schema, output, learn)
    if schema.time is not None and schema.time.is_date:
        _warn_of_spans_within_a_day(graph)
    carried = None
    if others and table.time is not None:
        if isinstance(events, Subset):
            carried = Carried(events.whole.table)
        else:
            carried = Carried.of(others, events, graph.roles.by)
    return Fitted(graph, log is not None, Memory(carried, None if log is None else log.table)), rows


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
        for reach in node.reaches:
            span = reach.over if isinstance(reach, Window) else reach.back
            if span is not None and 0 < span.usual_nanos < DAY:
                warn(
                    f"{node.step!r} reaches back {span}, so on a column of dates it finds no "
                    "earlier day. Months are written 'mo'; 'm' is minutes."
                )
