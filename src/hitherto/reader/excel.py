"""A workbook's sheet as a block of text cells, so that it is read by the same rules as CSV."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection
from datetime import time
from itertools import product

import fastexcel
import polars as pl
from python_calamine import CalamineError, load_workbook

from hitherto.columns.names import name_key
from hitherto.errors import FileError
from hitherto.reader.header import SAMPLE_ROWS, find_header
from hitherto.reader.input_files import Block, InputFile, as_text
from hitherto.reader.options import Options

# The part that says whether days count from 1904, and how, in xlsx, ods, xlsb and xls.
_IN_1904 = {
    "xl/workbook.xml": rb'date1904="(1|true)"',
    "content.xml": rb'null-date [^>]*"1904-',
    # BrtWbProp follows the version, and the lowest bit after its length is set.
    "xl/workbook.bin": rb"(?s)\A(?>.*?\x99\x01).[%b]" % re.escape(bytes(range(1, 256, 2))),
    # A Date1904 record of 1, and the CalcPrecision record that must follow it.
    "xls": rb"\x22\0\x02\0\x01\0\x0e\0\x02\0",
}
_UNREADABLE = CalamineError, fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, OverflowError


def read_sheet(
    source: InputFile, options: Options, needed: Collection[str] | None
) -> tuple[list[str], list[Block]]:
    source.unit = "row"
    source.check_gzip()
    data = source.read()
    try:
        parts = {"xls": data}
        if data.startswith(b"PK"):
            book = zipfile.ZipFile(io.BytesIO(data))
            parts = {name: book.read(name) for name in book.namelist() if name in _IN_1904}
        # python-calamine cannot list the merged cells of an ods file.
        columns = _columns(source, data, options.sheet, merges="content.xml" not in parts)
    except _UNREADABLE as error:
        raise FileError(
            f"{source.label} is not a workbook that can be read: {str(error).splitlines()[0]}. "
            "Save it again, with no password and no stray cells far from the table."
        ) from error
    source.starts_in_1904 = any(re.search(_IN_1904[name], parts[name]) for name in parts)
    height = len(columns[0])
    for span, column in product(options.skipped(lambda: height), columns):
        for row in range(span.start - 1, min(span.stop - 1, height)):
            column[row] = None
    # Empty columns beside the table are not part of it.
    columns = [column for column in columns if column.count(None) < height]

    first = options.header or 1
    top = enumerate(zip(*(x[first - 1 :][:SAMPLE_ROWS] for x in columns), strict=True), first)
    rows = {at: [(as_text(cell) or "").strip() for cell in row] for at, row in top}
    header = find_header(source, rows, options, needed)
    if len(header.names) != len(columns):
        raise FileError(f"{source.label} has {len(columns)} columns, not {len(header.names)}.")
    body = {name: x[header.start - 1 :] for name, x in zip(header.names, columns, strict=True)}
    block = Block.of(source, body, range(header.start, height + 1), is_last=True)
    # Where merged cells cannot be placed, an empty cell under a value may be part of one.
    hides_merges = re.search(rb'rows-spanned="(?!1")', parts.get("content.xml", b""))
    for cells in block.cells if hides_merges else ():
        gaps = block.filled.filter((cells.is_null() & cells.shift().is_not_null())[block.filled])
        if len(gaps) and (needed is None or name_key(cells.name) in needed):
            cause = f"column {cells.name!r} is empty here, and the workbook has merged cells, "
            raise block.error(gaps[0], f"{cause}which cannot be read in .ods. Save it as .xlsx.")
    return header.names, [block]


def _columns(
    source: InputFile, data: bytes, wanted: str | int | None, merges: bool
) -> list[list[object]]:
    """The values of the wanted sheet, or of the only one with a table, from its cell A1 on."""
    book = load_workbook(io.BytesIO(data))
    names = book.sheet_names
    if wanted is not None:
        numbered = {str(at): name for at, name in enumerate(names, 1)}
        name = str(wanted) if str(wanted) in names else numbered.get(str(wanted), str(wanted))
        names = [source.choose("sheet", names, name)]
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=merges) for name in names}
    # Notes take one column or one row.
    tables = [name for name, sheet in sheets.items() if min(sheet.height, sheet.width) > 1]
    if not (tables := tables or [name for name, sheet in sheets.items() if sheet.height]):
        raise FileError(f"{source.label} is empty.")
    sheet = sheets[source.choose("sheet", tables, None)]
    rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    columns = [[*map(_plain, each)] for each in zip(*rows, strict=True)]
    if any(time in map(type, column) for column in columns):
        _mend_early_dates(columns, data, sheet.name)
    # A merged range holds its value in its first cell. Put it in each of its rows.
    for (top, left), (end, _) in sheet.merged_cell_ranges if merges else ():
        for column in columns[left : left + 1]:
            column[top : end + 1] = column[top : top + 1] * len(column[top : end + 1])
    return columns


def _plain(value: object) -> object:
    """A workbook holds every number as a float."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    return str(value).lower() if isinstance(value, bool) else value


def _mend_early_dates(columns: list[list[object]], data: bytes, name: str) -> None:
    """python-calamine gives a date before the workbook's first day as a time of day."""
    book = fastexcel.read_excel(data)
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    for about, texts in zip(sheet.selected_columns, pl.DataFrame(sheet), strict=True):
        column = columns[about.absolute_index]
        # fastexcel puts a true time of day on day 0.
        for row, text in enumerate(texts):
            if isinstance(column[row], time) and not text.startswith(("1899-12-3", "1904-01-01")):
                column[row] = text.removesuffix(" 00:00:00")
