"""Evaluates a table in consecutive segments, each after the rows carried from those before."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hitherto.columns.columns import missing_of
from hitherto.columns.table import Table, stack
from hitherto.engine.demand import tail
from hitherto.engine.history import refuse_unknown
from hitherto.engine.rows import Rows, Subset
from hitherto.engine.sources import SourceTables
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, columns_of, descend
from hitherto.run.overlap import REPEAT
from hitherto.run.partition import ROW, detached, numbers_of
from hitherto.run.precomputed import Precomputed, PrecomputedSubset, value_names


class Segment(NamedTuple):
    """Consecutive rows, ready to be evaluated."""

    rows: Rows
    # The earlier rows and then the segment's own.
    events: Rows

    @classmethod
    def after(
        cls,
        carry: Table | None,
        table: Table,
        sources: SourceTables,
        history_nodes: Sequence[Node],
        history: Table | None = None,
    ) -> "Segment":
        """Put a segment after the rows that its history steps read.

        Args:
            carry: What `carry` of the segment before gave.
            table: Input rows, with their numbers, none of which repeats a row of the history.
            history: Rows of `overlap.revised_history`. Those that the input repeats are evaluated
                too, under the input's numbers.
        """
        graph, names = sources.graph, carried_columns(sources.graph, history_nodes)
        own = table.select(names)
        absent = [name for name in columns_of(history_nodes) if name not in own.columns]
        own.columns |= {name: missing_of(graph.schema.columns[name], own.n) for name in absent}
        before = [each.select(names) for each in (carry, history) if each is not None and each.n]
        if before:
            events = Precomputed(stack(*before, own), sources)
        else:
            events = Precomputed(Table(own.n, table.columns | own.columns, own.time), sources)
        asked = np.arange(events.table.n - own.n, events.table.n)
        if history is not None and len(
            repeated := np.flatnonzero(numbers_of(history, REPEAT) >= 0)
        ):
            numbers = np.append(numbers_of(history, REPEAT)[repeated], numbers_of(own))
            asked = np.append(repeated + events.table.n - own.n - history.n, asked)
            table = Table(len(asked), {ROW: numbers})
        if absent:
            refuse_unknown(history_nodes, events, asked, absent, numbers_of(events.table) >= 0)
        return cls(PrecomputedSubset(table, events, asked) if before else events, events)

    def parts(self, tables: Sequence[Table]) -> Iterator[Rows]:
        """The segment's rows, cut as these tables are, so that its output is never held whole."""
        if len(tables) == 1:
            yield self.rows
            return
        assert isinstance(self.rows, Subset)  # It is long only when rows are carried into it.
        ends = np.cumsum([table.n for table in tables])
        for table, asked in zip(tables, np.split(self.rows.rows, ends[:-1]), strict=True):
            yield PrecomputedSubset(table, self.events, asked)

    def carry(self, graph: Graph, history_nodes: Sequence[Node]) -> Table:
        """The rows that the next segment needs."""
        needed = tail(history_nodes, self.events)
        return detached(needed.select(carried_columns(graph, history_nodes)))


def carried_columns(graph: Graph, history_nodes: Sequence[Node]) -> list[str]:
    """What these steps need of a row, with the values of any sources under them."""
    joined = value_names(node for node in descend(history_nodes) if node.source)
    return [*columns_of(history_nodes), *graph.roles.keys, *joined, ROW]
