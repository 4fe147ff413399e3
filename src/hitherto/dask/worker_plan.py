"""What the workers are sent of a plan, even while it is being fitted."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hitherto.columns.table import Table
from hitherto.engine.sources import SourceTables
from hitherto.graph.binding import Context, State
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.node import Node
from hitherto.graph.roles import Roles
from hitherto.graph.step import Step


@dataclass(frozen=True, eq=False)
class WorkerPlan:
    """Bound steps do not pickle, so each worker binds its own. Tasks name nodes by their places."""

    graph: Graph
    # How many of the graph's nodes are bound so far.
    ready: int
    # The sources that are in memory, and each of the others with no rows.
    tables: Mapping[str, Table]
    blanks: Mapping[str, Table]
    # Whether the columns that the label is made from are read too.
    with_label: bool = False

    @cached_property
    def sources(self) -> SourceTables:
        return SourceTables(self.graph, self.graph.schema, {**self.tables, **self.blanks}, False)

    @cached_property
    def in_memory(self) -> SourceTables:
        if not self.blanks:
            return self.sources
        return SourceTables(self.graph, self.graph.schema, self.tables, warns=False)

    def nodes(self, places: Sequence[int]) -> list[Node]:
        return [self.graph.nodes[place] for place in places]

    def places(self, nodes: Sequence[Node]) -> tuple[int, ...]:
        return tuple(map(self.graph.nodes.index, nodes))

    def __reduce__(self) -> tuple[Any, ...]:
        graph = self.graph
        states = graph.states[: self.ready]
        rest = self.tables, self.blanks, self.with_label
        return _rebuilt, (graph.steps, graph.roles, graph.schema, graph.output, states, *rest)


class _NotLearnedYet(Exception):
    pass


def _rebuilt(
    steps: Sequence[Step],
    roles: Roles,
    schema: Schema,
    output: str,
    states: list[State],
    *rest: Any,
) -> WorkerPlan:
    graph = Graph(steps, roles)
    learned = dict(zip(graph.nodes, states, strict=False))

    def recall(node: Node, _: Context) -> State:
        if node not in learned:
            raise _NotLearnedYet
        return learned[node]

    with suppress(_NotLearnedYet):
        graph.bind(schema, output, recall)
    return WorkerPlan(graph, len(states), *rest)
