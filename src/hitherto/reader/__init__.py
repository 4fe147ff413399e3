"""Read tables as people save them: rightly, or not at all."""

import os
from collections.abc import Mapping, Sequence

import polars as pl

from hitherto.reader.options import merge_options
from hitherto.reader.table import TableReader

__all__ = ["TableReader", "merge_options", "read"]

Codes = str | float | Sequence[str | float]


def read(
    path: str | os.PathLike[str],
    missing: Codes | Mapping[str, Codes] | None = None,
    date_format: str | Mapping[str, str] | None = None,
    **options: object,
) -> pl.DataFrame:
    """Read CSV, Excel, Parquet, Arrow, JSON Lines or SQLite into a Polars frame, dates parsed.

    >>> import tempfile, pathlib
    >>> import hitherto as ht
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "prices.csv")
    ...     _ = path.write_text("day;shop;price\\n31.01.2024;007;1,5\\n01.02.2024;012;-200\\n")
    ...     ht.read(path, missing=-200).rows()
    [(datetime.date(2024, 1, 31), '007', 1.5), (datetime.date(2024, 2, 1), '012', None)]

    The whole of a column decides its type. Where a value could be read in two ways, or does not
    fit its column, the error gives the file, the line, the value and the options that settle it.

    Args:
        path: A file (zipped or not), a folder, a pattern such as `"logs/*.csv"`, or `"-"` for
            standard input. Several files become one table, with their names in a column.
        missing: Values that mean missing, besides the usual ones: `-200`, `["?", 999]`, or by
            column, `{"age": 0}`.
        date_format: Such as `"%d/%m/%Y"`, for all columns or by column. For numbers: `"epoch_s"`,
            `"epoch_ms"`, `"epoch_us"`, `"epoch_ns"` or `"excel"`.
        **options: For values: `time`, `time_zone`, `decimal`, `text`, `boolean`, `not_missing`,
            `flags` and `months`. For layout: `names`, `header`, `skip_lines`, `ragged`, `totals`,
            `separator` and `quote`. For the file: `encoding`, `sheet`, `table` and `file_column`.
            The manual's page on files and `hitherto inspect --help` explain each.
    """
    return TableReader(path, {"missing": missing, "date_format": date_format, **options}).read()
