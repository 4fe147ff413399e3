"""Which rows a `Live` keeps together: those of one table that steps read by the same keys."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from hitherto.columns.columns import missing_of
from hitherto.columns.fields import Kind
from hitherto.columns.table import Table
from hitherto.columns.times import MICROS, ORDER_ONLY, Times
from hitherto.engine.identity import Identity
from hitherto.engine.rows import Lookback, Rows, Sources
from hitherto.errors import HistoryError
from hitherto.graph.binding import Historic
from hitherto.graph.graph import Graph
from hitherto.graph.node import Keys, Node, columns_of, descend, groupings_of
from hitherto.io.cells import describe_row
from hitherto.kernels.arrays import Ints
from hitherto.run.live.entities import (
    Entities,
    EntityRows,
    as_kept,
    has_no_time,
    limit_after,
    row_keys,
)
from hitherto.time.timeline import Timeline, timeline_of
from hitherto.time.windows import Window


class LiveRows(Rows):
    """Steps with the same keys may read a source from different groupings, so none share here."""

    def on_source(self, node: Node) -> Lookback:
        return self.sources.place(self, node)


class Sorted(LiveRows):
    """Rows that lie in timeline order already, in the same groups for every step."""

    def __init__(self, table: Table, offsets: Ints, sources: Sources) -> None:
        super().__init__(table, sources)
        time = table.time
        self.line = Timeline(table.n, offsets, time, None, time is not None, table.checkpoints)

    def timeline(self, keys: Keys) -> Timeline:
        return self.line


class Grouping:
    """The rows of one table, split into entities by `keys`, for some steps to read.

    Where steps with different keys nest, `keys` are those that they share. A lookup is a grouping
    with no steps and one row for each entity.

    Args:
        source: The table; None for the plan's own.
        steps: The outermost history steps that read it by these keys.
        looked_up: Of a lookup, the columns that are read.
    """

    def __init__(
        self, graph: Graph, source: str | None, steps: Sequence[Node], looked_up: Sequence[str] = ()
    ) -> None:
        self.graph, self.source, self.steps = graph, source, steps
        self.join = join = None if source is None else graph.roles.joins[source]
        self.keys, self.single = (
            _keys_of(steps[0]) if steps else (join.theirs if join else (), True)
        )
        self.id = graph.roles.id if join is None else join.id
        inner = list(descend(node for step in steps for node in step.reads))
        # The steps at any depth that read these rows, and those that read a source from them.
        self.history_nodes = [
            *steps,
            *(node for node in inner if node.reads_own and node not in steps),
        ]
        self.source_steps = [node for node in inner if node.source]
        self.nested = any(groupings_of(step.reads) for step in steps)
        self.folding = {node.step.key: node for node in self.history_nodes if _folds(node)}
        # What is computed from each row alone. A row that one of these refuses is not kept.
        self.checks = [node for node in inner if node.inputs and not groupings_of([node])]

        # The columns that say which row this is, and those whose values are read.
        by = graph.roles.by if join is None else self.keys
        keys = (key for node in self.history_nodes for key in _plain(node.keys))
        self.naming = list(dict.fromkeys([*by, *keys, *self.id]))
        read = sorted({*columns_of(inner), *looked_up})
        self.values = [name for name in read if name not in self.naming]
        self.blank = EntityRows(self._no_rows({*looked_up}, inner), 0, limit_after(0))
        by = tuple(name for name in by if name in self.blank.table.columns)
        is_series = not steps or (join is None and graph.schema.grid.is_series)
        self.identity = Identity(self.id, by, is_series)

    def rows(self, table: Table, offsets: Ints, sources: Sources) -> Rows:
        """Entities' rows, end to end, ready to be evaluated."""
        return Sorted(table, offsets, sources) if self.single else LiveRows(table, sources)

    def entities(self, history: Table, is_tail: bool = False) -> Entities:
        """A table's rows by entity. `is_tail` says that they are all that is left of more."""
        timeline = timeline_of(history, self.keys)
        keys = row_keys(history.select(self.keys).take(timeline.first_rows()), self.keys)
        table = history.select(self.blank.table.columns)
        table.checkpoints = {
            k: found for k, found in table.checkpoints.items() if k in self.folding
        }
        table.unread, offsets = None, timeline.offsets
        table = as_kept(table.take(timeline.sorted_rows()))
        return Entities(keys, offsets, np.diff(offsets) * is_tail, table)

    def last_checkpoint(self, rows: EntityRows, columns: Collection[str] | None = None) -> int:
        """The last row whose value in one of these columns is summed up already, or -1."""
        return max(
            (
                int(checkpoints.rows.max())
                for key, checkpoints in rows.table.checkpoints.items()
                if len(checkpoints.rows) and reads_any(self.folding[key], columns)
            ),
            default=-1,
        )

    def describe(self, row: Table) -> str:
        names = [name for name in self.id or self.keys if name in row.columns]
        return describe_row(Table(1, row.columns) if has_no_time(row) else row, names)

    def too_old(self, what: str, rows: EntityRows, first: int) -> HistoryError:
        """`first` is the place of the earliest row for which the call would have worked."""
        time, of = rows.table.time, f" of {self.source!r}" * (self.source is not None)
        since = ""
        if time is not None and first < rows.table.n:
            since = f", which allows this from {time.spell(first)} on"
        given = "history=, or with history=None to replay from the beginning"
        return HistoryError(
            f"{what} would need history older than what is kept{of}{since}. To go back that far, "
            f"start a new Live with the earlier rows as {'sources=' if of else given}."
        )

    def _no_rows(self, read: set[str], inner: list[Node]) -> Table:
        read |= {node.column for node in inner if node.column}
        read.update(name for node in self.source_steps for name in node.by)
        # A key that no step reads is the same in all of an entity's rows, and is left out. Rows
        # that are put with other entities', or found by their id, need it.
        is_implied = self.single and not self.id and not (self.source and self.steps)
        implied = set(self.keys) - read if is_implied else set()
        return no_rows(self.graph, self.source, sorted({*self.naming, *self.values} - implied))


def no_rows(graph: Graph, source: str | None, names: Sequence[str]) -> Table:
    """An empty table with these columns, and the time of the source or of the plan's own rows."""
    schema = graph.schema
    time, grid, ticks = schema.time, schema.grid, None
    if source is not None:
        time, grid = schema.times.get(source), schema.grid_of(source)
    if time is not None:
        unit = MICROS if time.kind is Kind.TIME else ORDER_ONLY
        ticks = Times(np.empty(0, np.int64), unit, time.zone, grid)
    return Table(0, {name: missing_of(schema.columns[name], 0) for name in names}, ticks)


def groupings_for(graph: Graph) -> list[Grouping]:
    """All that the features read: the plan's own rows, sources with a time, and lookups."""
    alike = defaultdict(list)
    for node in (*graph.history_nodes, *graph.source_nodes):
        alike[node.source, _keys_of(node)].append(node)
    found = [Grouping(graph, source, steps) for (source, _), steps in alike.items()]
    read = [*graph.columns, *(name for each in found for name in (*each.naming, *each.values))]
    return found + [Grouping(graph, name, [], own) for name, own in graph.lookups(read).items()]


def reads_any(node: Node, columns: Collection[str] | None) -> bool:
    """Whether a history step reads one of these columns of the rows that it looks back on."""
    return columns is None or not {*columns_of(node.reads), *_plain(node.keys)}.isdisjoint(columns)


def counts_rows(node: Node) -> bool:
    lengths = (r.over if isinstance(r, Window) else r.back for r in node.reaches)
    return any(span and span.rows for span in lengths) or any(r.delay.rows for r in node.reaches)


def _folds(node: Node) -> bool:
    return isinstance(node.bound, Historic) and node.bound.fold is not None


def _plain(keys: Keys) -> list[str]:
    return [key for key in keys if isinstance(key, str)]


def _keys_of(step: Node) -> tuple[tuple[str, ...], bool]:
    """The key columns that a step and all under it share, and whether they have no other keys."""
    every = [step.keys, *(node.keys for node in descend(step.reads) if node.reads_own)]
    shared = set(_plain(step.keys)).intersection(*map(_plain, every))
    return tuple(sorted(shared)), all(len(set(keys)) == len(shared) for keys in every)
