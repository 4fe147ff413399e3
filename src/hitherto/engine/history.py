"""What history steps read besides the input: rows that it follows, or a log of events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hitherto.columns.columns import missing_of
from hitherto.columns.table import Table
from hitherto.engine.cutoffs import Cutoffs
from hitherto.engine.demand import rows_read
from hitherto.engine.joining import join
from hitherto.engine.rows import Rows, Subset
from hitherto.errors import ColumnError, listing
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.node import Node, columns_of, descend
from hitherto.kernels.arrays import Ints, Mask


class AbsentColumnError(ColumnError):
    """Input rows would read, from each other, a column that they lack."""


@dataclass(frozen=True)
class History:
    """What each history step reads besides the input."""

    # The steps to which input rows are events, and the rows that those follow.
    followers: Sequence[Node] = ()
    earlier: Table | None = None
    # The steps to which they are cutoffs, and the events that those read.
    readers: Sequence[Node] = ()
    log: Rows | None = None

    @classmethod
    def of_training(
        cls, graph: Graph, table: Table, history: Table | None, is_log: bool
    ) -> "History":
        """`is_log` says that the input lacks some of the history's columns, the target aside."""
        readers = [] if history is None else log_readers(graph, table, history, is_log)
        followers = [node for node in graph.history_nodes if node not in readers]
        earlier = None if readers and absent_columns(followers, history) else history
        log = Rows(_copy(history)) if readers and history is not None else None
        return cls(followers, earlier, readers, log)

    @property
    def same_table(self) -> Table | None:
        """The earlier rows, unless they are a log of another kind of row."""
        return self.earlier if self.log is None else None

    def around(self, rows: Rows) -> Rows:
        """Rows that already see what the followers need, made to see the log too."""
        return rows if self.log is None else Cutoffs(rows, self.log, self.readers)

    def learning_from_log(self, graph: Graph) -> set[Node]:
        """What lies under a cutoff's history step, and so is computed on the events alone."""
        under = set(descend(child for node in self.readers for child in node.inputs))
        return under - set(descend(graph.outputs, past_history=False))


def log_readers(graph: Graph, table: Table, history: Table, is_log: bool) -> list[Node]:
    """The history steps to which the input rows are cutoffs, not events.

    A step that reads a column which the rows lack is one. If that column is no mere target, the
    history is a log of another kind of row, and so is every step that could be: all that the log
    can serve if the plan was fitted that way (`is_log`), else those that only count or time rows.
    """
    identifiers = set(graph.roles.identifiers)
    values = {node: node.columns - node.own_columns - identifiers for node in graph.history_nodes}
    lacking = set(absent_columns(graph.history_nodes, table))
    served = [node for node in graph.history_nodes if not absent_columns([node], history)]
    if lacking - {graph.roles.target} or (is_log and not any(values[node] for node in served)):
        return [node for node in served if is_log or values[node] & lacking or not values[node]]
    return [node for node in served if values[node] & lacking]


def follow(
    graph: Graph,
    history_nodes: Sequence[Node],
    rows: Rows,
    earlier: Table | None,
    schema: Schema | None = None,
) -> Rows:
    """The input as events that follow `earlier`."""
    if not history_nodes:
        return rows
    table, absent = rows.table, absent_columns(history_nodes, rows.table)
    require_history(history_nodes, earlier)
    if earlier is not None and earlier.n:
        names = [*columns_of(history_nodes), *graph.roles.by]
        by = tuple(name for name in graph.roles.by if name in table.columns)
        events, asked = join(earlier.select(names), table.select(names), by)
        rows, first_new = Subset(table, events, asked), earlier.n
    elif absent:
        fields = (schema or graph.schema).columns
        blanks = {name: missing_of(fields[name], table.n) for name in absent}
        rows = events = Rows(Table(table.n, table.columns | blanks, table.time))
        asked, first_new = np.arange(table.n), 0
    if absent:
        refuse_unknown(history_nodes, events, asked, absent, slice(first_new, None))
    return rows


def require_history(history_nodes: Sequence[Node], earlier: Table | None) -> None:
    if earlier is not None and (lacking := absent_columns(history_nodes, earlier)):
        raise ColumnError(f"The history lacks {listing(lacking)}, which the plan reads from it.")


def refuse_unknown(
    history_nodes: Sequence[Node],
    events: Rows,
    asked: Ints,
    absent: Sequence[str],
    own: slice | Mask,
) -> None:
    """Refuse if the asked rows read an absent column at any of the input's `own` rows."""
    read = rows_read(history_nodes, events, asked)
    for name in absent:
        if read[name][own].any():
            step = next(node.step for node in history_nodes if name in node.columns)
            raise AbsentColumnError(
                f"The input lacks {name!r}, which {step!r} needs from the input's own rows. "
                "Add the column, or pass only rows within the horizon of the history."
            )


def absent_columns(nodes: Sequence[Node], table: Table | None) -> list[str]:
    """The columns that these steps read and the table lacks."""
    return [name for name in columns_of(nodes) if table is None or name not in table.columns]


def _copy(table: Table) -> Table:
    """The caller's frame may change after `fit` returns."""
    return table.take(np.arange(table.n))
