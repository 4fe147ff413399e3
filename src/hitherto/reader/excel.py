"""A workbook's sheet as a block of text cells, so that it is read by the same rules as CSV."""

from collections.abc import Collection

import fastexcel
import polars as pl

from hitherto.columns.names import name_key
from hitherto.errors import FileError, did_you_mean, listing
from hitherto.reader.header import SAMPLE_ROWS, find_header
from hitherto.reader.options import Options, option
from hitherto.reader.sources import Block, Source

# A cell that holds only a time of day falls on the eve of the workbook's first day.
_NO_DATE = r"^(1899-12-3[01]|1904-01-01) "


def read_sheet(
    source: Source, options: Options, needed: Collection[str] | None
) -> tuple[list[str], list[Block]]:
    try:
        book = fastexcel.read_excel(source.read())
        name, texts = _choose_sheet(source, book, options.sheet)
        numbers = _load(book, name, "float")
    except fastexcel.FastExcelError as error:
        raise FileError(
            f"{source.label} is not a workbook that can be read: {str(error).splitlines()[0]}. "
            "Unpack it if it is an archive, or remove its password."
        ) from error
    source.notes["sheet"] = name
    cells = pl.DataFrame([_exact(*pair) for pair in zip(texts, numbers, strict=True)])
    skipped = [line - 1 if line > 0 else cells.height + line for line in options.skip_lines]
    cells = cells.select(pl.when(~pl.int_range(pl.len()).is_in(skipped)).then(pl.all()))
    # Empty columns beside the table are not part of it.
    cells = pl.DataFrame([column for column in cells if column.count()])

    first = max(options.header or 1, 1)
    top = cells.slice(first - 1, SAMPLE_ROWS).rows()
    rows = {at: [(cell or "").strip() for cell in row] for at, row in enumerate(top, first)}
    header = find_header(source, rows, options, needed, "row")
    if len(header.names) != cells.width:
        raise FileError(f"{source.label} has {cells.width} columns, not {len(header.names)}.")
    body = cells[header.start - 1 :]
    cells = pl.DataFrame(dict(zip(header.names, map(_tidy_times, body), strict=True)))
    return header.names, [Block(source, cells, lambda row: header.start + row, "row")]


def _load(book: fastexcel.ExcelReader, name: str, dtype: "fastexcel.DType") -> pl.DataFrame:
    return pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype))


def _choose_sheet(
    source: Source, book: fastexcel.ExcelReader, wanted: str | int | None
) -> tuple[str, pl.DataFrame]:
    names = book.sheet_names
    if wanted is not None:
        found = [name for name in names if name_key(name) == name_key(str(wanted))]
        found += [name for at, name in enumerate(names, 1) if str(at) == str(wanted)]
        if not found:
            raise FileError(
                f"{source.label} has no sheet {wanted!r}. {did_you_mean(wanted, names)}"
            )
        return found[0], _load(book, found[0], "string")
    sheets = {name: _load(book, name, "string") for name in names}
    # Notes take one column or one row.
    tables = [name for name, cells in sheets.items() if min(cells.shape) > 1]
    tables = tables or [name for name, cells in sheets.items() if cells.height]
    if len(tables) > 1:
        raise FileError(
            f"{source.label} has tables on the sheets {listing(tables)}. "
            f"Choose one, as in {option('sheet', tables[0])}."
        )
    if not tables:
        raise FileError(f"{source.label} is empty.")
    return tables[0], sheets[tables[0]]


def _exact(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, fastexcel rounds numbers to nine decimals."""
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, texts).alias(texts.name)


def _tidy_times(cells: pl.Series) -> pl.Series:
    """Dates and times of day both arrive as datetimes."""
    stamps = cells.filter(cells.str.contains(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"))
    if stamps.is_empty():
        return cells
    if stamps.str.contains(_NO_DATE).all():
        return cells.str.replace(_NO_DATE, "")
    if stamps.str.ends_with(" 00:00:00").all():
        return cells.str.strip_suffix(" 00:00:00")
    return cells
