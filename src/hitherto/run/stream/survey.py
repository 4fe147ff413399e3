"""A first pass over a stream: is it in order, and where does each entity start and end?"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hitherto.columns.columns import take
from hitherto.columns.table import Table, stack
from hitherto.engine.rows import Rows
from hitherto.errors import HistoryError
from hitherto.io.cells import describe_row, plain
from hitherto.kernels.arrays import Array, Ints
from hitherto.run.partition import ROW, Keys, detached, ends_of, numbered, numbers_of


@dataclass(frozen=True)
class Survey:
    # Each entity's first and last row, with their numbers in the stream.
    ends: Rows
    rows: int

    @classmethod
    def of(cls, groupings: list[Keys], chunks: Iterable[Table]) -> "Survey":
        """Refuses chunks of which a later one holds an entity's earlier row."""
        starts = [0]
        found: list[Table] = []

        def merge() -> Table:
            rows = Rows(stack(*found))
            chunk_of = np.searchsorted(starts, numbers_of(rows.table), "right")
            for by in groupings:
                if pair := _step_back(rows, by, chunk_of):
                    _refuse_disorder(rows.table, by, *pair)
            return detached(ends_of(rows, groupings))

        for table in chunks:
            rows = Rows(numbered(table, starts[-1]))
            starts.append(starts[-1] + table.n)
            found.append(detached(ends_of(rows, groupings)))
            # Merging only once as much again has come keeps the whole pass linear.
            if sum(ends.n for ends in found[1:]) >= found[0].n:
                found = [merge()]
        return cls(Rows(merge()), starts[-1])

    def last_rows(self, by: Keys) -> Ints:
        """The number of each entity's last row, rising."""
        timeline = self.ends.timeline(by)
        return np.sort(numbers_of(self.ends.table)[timeline.last_rows()])


def _step_back(rows: Rows, by: Keys, stages: Array) -> tuple[int, int] | None:
    """Find two successive rows of an entity whose `stages` fall as its time goes on."""
    timeline = rows.timeline(by)
    order = timeline.sorted_rows()
    falls = np.append(False, stages[order[1:]] < stages[order[:-1]])
    falls[timeline.offsets[:-1]] = False
    at = int(falls.argmax())
    return (int(order[at - 1]), int(order[at])) if at else None


def _refuse_disorder(table: Table, by: Keys, earlier: int, later: int) -> None:
    first, second = (
        plain(take(table.columns[ROW], np.array([row]))) + 1 for row in (later, earlier)
    )
    order = f", or by {' and '.join(by)} and then time" if by else ""
    raise HistoryError(
        f"The input is not in time order: row {second:,}{_describe(table, by, earlier)} comes "
        f"after row {first:,}{_describe(table, (), later)}. Sort it by time{order}; or run it in "
        "memory, with plan.table or --in-memory. Nothing was written."
    )


def _describe(table: Table, by: Keys, row: int) -> str:
    return describe_row(table.take(np.array([row])), by)
