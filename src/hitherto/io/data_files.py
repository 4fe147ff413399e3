"""A plan's data and sources as files, read as the plan expects them."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import polars as pl

from hitherto.columns.fields import Field, Kind
from hitherto.columns.names import name_key
from hitherto.errors import FileError
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.roles import Roles
from hitherto.graph.sources import source_of
from hitherto.graph.step import Step, as_step
from hitherto.io.column_uses import ColumnUses
from hitherto.io.frames import Frame
from hitherto.reader import TableReader, merge_options
from hitherto.reader.guesses import Use

T = TypeVar("T")
Name = TypeVar("Name", str, str | None)

FilePath = str | os.PathLike[str]
Options = Mapping[str, Any]


class FileFrame(Frame):
    """A source's table, with the options that read its next file alike. `fit` saves them."""

    def __init__(self, data: pl.DataFrame, reading: Options) -> None:
        super().__init__(data)
        self.reading = reading


@dataclass
class Expected:
    """What a plan says of its files: which columns it reads, as what, and which keys must match.

    Columns have their full names, and a table is a source's name, or None for the plan's own.
    """

    roles: Roles
    columns: ColumnUses
    schema: Schema | None = None
    # The keys that some table holds as text, and that every file must therefore.
    text: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, roles: Roles, features: Any, known: object = ()) -> "Expected":
        """For a plan that is yet to be fitted, whose features and `known` may hold `Columns`."""
        steps = [*map(as_step, [features] if isinstance(features, str | Step) else features)]
        return cls(roles, ColumnUses(roles, steps, known))

    @classmethod
    def fitted(cls, graph: Graph) -> "Expected":
        return cls(graph.roles, ColumnUses(graph.roles, graph.steps), graph.schema)

    def open(
        self,
        path: FilePath,
        table: str | None = None,
        saved: Options | None = None,
        typed: Options | None = None,
        also: Mapping[str, Use] = {},
    ) -> "DataFile":
        """A table's file, under the `saved` options, what the plan implies, then those `typed`.

        Args:
            also: Further columns to read, and as what.
        """
        schema, time = self.schema, self._time(table)
        fields = {} if schema is None else self._within(table, schema.columns)
        implied: dict[str, Any] = {"time": time}
        # Text has no types of its own, so what the plan was fitted on settles how it is read.
        if not _names_parquet(path):
            others = {name: each for name, each in fields.items() if name not in time}
            implied["text"] = [name for name, each in others.items() if each.sort == "text"]
            implied["text"] += self._within(table, dict.fromkeys(sorted(self.text)))
            implied["boolean"] = [name for name, each in others.items() if each.kind is Kind.FLAG]
        if schema is not None and table is not None:
            saved = merge_options(schema.readings.get(table), saved)
        options = merge_options(saved, implied, typed)
        if schema is not None and time:
            if stamp := schema.time if table is None else schema.times.get(table):
                fields[time[0]] = stamp
            if not schema.grid.is_dated:  # Numbers may look like dates.
                options.pop("time")
        uses = self._within(table, self.columns.uses)
        named = {*map(name_key, uses)}
        uses |= {name: use for name, use in also.items() if name_key(name) not in named}
        uses |= {name: Use.VALUE for name, each in fields.items() if each.kind is Kind.REAL}
        needed = None if self.columns.may_read_any else list(uses)
        return DataFile(TableReader(path, options, needed, uses), fields, schema is not None)

    def share_text(self, table: str | None, frame: Frame) -> None:
        """Note which keys a table holds as text, so that "001" elsewhere is not read as 1."""
        for group in self.columns.key_groups:
            for name in self._within(table, dict.fromkeys(group)):
                if frame.find(name) and _holds_text(frame, name):
                    self.text |= group

    def lacks_text(self, table: str | None, frame: Frame) -> bool:
        """Whether a table that was read has numbers for a key that is text in another."""
        names = self._within(table, dict.fromkeys(self.text))
        return any(frame.find(name) and not _holds_text(frame, name) for name in names)

    def _time(self, table: str | None) -> list[str]:
        join = None if table is None else self.roles.joins[table]
        return list(self.roles.time if join is None else map(join.bare, join.time))

    def _within(self, table: str | None, named: Mapping[str, T]) -> dict[str, T]:
        """One table's entries, under the names that its file has."""
        prefix, joins = "" if table is None else f"{table}.", self.roles.joins
        return {n.removeprefix(prefix): v for n, v in named.items() if source_of(n, joins) == table}


class DataFile:
    """A file, folder or pattern, opened but not yet read."""

    def __init__(self, table: TableReader, fields: Mapping[str, Field], is_fitted: bool) -> None:
        self.table, self._is_fitted = table, is_fitted
        self.is_parquet = all(s.notes.get("format") == "Parquet" for s in table.sources)
        self._zones = {name_key(name): each.zone for name, each in fields.items()}

    @property
    def reading(self) -> dict[str, Any]:
        """Once read, the options that read another file alike. A fitted plan's types stand."""
        found = self.table.reading
        return found | {"text": None} if self._is_fitted else found

    def read(self) -> pl.DataFrame:
        return self._in_zones(self.table.read())

    def frame(self) -> FileFrame:
        return FileFrame(self.read(), self.reading)

    def batches(self) -> Iterator[pl.DataFrame]:
        return map(self._in_zones, self.table.batches())

    def _in_zones(self, frame: pl.DataFrame) -> pl.DataFrame:
        """An offset in text, such as +01:00, names an instant but no zone."""
        if self.is_parquet:
            return frame
        return frame.with_columns(
            pl.col(name).dt.convert_time_zone(zone)
            for name, dtype in frame.schema.items()
            if getattr(dtype, "time_zone", None) == "UTC"
            and (zone := self._zones.get(name_key(name)))
            and not zone.startswith("UTC")
        )


def names_in(path: FilePath, options: Options) -> list[str]:
    """A file's column names, for which none of its values is checked."""
    return next(TableReader(path, options, needed=()).batches()).columns


def read_with_keys_alike(
    expected: Expected,
    readers: Mapping[Name, Callable[[], Frame]],
    done: Iterable[tuple[str | None, Frame]] = (),
) -> dict[Name, Frame]:
    """Each table in turn, and again if a later one shows its keys to be text.

    Args:
        readers: For each table, a function that reads it through `expected.open`.
        done: Pairs of a table and its frame, for those that are no files.
    """
    for pair in done:
        expected.share_text(*pair)
    frames = {}
    for table, read in readers.items():
        frames[table] = read()
        expected.share_text(table, frames[table])
    for table, read in readers.items():
        if expected.lacks_text(table, frames[table]):
            frames[table] = read()
    return frames


def read_with_history(
    open_file: Callable[[FilePath, Options], DataFile],
    data: FilePath,
    history: FilePath | None,
    typed: Options,
    take: Callable[[DataFile], T],
) -> tuple[T, pl.DataFrame | None, dict[str, Any]]:
    """What `take` reads of the data; the history; and the options that read later files alike.

    Either file may be the one that shows an id to have leading zeros, or which comes first in
    a date.
    """
    earlier = None
    learned: dict[str, Any] = {}
    if history:
        with suppress(FileError):  # It is raised again below, unless the data settles it.
            file = open_file(history, typed)
            earlier, learned = file.read(), file.reading
    file = open_file(data, merge_options(typed, learned))
    taken, reading = take(file), file.reading
    if history and (earlier is None or reading.get("text") != learned.get("text")):
        file = open_file(history, merge_options(typed, reading))
        earlier, reading = file.read(), file.reading
    return taken, earlier, reading


def _holds_text(frame: Frame, name: str) -> bool:
    series = frame.series(name)
    if isinstance(series, pl.Series):
        return series.dtype in (pl.String, pl.Categorical, pl.Enum)
    return frame.column(name)[0].sort == "text"


def _names_parquet(path: FilePath) -> bool:
    names = os.listdir(path) if os.path.isdir(str(path)) else [str(path)]  # noqa: PTH112, PTH208
    return any(name.lower().endswith((".parquet", ".pq")) for name in names)
