"""A graph on its way to the workers, even while it is being fitted."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hitherto.columns.table import Table
from hitherto.engine.sources import SourceTables
from hitherto.graph.binding import Context, State
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.node import Node
from hitherto.graph.roles import Roles
from hitherto.graph.step import Step


@dataclass(frozen=True, eq=False)
class Shipment:
    """Bound steps do not pickle, so each worker binds its own. Tasks name nodes by their places."""

    graph: Graph
    # How many of the graph's nodes are bound so far.
    ready: int
    tables: Mapping[str, Table]

    @property
    def sources(self) -> SourceTables:
        return SourceTables(self.graph, self.graph.schema, self.tables, warns=False)

    def nodes(self, places: Sequence[int]) -> list[Node]:
        return [self.graph.nodes[place] for place in places]

    def places(self, nodes: Sequence[Node]) -> tuple[int, ...]:
        return tuple(map(self.graph.nodes.index, nodes))

    def __reduce__(self) -> tuple[Any, ...]:
        graph = self.graph
        states = graph.states[: self.ready]
        return _arrived, (graph.steps, graph.roles, graph.schema, graph.output, states, self.tables)


class _NotLearnedYet(Exception):
    pass


def _arrived(
    steps: Sequence[Step],
    roles: Roles,
    schema: Schema,
    output: str,
    states: list[State],
    tables: Mapping[str, Table],
) -> Shipment:
    graph = Graph(steps, roles)
    learned = dict(zip(graph.nodes, states, strict=False))

    def recall(node: Node, _: Context) -> State:
        if node not in learned:
            raise _NotLearnedYet
        return learned[node]

    with suppress(_NotLearnedYet):
        graph.bind(schema, output, recall)
    return Shipment(graph, len(states), tables)
