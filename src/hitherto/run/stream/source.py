"""Files, read as a plan expects them."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from hitherto.columns.fields import Kind
from hitherto.columns.names import name_key
from hitherto.errors import FileError
from hitherto.io.column_uses import column_uses
from hitherto.plan import Plan
from hitherto.reader import Table, merge_options

T = TypeVar("T")

FilePath = str | os.PathLike[str]


class Source:
    """The columns that a plan uses, under its own reading options and then those `given`."""

    def __init__(self, plan: Plan, path: FilePath, given: Mapping[str, Any]) -> None:
        self.plan, is_fitted = plan, plan.__sklearn_is_fitted__()
        graph = plan.fitted.graph if is_fitted else plan.resolve()
        roles, time = graph.roles, graph.schema.time if is_fitted else None
        fields = dict(graph.schema.columns) if is_fitted else {}
        expected: dict[str, Any] = {"time": roles.time}
        # Text has no types of its own, so what the plan was fitted on settles how it is read.
        if not _names_parquet(path):
            others = [field for field in fields.values() if field.name not in roles.time]
            expected["text"] = [field.name for field in others if field.sort == "text"]
            expected["boolean"] = [field.name for field in others if field.kind is Kind.FLAG]
        options = merge_options(plan.reading, expected, given)
        if time is not None:
            fields[roles.time[0]] = time
            if not graph.schema.grid.is_dated:  # Numbers may look like dates.
                options.pop("time")
        needed = [*roles.named, *graph.given(graph.columns)]
        self.table = Table(path, options, needed, column_uses(graph, fields))
        self.is_parquet = all(s.notes.get("format") == "Parquet" for s in self.table.sources)
        self._zones = {name_key(name): field.zone for name, field in fields.items()}

    @property
    def files(self) -> list[Path]:
        return [each.content for each in self.table.sources if isinstance(each.content, Path)]

    @property
    def reading(self) -> dict[str, Any]:
        """Once read, the options that read another file alike. A fitted plan's types stand."""
        found = self.table.reading
        return found | {"text": None} if self.plan.__sklearn_is_fitted__() else found

    def read(self) -> pl.DataFrame:
        return self._in_zones(self.table.read())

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


def read_alike(
    plan: Plan,
    data: FilePath,
    history: FilePath | None,
    given: Mapping[str, Any],
    take: Callable[[Source], T],
) -> tuple[T, pl.DataFrame | None, dict[str, Any]]:
    """What `take` reads of the data; the history; and the options that read later files alike.

    Either file may be the one that shows an id to have leading zeros, or which comes first in
    a date.
    """
    earlier = None
    learned: dict[str, Any] = {}
    if history:
        with suppress(FileError):  # It is raised again below, unless the data settles it.
            source = Source(plan, history, given)
            earlier, learned = source.read(), source.reading
    source = Source(plan, data, merge_options(given, learned))
    taken, reading = take(source), source.reading
    if history and (earlier is None or reading.get("text") != learned.get("text")):
        source = Source(plan, history, merge_options(given, reading))
        earlier, reading = source.read(), source.reading
    return taken, earlier, reading


def _names_parquet(path: FilePath) -> bool:
    names = os.listdir(path) if os.path.isdir(str(path)) else [str(path)]  # noqa: PTH112, PTH208
    return any(name.lower().endswith((".parquet", ".pq")) for name in names)
