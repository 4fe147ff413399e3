"""Evaluates consecutive parts of a table, each after what is carried on from those before."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hitherto.core.columns import missing_of
from hitherto.core.table import Table, stack
from hitherto.engine.demand import tail
from hitherto.engine.fitted import refuse_unknown
from hitherto.engine.graph import Graph
from hitherto.engine.joining import join
from hitherto.engine.node import Node, sources_of
from hitherto.engine.rows import Rows, Subset
from hitherto.run.partition import ROW, detached, numbers_of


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
        graph: Graph,
        lookers: Sequence[Node],
        history: Table | None = None,
    ) -> "Leg":
        """`table` is numbered from 0 on, and so are only those carried rows that were input.

        `history` are further rows, not numbered, which the table's own may repeat.
        """
        sources = sources_of(lookers)
        own = table.select([*sources, *graph.roles.by, ROW])
        absent = [name for name in sources if name not in own.columns]
        if history is not None:
            events, asked = join(history, own, graph.roles.by)
        else:
            own.columns |= {name: missing_of(graph.schema.columns[name], own.n) for name in absent}
            events, asked = Rows(own), np.arange(own.n)
        if carry is not None and carry.n:
            events, asked = Rows(stack(carry, events.table)), asked + carry.n
        if absent:
            refuse_unknown(lookers, events, asked, absent, numbers_of(events.table) >= 0)
        if events.table is own:
            events = Rows(Table(own.n, table.columns | own.columns, own.time))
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

    def carry(self, graph: Graph, lookers: Sequence[Node]) -> Table:
        """What the next part needs."""
        needed = tail(lookers, self.events)
        return detached(needed.select([*sources_of(lookers), *graph.roles.by, ROW]))
