"""A file, read as a fitted plan expects it, in chunks that can be gone through twice."""

import tempfile
from collections.abc import Iterator, Mapping
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from hitherto.core.fields import NUMERIC, Kind
from hitherto.io.read import Table, merge_options
from hitherto.plan import Plan


class Source:
    """The columns that a plan uses, under its own reading options and then those `given`."""

    def __init__(self, plan: Plan, path: str | PathLike[str], given: Mapping[str, Any]) -> None:
        graph = plan.fitted.graph
        roles, time, fields = graph.roles, graph.schema.time, graph.schema.columns.values()
        # Text has no types of its own, so what the plan was fitted on settles how it is read.
        expected = {"time": roles.time if time is not None and time.kind is Kind.TIME else None}
        if Path(str(path)).suffix.lower() not in (".parquet", ".pq"):
            texts = [f for f in fields if f.kind not in NUMERIC and f.kind is not Kind.TIME]
            expected["text"] = tuple(f.name for f in texts if f.name not in roles.time)
            expected["boolean"] = tuple(f.name for f in fields if f.kind is Kind.FLAG)
        options = merge_options(expected, plan.reading, given)
        self.table = Table(path, options, [*roles.labels, *graph.sources])
        self.is_parquet = all(s.notes.get("format") == "Parquet" for s in self.table.sources)
        zones = {field.name: field.zone for field in fields}
        if time is not None:
            zones[roles.time[0]] = time.zone
        self._zones = {name.strip().casefold(): zone for name, zone in zones.items() if zone}

    @property
    def files(self) -> list[Path]:
        return [each.content for each in self.table.sources if isinstance(each.content, Path)]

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
            and (zone := self._zones.get(name.strip().casefold()))
            and not zone.startswith("UTC")
        )


class Spool:
    """Frames that are costly to make, kept in a nameless file from their first use on."""

    def __init__(self, frames: Iterator[pl.DataFrame], folder: Path) -> None:
        self._frames, self._sizes = frames, list[int]()
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115

    def __iter__(self) -> Iterator[pl.DataFrame]:
        self._file.seek(0)
        for size in self._sizes:
            yield pl.read_ipc_stream(BytesIO(self._file.read(size)))
        for frame in self._frames:
            content = frame.write_ipc_stream(None, compression="lz4").getbuffer()
            self._sizes.append(self._file.write(content))
            yield frame

    def close(self) -> None:
        self._file.close()
