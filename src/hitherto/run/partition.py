"""How rows can be split up so that each history step still finds all that it reads."""

from collections.abc import Iterable, Sequence

import numpy as np

from hitherto.columns.categories import as_categories, compact
from hitherto.columns.columns import Categories, Column, Text
from hitherto.columns.table import Table
from hitherto.engine.rows import Rows
from hitherto.graph.node import Node, groupings_of
from hitherto.kernels.arrays import Ints

Keys = tuple[str, ...]

# Names a column that numbers rows on their way through a run. No frame has a column of this name.
ROW = "\0row"
# Where a table is in parts, a row's number may be its part's, then these bits for its place there.
PLACE_BITS = 32


def shared_keys(history_nodes: Iterable[Node]) -> Keys:
    """The key columns common to these steps and all under them. Rows can be split by these."""
    first, *others = groupings_of(history_nodes)
    return tuple(sorted(set(first).intersection(*others)))


def numbered(table: Table, start: int = 0) -> Table:
    """The table with a `ROW` column that counts from `start`."""
    columns = table.columns | {ROW: np.arange(start, start + table.n)}
    return Table(table.n, columns, table.time, table.checkpoints, table.unread)


def numbers_of(table: Table, name: str = ROW) -> Ints:
    numbers = table.columns[name]
    assert isinstance(numbers, np.ndarray)
    return numbers


def ends_of(rows: Rows, groupings: Sequence[Keys]) -> Table:
    return rows.table.take(rows.end_rows(groupings))


def detached(table: Table) -> Table:
    """The same rows with their own strings and levels, so that the original can be freed."""
    columns: dict[str, Column] = {
        name: compact(as_categories(column)) if isinstance(column, Text | Categories) else column
        for name, column in table.columns.items()
    }
    return Table(table.n, columns, table.time, table.checkpoints)
