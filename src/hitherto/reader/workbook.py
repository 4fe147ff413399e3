"""What fastexcel does not tell of a workbook: its first day, merged cells and size."""

import io
import re
import struct
import zipfile
from functools import reduce
from xml.etree import ElementTree

from hitherto.errors import FileError

MAX_CELLS = 100_000_000

_SPAN = rb'ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"'
# The part that says whether days count from 1904, and how, in xlsx, ods, xlsb and xls.
_IN_1904 = {
    "xl/workbook.xml": rb'date1904="(1|true)"',
    "content.xml": rb'null-date [^>]*"1904-',
    # BrtWbProp follows the version, and the lowest bit after its length is set.
    "xl/workbook.bin": rb"(?s)\A(?>.*?\x99\x01).[%b]" % re.escape(bytes(range(1, 256, 2))),
    # A Date1904 record of 1, and the CalcPrecision record that must follow it.
    "xls": rb"\x22\0\x02\0\x01\0\x0e\0\x02\0",
}


class Workbook:
    def __init__(self, label: str, data: bytes) -> None:
        self.label, self._data = label, data
        self._zip = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        self.starts_in_1904 = any(re.search(_IN_1904[name], self._part(name)) for name in _IN_1904)

    def merged(self, sheet: str) -> list[tuple[int, int, int]]:
        """The first column, first row and last row, from 0, of an xlsx sheet's merged ranges."""
        found = re.findall(rb"mergeCell " + _SPAN, self._sheet(sheet))
        return [(_number(at) - 1, int(top) - 1, int(end) - 1) for at, top, _, end in found]

    def hides_merged_rows(self) -> bool:
        """Whether any sheet of an xls, xlsb or ods file merges cells of several rows."""
        # A MergeCells record: its length and count, then each range's two rows and two columns.
        for found in re.finditer(rb"(?s)\xe5\0(?=....)", data := self._part("xls")):
            size, count = struct.unpack_from("<HH", data, found.end())
            starts = range(found.end() + 4, found.end() + size, 8) if size == 2 + 8 * count else ()
            if any(data[at : at + 2] != data[at + 2 : at + 4] for at in starts):
                return True
        # In xlsb, a BrtMergeCell record whose first and last rows differ.
        span = rb'(?s)rows-spanned="(?!1")|\xb0\x01\x10(...\0)(?!\1)...\0..\0\0..\0\0'
        names = self._zip.namelist() if self._zip else []
        sheets = (name for name in names if re.fullmatch(r"content\.xml|.*sheets/\w+\.bin", name))
        return any(re.search(span, self._part(name)) for name in sheets)

    def check_size(self, sheet: str) -> None:
        """An xlsx sheet is loaded as a full grid, however few of its cells are filled."""
        text, width, height = self._sheet(sheet), 0, 0
        stated = re.search(rb"dimension " + _SPAN, text[:4096])
        if stated and _number(stated[3]) * int(stated[4]) <= MAX_CELLS:
            return
        for cell in re.finditer(rb'c r="([A-Z]+)(\d+)"[^>/]*>(?!</)', text):
            width, height = max(width, _number(cell[1])), max(height, int(cell[2]))
        if width * height > MAX_CELLS:
            raise FileError(
                f"Sheet {sheet!r} of {self.label} spans {height:,} rows and {width:,} columns, "
                f"past the limit of {MAX_CELLS:,} cells. Clear the cells outside the table, or "
                "save it as CSV."
            )

    def _part(self, name: str) -> bytes:
        if not self._zip:
            return self._data if name == "xls" else b""
        return self._zip.read(name) if name in self._zip.namelist() else b""

    def _sheet(self, name: str) -> bytes:
        """The XML of an xlsx sheet. Other kinds of workbook have none."""
        book, links = (
            ElementTree.fromstring(self._part(part) or "<none/>")
            for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        )
        sheets = (each for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
        ids = [value for each in sheets for key, value in each.items() if key.endswith("}id")]
        target = "".join(link.get("Target", "") for link in links if link.get("Id") in ids)
        return self._part(target[1:] if target.startswith("/") else f"xl/{target}")


def _number(letters: bytes) -> int:
    return reduce(lambda total, letter: total * 26 + letter - 64, letters, 0)
