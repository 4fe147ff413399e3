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
        **options: See below.

    Keyword Args:
        time (str | list[str]): The time column, read as time even if it holds numbers such as
            `19580329` or seconds since 1970.
        time_zone (str): Where times without an offset were recorded, and the local time in which
            to show those with one (otherwise UTC).
        decimal (str | dict): `"."` or `","`, for values such as `1,234` that can be read both ways.
        text (list[str]): Columns to keep as text.
        boolean (list[str]): Columns to read as true and false.
        not_missing (list[str] | dict): Usual spellings of missing, such as `"NA"`, that are values.
        names (list[str]): Column names, for a file that has none.
        header (int): The line that holds the column names, from 1, or 0 for none.
        skip_lines (list): Lines to leave out, from 1. The last is -1. `"5:9"` is lines 5 to 9,
            and `"5:"` runs to the end.
        ragged (str): `"pad"` if rows may lack their last fields, or have more than the header.
        flags (list[str]): Marks to drop after numbers, as in `8.9*` or `16.3 p`.
        months (list[str]): The twelve months' names, for a language that is not known.
        totals (str): `"drop"` or `"keep"` a last row labelled Total.
        separator (str): The character between fields, or `"spaces"`, `"2spaces"` or `"tabs"`
            for runs of them.
        quote (str): `"none"` if quotes are plain text.
        encoding (str): Needed for any but UTF-8, UTF-16 and Windows-1252.
        sheet (str | int): A workbook's sheet, by name or by number from 1.
        table (str): A table of a SQLite file, or a file in a zip, if there are several.
        file_column (str): The column for file names; `"file"` for a folder or a pattern.
    """
    return TableReader(path, {"missing": missing, "date_format": date_format, **options}).read()
