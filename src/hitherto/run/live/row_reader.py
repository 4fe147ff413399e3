"""Reads what is passed to a `Live` into tables of one row."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NoReturn

import numpy as np

from hitherto.columns.columns import Column, missing_of
from hitherto.columns.fields import Kind
from hitherto.columns.names import find_name
from hitherto.columns.table import Table
from hitherto.engine.demand import rows_read
from hitherto.engine.rows import Rows
from hitherto.errors import ColumnError, listing, warn
from hitherto.graph.graph import Graph, Schema
from hitherto.io.cells import reader_of
from hitherto.io.frames import Frame
from hitherto.io.row_time import read_row_time
from hitherto.run.live.entities import as_kept, row_key, sliced
from hitherto.run.live.grouping import Grouping, no_rows
from hitherto.run.live.state import StateView

_MOST_READERS = 256


class LiveTable:
    """A table whose rows a `Live` takes: the plan's own, or a source's."""

    def __init__(self, graph: Graph, source: str | None, groupings: Sequence[Grouping]) -> None:
        self.graph, self.source = graph, source
        self.groupings = [each for each in groupings if each.source == source]
        self.join = join = None if source is None else graph.roles.joins[source]
        self.id = self.groupings[0].id if self.groupings else ()
        self.naming = list(dict.fromkeys(name for g in self.groupings for name in g.naming))
        self.values = list(dict.fromkeys(name for g in self.groupings for name in g.values))
        self.columns = [*self.naming, *self.values, *(graph.columns if join is None else ())]
        # The lookups that give some of the columns, and the columns that a row holds itself.
        found = {} if join and join.is_lookup else graph.lookups(self.columns)
        self.lookups = [(g, found[n]) for n in found for g in groupings if g.source == n]
        self.given = self.given_for(self.columns)
        schema = graph.schema
        self.time, self.grid = schema.time, schema.grid
        self.time_names = graph.roles.time if graph.reads_time else ()
        if join is not None:
            self.time, self.grid = schema.times.get(join.name), schema.grid_of(join.name)
            self.time_names = join.time if self.groupings else ()
        self._readers: dict[tuple[Any, ...], RowReader] = {}

    def given_for(self, columns: Sequence[str]) -> list[str]:
        return self.graph.given(columns) if self.lookups else list(dict.fromkeys(columns))

    def required(self, call: str) -> list[str]:
        """The columns that a row must hold, for `"features"`, `"observe"` or `"update"`."""
        graph = self.graph
        if call == "update" and self.id:
            return list(self.id)
        names = list(graph.roles.by) if self.join is None and self.groupings else []
        if call != "update":
            names += self.naming if call == "observe" else self._read_at_once()
        return list(dict.fromkeys([*self.time_names, *self.given_for(names)]))

    def _read_at_once(self) -> list[str]:
        """The columns whose values go into a row's own features."""
        graph = self.graph
        if not (prompt := [name for name in self.values if not graph.roles.delay_of(name)]):
            return graph.own_columns
        time = no_rows(graph, None, []).time
        columns = {name: self.missing(name) for name in self.columns}
        alone = Table(1, columns, None if time is None else time.like(np.zeros(1, np.int64)))
        read = rows_read(graph.history_nodes, Rows(alone), np.array([0]))
        return [*graph.own_columns, *(name for name in prompt if read[name].any())]

    def bare(self, name: str) -> str:
        """A column's name as a row spells it."""
        return name if self.join is None else self.join.bare(name)

    def missing(self, name: str) -> Column:
        return missing_of(self.graph.schema.columns[name], 1)

    def reader(self, labels: tuple[Any, ...]) -> "RowReader":
        if (reader := self._readers.get(labels)) is None:
            if len(self._readers) >= _MOST_READERS:
                self._readers = {}
            reader = self._readers[labels] = RowReader(self, labels)
        return reader

    def look_up(self, row: Table, view: StateView) -> Table:
        """Add the columns that lookups give."""
        for lookup, names in self.lookups:
            assert lookup.join is not None
            found = view.get(lookup, row_key(row, lookup.join.ours)).table
            for name in names:
                row.columns[name] = found.columns[name] if found.n else self.missing(name)
        return row


class RowReader:
    """Reads rows that have the same names. What follows from those is worked out once."""

    def __init__(self, table: LiveTable, labels: Sequence[Any]) -> None:
        self.table, fields = table, table.graph.schema.columns
        self.labels = {str(label): label for label in labels}
        found = {name: self._find(name) for name in table.given}
        self.cells = [
            (name, label, fields[name], reader_of(fields[name]))
            for name, label in found.items()
            if label is not None
        ]
        held = {name for name, *_ in self.cells}
        self.blanks = {name: table.missing(name) for name in found.keys() - held}
        # The columns that such a row holds, or that its lookups give it.
        self.named = held | {c for c in table.columns if held.issuperset(table.given_for([c]))}
        self.time_labels = list(map(self._find, table.time_names))
        self._passed: set[Callable[[RowReader], None]] = set()

    def check(self, for_call: Callable[["RowReader"], None]) -> "RowReader":
        """Run one of the `for_` checks, unless rows with these names have passed it."""
        if for_call not in self._passed:
            for_call(self)
            self._passed.add(for_call)
        return self

    def read(self, row: Mapping[Any, Any]) -> Table:
        """A table of one row, with a missing value for each column that the row lacks."""
        columns, time, table = self.blanks.copy(), None, self.table
        if self.time_labels and table.time is not None:
            values = [None if label is None else row[label] for label in self.time_labels]
            if table.join is not None and _is_date(values):
                self._refuse_dates()
            time = read_row_time(table.time, table.grid, table.time_names, values)
        for name, label, field, read in self.cells:
            columns[name] = read(field, row[label])
        return Table(1, columns, time)

    def read_frame(self, frame: Frame) -> Iterator[Table]:
        """Its rows, as `read` would give them. The columns are checked at once."""
        table = self.table
        fields = {table.bare(name): field for name, _, field, _ in self.cells}
        time = [] if None in self.time_labels else list(map(table.bare, table.time_names))
        if table.join and len(time) == 1 and frame.column(time[0])[0].is_date:
            self._refuse_dates()
        whole = as_kept(frame.read(fields, time, Schema(fields, table.time, table.grid))[0])
        whole.columns = {name: whole.columns[table.bare(name)] for name, *_ in self.cells}
        no_time = None
        if table.time_names and table.time is not None:
            no_time = read_row_time(table.time, table.grid, table.time_names, [None])
        rows = (sliced(whole, place, place + 1) for place in range(frame.n))
        return (Table(1, self.blanks | row.columns, row.time or no_time) for row in rows)

    def for_features(self) -> None:
        """Refuses a row that lacks a value which is known at its time and read from it."""
        self._require(self.table.required("features"))

    def for_observe(self) -> None:
        table, roles = self.table, self.table.graph.roles
        self._require(table.required("observe"))
        strays = self.labels.keys() - set(map(table.bare, (*table.given, *table.time_names)))
        absent = [
            table.bare(name)
            for name in table.given_for(table.values)
            if name in self.blanks
            and (not roles.delay_of(name) or get_close_matches(table.bare(name), strays, 1, 0.85))
        ]
        if absent:
            warn(
                f"The row has no {listing(absent)}, which is kept as missing until it is "
                "updated. Check its spelling; if it comes late, pass None or declare a delay=."
            )

    def for_update(self) -> None:
        """Refuses a row with none of the columns that are kept, whose value would be lost."""
        table, roles = self.table, self.table.graph.roles
        self._require(table.required("update"))
        kept = table.given_for([*table.values, *(table.naming if table.id else ())])
        kept = [
            name for name in (*kept, *table.time_names * bool(table.id)) if name not in table.id
        ]
        late = (roles.target, *roles.delays) if table.join is None else ()
        if kept and all(self._find(name) is None for name in (*kept, *late) if name):
            raise ColumnError(
                f"The row has nothing to update: it holds {listing(self.labels)}, and the plan "
                f"keeps {listing(map(table.bare, kept))}. Spell the column as the plan does."
            )

    def _require(self, names: Sequence[str]) -> None:
        for name in names:
            if self._find(name) is None:
                only = f", only {listing(self.labels)}" * bool(self.labels)
                raise ColumnError(
                    f"The row has no {self.table.bare(name)!r}{only}. "
                    "Add it, as None if its value is missing."
                )

    def _find(self, name: str) -> Any:
        """The row's spelling of a name, whatever its case or surrounding spaces."""
        name = self.table.bare(name)
        own = name if name in self.labels else find_name(name, self.labels)
        return None if own is None else self.labels[own]

    def _refuse_dates(self) -> None:
        time = self.table.time
        if time is not None and time.kind is Kind.TIME and not time.is_date:
            raise ColumnError(
                f"{time.name!r} is a date, but the plan was fitted on times of day, and a date "
                "does not say when its row became known. Pass the time, or fit again."
            )


def is_one_row(given: object) -> bool:
    """A dict, or anything like one, such as a pandas Series."""
    return type(given) is dict or (hasattr(given, "keys") and not hasattr(type(given), "columns"))


def refuse_as_row(given: object) -> NoReturn:
    raise ColumnError(
        "Expected one row as a dict of its values by name, a list of such rows, or a frame, "
        f"not {type(given).__name__}."
    )


def _is_date(values: Sequence[Any]) -> bool:
    first = values[0]
    is_text = isinstance(first, str) and len(first) == len("2024-01-31") and first[4] == "-"
    return len(values) == 1 and (is_text or type(first) is dt.date)
