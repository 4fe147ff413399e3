"""What fastexcel does not tell of an xlsx workbook: its first day, merged cells and size."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from html import unescape

from hitherto.errors import FileError
from hitherto.reader.sources import Source

MAX_CELLS = 100_000_000

_SPAN = rb'ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"'


class Workbook:
    """The parts of an xlsx file. For other kinds of workbook it has none."""

    def __init__(self, source: Source, data: bytes) -> None:
        self.source = source
        self._zip = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        self._book = self._part("xl/workbook.xml").decode(errors="replace")
        self.starts_in_1904 = bool(re.search(r'date1904="(1|true)"', self._book))

    def merged(self, sheet: str) -> list[tuple[int, int, int]]:
        """Each merged range's first column, first row and last row, from 0."""
        found = re.findall(rb"mergeCell " + _SPAN, self._sheet(sheet))
        return [(_number(at) - 1, int(top) - 1, int(end) - 1) for at, top, _, end in found]

    def first_column(self, sheet: str) -> int:
        """The first column that holds a value, from 0. fastexcel counts columns from it."""
        return min((column for column, _ in _values(self._sheet(sheet))), default=1) - 1

    def check_size(self, sheet: str) -> None:
        """A sheet is loaded as a full grid, however few of its cells are filled."""
        text = self._sheet(sheet)
        stated = re.search(rb"dimension " + _SPAN, text[:4096])
        if stated and _number(stated[3]) * int(stated[4]) <= MAX_CELLS:
            return
        width = height = 0
        for column, row in _values(text):
            width, height = max(width, column), max(height, row)
        if width * height > MAX_CELLS:
            raise FileError(
                f"Sheet {sheet!r} of {self.source.label} spans {height:,} rows and {width:,} "
                f"columns, past the limit of {MAX_CELLS:,} cells. Clear the cells outside the "
                "table, or save it as CSV."
            )

    def _part(self, name: str) -> bytes:
        return self._zip.read(name) if self._zip and name in self._zip.namelist() else b""

    def _sheet(self, name: str) -> bytes:
        links = _tags(
            self._part("xl/_rels/workbook.xml.rels").decode(errors="replace"), "Relationship"
        )
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        ids = {sheet.get("name"): sheet.get("id") for sheet in _tags(self._book, "sheet")}
        target = targets.get(ids.get(name), "")
        return self._part(target[1:] if target.startswith("/") else f"xl/{target}")


def _tags(text: str, name: str) -> list[dict[str, str]]:
    """The attributes of each such element."""
    return [
        {key: unescape(value) for key, value in re.findall(r'(\w+)="([^"]*)"', tag)}
        for tag in re.findall(rf"<(?:\w+:)?{name} [^<]*", text)
    ]


def _values(sheet: bytes) -> Iterator[tuple[int, int]]:
    """The column and row of each cell that is not empty, from 1."""
    for found in re.finditer(rb'c r="([A-Z]+)(\d+)"[^>/]*>(?!</)', sheet):
        yield _number(found[1]), int(found[2])


def _number(letters: bytes) -> int:
    return reduce(lambda total, letter: total * 26 + letter - 64, letters, 0)
