"""The live history of some steps: a track for each entity."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column, Text, missing_of, take
from hitherto.columns.fields import Kind
from hitherto.columns.table import Table, concat
from hitherto.columns.times import MICROS, ORDER_ONLY, Times
from hitherto.engine.demand import tail
from hitherto.engine.rows import Lookback, Rows, Sources, Subset
from hitherto.errors import HistoryError
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, columns_of, descend, groupings_of
from hitherto.io.cells import describe_row, plain_key, plain_values
from hitherto.kernels.arrays import Ints
from hitherto.run.live.track import Key, Sorted, Track, Tracks, keys_of
from hitherto.run.live.trimming import trimmed
from hitherto.run.partition import numbered, numbers_of, shared_keys
from hitherto.time.queries import Queries
from hitherto.time.timeline import timeline_of

_ONE_ROW = np.array([0, 1])


def is_single(history_nodes: Sequence[Node]) -> bool:
    """Whether these steps, and all under them, mean the same by an entity."""
    nodes = [node for node in descend(history_nodes) if node.reads_own]
    return len({frozenset(node.keys) for node in nodes}) == 1 and nodes[0].keys == nodes[0].by


class Store:
    """Steps that share their keys. Where groupings nest, a track holds several entities."""

    def __init__(self, graph: Graph, history_nodes: Sequence[Node], sources: Sources) -> None:
        self.history_nodes, self.sources = history_nodes, sources
        self.keys, self.single = shared_keys(history_nodes), is_single(history_nodes)
        self.nested = any(groupings_of(node.reads) for node in history_nodes)
        nodes = list(descend(history_nodes))
        self.folding = {node.step.key: node for node in nodes if node.reads_own}
        # What the steps compute from each row alone. A row that one of these refuses is not kept.
        self.checks = [
            node for node in nodes if node.inputs and not any(n.reaches for n in descend([node]))
        ]
        # The columns that say which row this is, and those whose values are read.
        groupings = [graph.roles.by, *groupings_of(history_nodes)]
        self.naming = list(dict.fromkeys(name for by in groupings for name in by))
        read = {node.column for node in nodes}.union(*(node.by for node in nodes if node.source))
        self.values = [name for name in columns_of(history_nodes) if name not in self.naming]
        implied = set(self.keys) - read if self.single else set()
        fields, time = graph.schema.columns, graph.schema.time
        columns = {
            name: missing_of(fields[name], 0)
            for name in (*self.naming, *self.values)
            if name not in implied
        }
        ticks = None
        if time is not None:
            unit = MICROS if time.kind is Kind.TIME else ORDER_ONLY
            ticks = Times(np.empty(0, np.int64), unit, time.zone, graph.schema.grid)
        self.blank = Track(Table(0, columns, ticks))
        self.tracks: dict[Key, Track] = {}

    def fill(self, history: Table, is_tail: bool) -> None:
        """Start from these rows. `is_tail` says that they are all that is left of more."""
        timeline = timeline_of(history, self.keys)
        offsets, firsts = timeline.offsets, timeline.first_rows()
        values = [plain_values(take(history.columns[name], firsts)) for name in self.keys]
        keys = keys_of(values, len(firsts))
        table = history.select(self.blank.table.columns)
        table.checkpoints = {
            key: checkpoints
            for key, checkpoints in table.checkpoints.items()
            if key in self.folding
        }
        table = table.take(timeline.sorted_rows())
        table.columns = {name: _as_kept(column) for name, column in table.columns.items()}
        self.tracks = self.trim(Tracks(keys, offsets, np.diff(offsets) * is_tail, table)).apart()

    def trim(self, tracks: Tracks) -> Tracks:
        return trimmed(tracks, self.history_nodes, self._rows)

    def find(self, row: Table) -> tuple[Key, Track]:
        key = tuple([plain_key(row.columns[name]) for name in self.keys])
        return key, self.tracks.get(key, self.blank)

    def seen_from(self, row: Table) -> Lookback | Rows:
        """How a row sees its entity's past: one answer, or rows that give one for each step."""
        _, track = self.find(row)
        at = track.place(row.time)
        if at < track.settled:
            raise self.too_old(track, row, "The features of the row")
        table = track.spliced(row, at, track.table.n)
        if not self.single:
            return Subset(row, Rows(table, self.sources), np.array([at]))
        time = row.time
        if table.time is not None and time is not None and table.time.unit != time.unit:
            time = time.in_unit(table.time.unit)
        offsets, position = _indices(table.n, at)
        events = Sorted(table, offsets, self.sources)
        return Lookback(events, Queries(events.line, 1, offsets, _ONE_ROW, time, position), None)

    def with_row(self, key: Key, track: Track, row: Table) -> Track | None:
        """The track once it has seen the row; None if nothing will ever read so old a row."""
        at = track.place(row.time)
        late = at < track.settled
        if late and (self.nested or at <= self.last_seed(track)):
            raise self.too_old(track, row, "The row")
        grown = Track(track.spliced(row, at, at), track.settled + late, track.limit)
        if late and not at:
            rows = self._rows(numbered(grown.table), np.array([0, grown.table.n]))
            if numbers_of(tail(self.history_nodes, rows))[0]:
                return None
        if grown.table.n < grown.limit:
            return grown
        tracks = Tracks.of({key: grown}, grown.table)
        return trimmed(tracks, self.history_nodes, self._rows).apart()[key]

    def last_seed(self, track: Track, columns: Collection[str] | None = None) -> int:
        """The last row whose value in one of these columns is summed up already, or -1."""
        return max(
            (
                int(checkpoints.rows.max())
                for key, checkpoints in track.table.checkpoints.items()
                if columns is None or not self.folding[key].columns.isdisjoint(columns)
            ),
            default=-1,
        )

    def too_old(self, track: Track, row: Table, what: str) -> HistoryError:
        kept = track.table.time
        since = "" if kept is None else f", which is complete from {kept.spell(track.settled - 1)}"
        return HistoryError(
            f"{what}{describe_row(row, self.keys)} would need history older than what is kept"
            f"{since}. To go back that far, start a new Live with the earlier rows as history=, "
            "or with history=None to replay from the beginning."
        )

    def _rows(self, table: Table, offsets: Ints) -> Rows:
        return Sorted(table, offsets, self.sources) if self.single else Rows(table, self.sources)


@lru_cache(4096)
def _indices(n: int, at: int) -> tuple[Ints, Ints]:
    """The offsets of one group of `n` rows, and a position in it. Nothing writes to either."""
    return np.array([0, n]), np.array([at])


def _as_kept(column: Column) -> Column:
    """In the form that a row's own values come in, to which they are quickest to add."""
    if isinstance(column, np.ndarray):
        return column if column.dtype == np.float64 else concat([column, np.empty(0)])
    return as_categories(column) if isinstance(column, Text) else column
