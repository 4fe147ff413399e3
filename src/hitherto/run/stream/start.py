"""The start of a stream: its history, and the input rows that lie within that.

Those rows may repeat the history's or come between them, so they are put together in memory, as in
a batch. All other rows then simply follow.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from hitherto.columns.table import Table
from hitherto.engine.history import absent_columns, identity_of, refuse_unknown, require_history
from hitherto.engine.rows import Rows, Subset
from hitherto.errors import HistoryError
from hitherto.graph.graph import Graph
from hitherto.graph.node import groupings_of
from hitherto.io.cells import describe_row
from hitherto.kernels.arrays import Ints, Mask
from hitherto.run.overlap import gathered, may_repeat, not_after, picked, revised_history
from hitherto.run.partition import ROW, numbered, numbers_of, shared_keys
from hitherto.run.precomputed import values_of
from hitherto.run.stream.survey import Survey

# How many more input rows than the history has may lie within it.
MAX_OVERLAP_ROWS = 2_000_000

_NONE = np.empty(0, np.int64)


@dataclass(frozen=True)
class Start:
    # Each row once. The history's are numbered below 0, and the input's as in the stream.
    table: Table
    # The rising numbers of the input's rows, and where each lies in `table`.
    numbers: Ints
    places: Ints

    @classmethod
    def of(
        cls, graph: Graph, history: Table, survey: Survey, read: Callable[[], Iterable[Table]]
    ) -> "Start":
        """`read` goes through the numbered input. It is not called unless rows may overlap."""
        require_history(graph.history_nodes, history)
        history = history.select(graph.history_columns)
        rows = _within(graph, history, survey, read)
        if rows is None or not rows.n:
            return cls(numbered(history, -history.n), _NONE, _NONE)
        both, places = identity_of(graph).append(history, rows.select(graph.history_columns))
        if absent := absent_columns(graph.history_nodes, rows):
            refuse_unknown(graph.history_nodes, both, places, absent, slice(history.n, None), True)
        table, is_new = numbered(both.table, -history.n), places >= history.n
        numbers_of(table)[places[is_new]] = numbers_of(rows)[is_new]
        return cls(table, numbers_of(rows), places)

    def holds(self, table: Table) -> Mask:
        """Which rows of a numbered part of the input are here."""
        return np.isin(numbers_of(table), self.numbers)

    def after(self, table: Table) -> Table:
        """The other rows of such a part."""
        held = self.holds(table)
        return table.take(np.flatnonzero(~held)) if held.any() else table

    def values(self, graph: Graph, events: Rows, numbers: Ints) -> Table:
        """The history steps' values at some input rows. `events` are the rows of `table`."""
        places = self.places[self.numbers.searchsorted(numbers)]
        rows = Subset(Table(len(numbers), {ROW: numbers}), events, places)
        return values_of(rows, graph.history_nodes)


def _within(
    graph: Graph, history: Table, survey: Survey, read: Callable[[], Iterable[Table]]
) -> Table | None:
    """The input rows that repeat the history's, or come no later than its end."""
    roles, nodes, revised = graph.roles, graph.history_nodes, history
    if roles.id:
        repeats = gathered([picked(part, may_repeat(graph, history, part)) for part in read()])
        if not roles.time:
            return repeats
        revised = revised_history(graph, history, repeats)  # A repeat may change a row's time.
    elif not roles.time:
        whole = (picked(part, np.ones(part.n, bool)) for part in read())
        return gathered(list(whole)) if survey.rows <= history.n else None
    groupings = {roles.by, *groupings_of(nodes)}
    if not any(not_after(revised, survey.ends.table, by).any() for by in groupings):
        return repeats if roles.id else None
    keys = tuple(key for key in shared_keys(nodes) if key in roles.by)

    def parts() -> Iterator[Table]:
        allowed = history.n + MAX_OVERLAP_ROWS
        for part in read():
            which = not_after(revised, part, keys)
            found = picked(part, which | may_repeat(graph, history, part) if roles.id else which)
            if (allowed := allowed - found.n) < 0:
                raise HistoryError(
                    f"Over {history.n + MAX_OVERLAP_ROWS:,} input rows come before the history "
                    f"ends, such as the one{describe_row(found.take(np.array([0])), keys)}. "
                    "A stream holds such rows in memory, so leave out the history's later rows."
                )
            yield found

    return gathered(list(parts()))
