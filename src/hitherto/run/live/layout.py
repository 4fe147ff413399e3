"""What follows from the names in a live row, worked out once for each set of them."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from hitherto.columns.columns import missing_of
from hitherto.columns.names import find_name
from hitherto.columns.table import Table
from hitherto.columns.times import MICROS, Times
from hitherto.engine.history import refuse_unknown
from hitherto.engine.rows import Rows
from hitherto.errors import ColumnError, listing
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, columns_of
from hitherto.io.cells import reader_of
from hitherto.io.row_time import read_row_time


class Layout:
    def __init__(self, graph: Graph, labels: Sequence[Any]) -> None:
        self.graph = graph
        self.labels = {str(label): label for label in labels}
        roles, fields = graph.roles, graph.schema.columns
        by = roles.by if graph.history_nodes else ()
        found = {name: self._find(name) for name in graph.given([*graph.columns, *by])}
        self.readers = [
            (name, label, fields[name], reader_of(fields[name]))
            for name, label in found.items()
            if label is not None
        ]
        self.named = {name for name, *_ in self.readers}
        self.blanks = {name: missing_of(fields[name], 1) for name in found.keys() - self.named}
        self.time_names = roles.time if graph.reads_time else ()
        self.require([*self.time_names, *by])
        self.time_labels = list(map(self._find, self.time_names))

    def read(self, row: Mapping[Any, Any]) -> Table:
        """A table of one row, with a missing value for each column that the row lacks."""
        columns, time, field = self.blanks.copy(), None, self.graph.schema.time
        if self.time_labels and field is not None:
            values = [row[label] for label in self.time_labels]
            time = read_row_time(field, self.graph.schema.grid, self.time_names, values)
        for name, label, field, read in self.readers:
            columns[name] = read(field, row[label])
        return Table(1, columns, time)

    def require(self, names: Sequence[str]) -> None:
        for name in names:
            if self._find(name) is None:
                raise ColumnError(
                    f"The row has no {name!r}, only {listing(self.labels)}. "
                    "Add it, as None if its value is missing."
                )

    @cached_property
    def can_be_asked(self) -> bool:
        """Refuses a row that lacks a value which is known at its time and read from it."""
        graph = self.graph
        self.require(graph.given(graph.own_columns))
        absent = [name for name in self.blanks if not graph.roles.delay_of(name)]
        if absent:
            time = graph.schema.time
            clock = None if time is None else Times(np.zeros(1, np.int64), MICROS, time.zone)
            table = Table(
                1,
                {name: missing_of(graph.schema.columns[name], 1) for name in graph.history_columns},
                clock,
            )
            refuse_unknown(graph.history_nodes, Rows(table), np.array([0]), absent, slice(None))
        return True

    def unexpectedly_absent(self, history_nodes: Sequence[Node]) -> list[str]:
        """The columns that these steps read and the row lacks, unless they are merely late."""
        strays = self.labels.keys() - self.graph.schema.columns.keys() - {*self.time_names}
        return [
            name
            for name in columns_of(history_nodes)
            if name in self.blanks
            and (not self.graph.roles.delay_of(name) or get_close_matches(name, strays, 1, 0.85))
        ]

    def require_late(self, kept: Sequence[str]) -> None:
        """Refuse an update with none of the `kept` columns, whose value would be lost unseen."""
        if kept and self.named.isdisjoint(kept):
            roles = self.graph.roles
            if all(self._find(name) is None for name in (roles.target, *roles.delays) if name):
                raise ColumnError(
                    f"The row has nothing to update: it holds {listing(self.labels)}, and the "
                    f"plan keeps {listing(dict.fromkeys(kept))}. Spell the column as the plan does."
                )

    def _find(self, name: str) -> Any:
        """The row's spelling of a name, whatever its case or surrounding spaces."""
        own = name if name in self.labels else find_name(name, self.labels)
        return None if own is None else self.labels[own]
