"""A workbook's sheet as a block of text cells, so that it is read by the same rules as CSV."""

import zipfile
import zlib
from collections.abc import Collection

import fastexcel
import polars as pl

from hitherto.columns.names import name_key
from hitherto.errors import FileError
from hitherto.reader.header import SAMPLE_ROWS, find_header
from hitherto.reader.input_files import Block, InputFile
from hitherto.reader.options import Options
from hitherto.reader.workbook import Workbook

# A cell that holds only a time of day falls on the eve of the workbook's first day.
_NO_DATE = r"^(1899-12-3[01]|1904-01-01) "
_STAMP = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"
_UNREADABLE = fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError, SyntaxError


def read_sheet(
    source: InputFile, options: Options, needed: Collection[str] | None
) -> tuple[list[str], list[Block]]:
    source.unit = "row"
    source.check_gzip()
    data = source.read()
    try:
        parts, book = Workbook(source.label, data), fastexcel.read_excel(data)
        sheet = _choose_sheet(source, book, parts, options.sheet)
        pairs = zip(pl.DataFrame(sheet), _load(book, sheet.name, "float"), strict=True)
        cells = pl.DataFrame([_with_durations(book, sheet.name, _exact(*pair)) for pair in pairs])
        # Text that looks like a number is no truth value, but a number is.
        numbers = _load(book, sheet.name, "boolean").select(pl.all().is_not_null())
        if merged := parts.merged(sheet.name):
            left = sheet.selected_columns[0].absolute_index
            cells, numbers = (_fill_merged(each, merged, left) for each in (cells, numbers))
        may_be_merged = parts.hides_merged_rows()
    except _UNREADABLE as error:
        raise FileError(
            f"{source.label} is not a workbook that can be read: {str(error).splitlines()[0]}. "
            "Save it again, without a password."
        ) from error
    source.starts_in_1904 = parts.starts_in_1904
    for span in options.skipped(lambda: numbers.height):
        is_skipped = pl.int_range(1, pl.len() + 1).is_between(span.start, span.stop, "left")
        cells = cells.select(pl.when(~is_skipped).then(pl.all()))
    # Empty columns beside the table are not part of it.
    cells = pl.DataFrame([column for column in cells if column.count()])

    first = options.header or 1
    top = cells.slice(first - 1, SAMPLE_ROWS).select(pl.all().str.strip_suffix(" 00:00:00")).rows()
    rows = {at: [(cell or "").strip() for cell in row] for at, row in enumerate(top, first)}
    header = find_header(source, rows, options, needed)
    if len(header.names) != cells.width:
        raise FileError(f"{source.label} has {cells.width} columns, not {len(header.names)}.")
    start = header.start
    body = dict(zip(header.names, cells[start - 1 :], strict=True))
    cells = pl.DataFrame({name: _tidy_times(column) for name, column in body.items()})
    marks = {name: numbers[each.name].to_list()[start - 1 :] for name, each in body.items()}
    block = Block(source, cells, range(start, start + cells.height), True, marks)
    # Where merged cells cannot be placed, an empty cell under a value may be part of one.
    for name in cells.columns if may_be_merged else ():
        gaps = (cells[name].is_null() & cells[name].shift().is_not_null())[block.filled]
        if gaps.any() and (needed is None or name_key(name) in needed):
            cause = f"column {name!r} is empty here, and the workbook has merged cells, "
            cause += "which can be read only in .xlsx. Save it as .xlsx."
            raise block.error(block.filled.filter(gaps)[0], cause)
    return header.names, [block]


def _fill_merged(
    cells: pl.DataFrame, merged: list[tuple[int, int, int]], left: int
) -> pl.DataFrame:
    """A merged range holds its value in its first cell. Put it in each of its rows."""
    rows = {at - left: list(range(cells.height)) for at, _, _ in merged}
    for at, top, end in merged:
        rows[at - left][top : end + 1] = [top] * (min(end + 1, cells.height) - top)
    return pl.DataFrame([each[rows[at]] if at in rows else each for at, each in enumerate(cells)])


def _with_durations(book: fastexcel.ExcelReader, sheet: str, cells: pl.Series) -> pl.Series:
    """As text, 36 hours are a date in 1900. Write such a column as 36:00:00."""
    early = cells.str.contains(_STAMP) & (cells < "1930")
    # Within one day, they are taken as times of day.
    if cells.filter(early).str.contains("^(1899-12-31|1904-01-01) ").all():
        return cells
    row = early.arg_true()[0]
    one = book.load_sheet(sheet, header_row=None, skip_rows=row, n_rows=1, use_columns=[cells.name])
    if one.selected_columns[0].dtype != "duration":
        return cells
    ticks = _load(book, sheet, "duration")[cells.name].dt.total_milliseconds()
    size, sign = ticks.abs(), (ticks < 0).replace_strict({True: "-", False: ""})
    rest = size.cast(pl.Datetime("ms")).dt.to_string(":%M:%S%.3f")
    return (sign + (size // 3_600_000).cast(pl.String) + rest).fill_null(cells).alias(cells.name)


def _load(book: fastexcel.ExcelReader, name: str, dtype: "fastexcel.DType") -> pl.DataFrame:
    return pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype))


def _choose_sheet(
    source: InputFile, book: fastexcel.ExcelReader, parts: Workbook, wanted: str | int | None
) -> fastexcel.ExcelSheet:
    names = book.sheet_names
    if wanted is not None:
        numbered = {str(at): name for at, name in enumerate(names, 1)}
        name = str(wanted) if str(wanted) in names else numbered.get(str(wanted), str(wanted))
        names = [source.choose("sheet", names, name)]
    for name in names:
        parts.check_size(name)
    sheets = {x: book.load_sheet(x, header_row=None, skip_rows=0, dtypes="string") for x in names}
    # Notes take one column or one row.
    tables = [name for name, sheet in sheets.items() if min(sheet.height, sheet.width) > 1]
    if not (tables := tables or [name for name, sheet in sheets.items() if sheet.height]):
        raise FileError(f"{source.label} is empty.")
    return sheets[source.choose("sheet", tables, None)]


def _exact(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, fastexcel rounds numbers to nine decimals."""
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, texts).alias(texts.name)


def _tidy_times(cells: pl.Series) -> pl.Series:
    """Dates and times of day both arrive as datetimes."""
    stamps = cells.filter(cells.str.contains(_STAMP))
    if stamps.is_empty():
        return cells
    if stamps.str.contains(_NO_DATE).all():
        return cells.str.replace(_NO_DATE, "")
    if stamps.str.ends_with(" 00:00:00").all():
        return cells.str.strip_suffix(" 00:00:00")
    return cells
