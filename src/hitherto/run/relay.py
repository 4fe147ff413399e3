"""Evaluates consecutive parts of a table, each after what is carried on from those before."""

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
from hitherto.graph.node import Node, columns_of
from hitherto.kernels.arrays import Ints
from hitherto.run.partition import ROW, detached, numbered, numbers_of


class Leg(NamedTuple):
    """One part, ready to be evaluated."""

    rows: Rows
    # The carried rows and then the part's own.
    events: Rows

    @classmethod
    def after(
        cls,
        carry: Table | None,
        table: Table,
        sources: SourceTables,
        history_nodes: Sequence[Node],
        history: Table | None = None,
    ) -> "Leg":
        """`table` is numbered from 0 on, and so are only those carried rows that were input.

        `history` are further rows, each numbered as the table's row that repeats it, or -1.
        """
        graph, read = sources.graph, columns_of(history_nodes)
        own = table.select([*read, *graph.roles.keys, ROW])
        absent = [name for name in read if name not in own.columns]
        if history is not None:
            events, asked = _after_history(history, own)
            events.sources = sources
        else:
            own.columns |= {name: missing_of(graph.schema.columns[name], own.n) for name in absent}
            events, asked = Rows(own, sources), np.arange(own.n)
        if carry is not None and carry.n:
            events, asked = Rows(stack(carry, events.table), sources), asked + carry.n
        if absent:
            refuse_unknown(history_nodes, events, asked, absent, numbers_of(events.table) >= 0)
        if events.table is own:
            events = Rows(Table(own.n, table.columns | own.columns, own.time), sources)
            return cls(events, events)
        return cls(Subset(table, events, asked), events)

    def parts(self, tables: Sequence[Table]) -> Iterator[Rows]:
        """The leg's rows, cut as these tables are, so that its output is never held whole."""
        if len(tables) == 1:
            yield self.rows
            return
        assert isinstance(self.rows, Subset)  # A leg is long only when rows are carried into it.
        ends = np.cumsum([table.n for table in tables])
        for table, asked in zip(tables, np.split(self.rows.rows, ends[:-1]), strict=True):
            yield Subset(table, self.events, asked)

    def carry(self, graph: Graph, history_nodes: Sequence[Node]) -> Table:
        """What the next part needs."""
        needed = tail(history_nodes, self.events)
        return detached(needed.select([*columns_of(history_nodes), *graph.roles.keys, ROW]))


def _after_history(history: Table, own: Table) -> tuple[Rows, Ints]:
    """All the rows, and where each of `own` lies among them."""
    repeated = np.flatnonzero(numbers_of(history) >= 0)
    asked = np.full(own.n, -1)
    asked[numbers_of(own).searchsorted(numbers_of(history)[repeated])] = repeated
    fresh = np.flatnonzero(asked < 0)
    asked[fresh] = history.n + np.arange(len(fresh))
    return Rows(stack(numbered(history, -history.n), own.take(fresh))), asked
