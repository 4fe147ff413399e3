"""Write a table, whole or batch by batch, as Parquet or as CSV that suits a spreadsheet."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

from hitherto.errors import FileError
from hitherto.io.atomic import atomic, check_target

Writer = Callable[[pl.DataFrame, Iterator[pl.DataFrame], Path], None]

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def write_table(table: pl.DataFrame | Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> int:
    """Write a frame, or frames of one schema in turn, and return the number of rows.

    The extension picks the format. The file appears whole or not at all.
    """
    writer = check_output(path)
    rows = 0

    def counted() -> Iterator[pl.DataFrame]:
        nonlocal rows
        for batch in [table] if isinstance(table, pl.DataFrame) else table:
            rows += batch.height
            yield batch

    batches = counted()
    first = next(batches, None)
    if first is None:
        raise FileError(f"Cannot write {path}: there is no table to write.")
    empty, batches = first.clear(), chain([first], batches)
    del first
    with atomic(path) as temporary:
        writer(empty, batches, temporary)
    return rows


def check_output(path: str | os.PathLike[str]) -> Writer:
    """The writer for `path`. Call it before long work, to hear of a bad path at once."""
    writers: dict[str, Writer] = {
        ".parquet": _write_parquet,
        ".pq": _write_parquet,
        ".csv": partial(_write_csv, separator=","),
        ".tsv": partial(_write_csv, separator="\t"),
    }
    suffix = Path(path).suffix.lower()
    if suffix not in writers:
        raise FileError(f"Cannot write {path}: end its name in .parquet, .csv or .tsv.")
    check_target(path)
    return writers[suffix]


def _write_parquet(empty: pl.DataFrame, batches: Iterator[pl.DataFrame], path: Path) -> None:
    # Polars would wrap an error from the batches in one of its own.
    failures: list[BaseException] = []

    def source(*_: object) -> Iterator[pl.DataFrame]:
        try:
            yield from batches
        except BaseException as error:
            failures.append(error)

    try:
        register_io_source(source, schema=empty.schema).sink_parquet(path)
    except pl.exceptions.ComputeError as error:  # How Polars reports a full disk.
        raise OSError(str(error)) from error
    if failures:
        raise failures[0]


def _write_csv(
    empty: pl.DataFrame, batches: Iterator[pl.DataFrame], path: Path, separator: str
) -> None:
    for name, dtype in empty.schema.items():
        if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
            raise FileError(f"CSV cannot hold column {name!r}, of type {dtype}. Write Parquet.")
    header = pl.DataFrame(
        [[re.sub(_FORMULA, r"'\1", name) for name in empty.columns]], orient="row"
    )
    cells = [_cell(pl.nth(place), dtype) for place, dtype in enumerate(empty.dtypes)]
    with path.open("wb") as file:
        # Without the byte-order mark, Excel reads UTF-8 as Windows-1252.
        header.write_csv(file, include_bom=True, include_header=False, separator=separator)
        for batch in batches:
            batch.select(cells).write_csv(
                file,
                include_header=False,
                separator=separator,
                datetime_format="%Y-%m-%d %H:%M:%S%.f",
                time_format="%H:%M:%S%.f",
                # A lone missing value would otherwise be a blank line, which readers skip.
                null_value='""' if empty.width == 1 else "",
            )


def _cell(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return column.cast(pl.String).str.replace(_FORMULA, "'${1}")
    if dtype.is_float():
        return column.fill_nan(None)
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f%:z")
    if dtype == pl.Duration:
        return column.dt.to_string("iso")
    return column
