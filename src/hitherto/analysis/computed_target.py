"""A target that is a step: each row's label, and the later rows that it waits for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hitherto.analysis.arrivals import delay_of_reads
from hitherto.columns.columns import as_numbers
from hitherto.engine.fitting import LocalTraining, TrainingInput
from hitherto.engine.labels import label_of
from hitherto.engine.rows import Rows
from hitherto.engine.sources import SourceTables
from hitherto.graph.binding import Context, State
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, descend
from hitherto.kernels.arrays import Ints
from hitherto.steps.history.until import Until
from hitherto.time.delay import Delay
from hitherto.time.windows import Forward


class Closing(NamedTuple):
    """For each row, the last row of a table that its label reads; -1 if that is yet to come."""

    # None for the plan's own table.
    source: str | None
    # Of the values read, within that table.
    delay: Delay
    rows: Ints


class ComputedTarget:
    """Computed once for all splits, so that they are scored on the same labels."""

    def __init__(self, given: TrainingInput) -> None:
        self.graph = graph = Graph([], given.graph.roles)
        self.sources = SourceTables(given.graph, given.schema, given.sources.tables, warns=False)
        self._rows = rows = Rows(given.rows.table, self.sources)

        def learn(node: Node, context: Context) -> State:
            own = rows if node.table is None else self.sources.rows(node.table)
            return node.step.learn(context, LocalTraining(own, node))

        graph.bind(given.schema, "frame", learn)
        assert graph.label is not None
        self.field, self.column = graph.label.fields[0], label_of(graph, rows)
        self.closings = [each for node in open_ended(graph) for each in self._closings(node)]

    def _closings(self, node: Node) -> Iterator[Closing]:
        events, queries, places = self._rows.lookback(node)
        lasts = []
        for reach in node.reaches:
            starts, stops = reach.bounds(queries)
            if isinstance(node.step, Until):
                for column in events.arranged(node.inputs, queries.timeline):
                    true = np.append(np.flatnonzero(np.abs(as_numbers(column)) > 0), len(column))
                    found = true[true.searchsorted(starts)]
                    lasts.append(np.where(found < stops, found, -1))
            elif isinstance(reach, Forward) and reach.rows:
                lasts.append(np.where(stops - starts == reach.rows, stops - 1, -1))
        for positions in lasts:
            rows = np.append(np.append(queries.timeline.sorted_rows(), -1)[positions], -1)
            yield Closing(
                node.source, delay_of_reads(node), rows[:-1] if places is None else rows[places]
            )


def open_ended(graph: Graph) -> list[Node]:
    """The steps of the label that wait for an event, or a number of rows, however long it takes."""
    return [
        node
        for node in descend(filter(None, [graph.label]), past_history=False)
        if node.delay
        and not delay_of_reads(node).never
        and any(
            isinstance(r, Forward) and (r.rows or isinstance(node.step, Until))
            for r in node.reaches
        )
    ]


def is_never_known(graph: Graph) -> bool:
    """Whether nothing says when the target becomes known."""
    if graph.roles.target in graph.roles.never:
        return True
    waiting = open_ended(graph)
    return any(
        node.delay.never and (node.reaches or node.column) and node not in waiting
        for node in descend(filter(None, [graph.label]), past_history=False)
    )
