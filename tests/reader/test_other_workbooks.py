"""Merged cells and day counts in xls, xlsb and ods.

Each holds the rows `shop, date`, `a, 1 January 2024` and `(empty), 2 January 2024`, with the dates
as bare day counts. Either the two shops' cells are merged, or days count from 1904 and two cells of
an empty row are merged. The xls files were written with xlwt.
"""

import struct
import zipfile
from datetime import date
from pathlib import Path

import pytest

import hitherto as ht


def packed(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def xls(folder, rows, in_1904):
    return Path(__file__).with_name("workbooks") / ("from_1904.xls" if in_1904 else "merged.xls")


def ods(folder, rows, in_1904):
    def cell(value):
        if value is None:
            return "<table:table-cell/>" if in_1904 else "<table:covered-table-cell/>"
        kind = "string" if isinstance(value, str) else "float"
        span = 1 + (value == "a" and not in_1904)
        return (
            f'<table:table-cell office:value-type="{kind}" table:number-rows-spanned="{span}" '
            f'office:{"string-" * (kind == "string")}value="{value}"/>'
        )

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    start = '<table:null-date table:date-value="1904-01-01"/>' * in_1904
    content = f'<office:spreadsheet>{start}<table:table table:name="a">{body}</table:table>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": content + "</office:spreadsheet>",
    }
    return packed(folder / "a.ods", parts)


def xlsb(folder, rows, in_1904):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + (
            bytes([len(body)]) + body
        )

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    sheet = record(129) + record(148, struct.pack("<4I", 0, 2, 0, 1)) + record(145)
    for at, row in enumerate(rows):
        sheet += record(0, struct.pack("<I13x", at))
        for place, value in enumerate(row):
            if isinstance(value, str):
                sheet += record(6, struct.pack("<I4x", place) + text(value))
            elif value:
                sheet += record(5, struct.pack("<I4xd", place, value))
    span = (5, 5, 0, 1) if in_1904 else (1, 2, 0, 0)
    sheet += record(146) + record(176, struct.pack("<4I", *span)) + record(130)
    book = record(131) + record(153, struct.pack("<I8x", 0x10020 + in_1904))
    book += record(156, bytes(8) + text("r") + text("a")) + record(144) + record(132)
    link = '<Relationship Id="r" Type="{}" Target="{}"/>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": link.format(f"{kinds}/officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": book,
        "xl/_rels/workbook.bin.rels": link.format(f"{kinds}/worksheet", "worksheets/sheet1.bin"),
        "xl/worksheets/sheet1.bin": sheet,
    }
    for name in ("_rels/.rels", "xl/_rels/workbook.bin.rels"):
        parts[name] = f"<Relationships>{parts[name]}</Relationships>"
    return packed(folder / "a.xlsb", parts)


def table(first):
    return [["shop", "date"], ["a", first], [None, first + 1]]


@pytest.mark.parametrize("write", [xls, xlsb, ods])
def test_day_counts_from_1904(tmp_path, write):
    frame = ht.read(write(tmp_path, table(45292 - 1462), in_1904=True))
    assert frame.rows() == [("a", date(2024, 1, 1)), (None, date(2024, 1, 2))]


@pytest.mark.parametrize("write", [xls, xlsb])
def test_merged_rows(tmp_path, write):
    frame = ht.read(write(tmp_path, table(45292), in_1904=False))
    assert frame.rows() == [("a", date(2024, 1, 1)), ("a", date(2024, 1, 2))]


def test_merged_rows_of_ods_are_refused_where_they_may_hide_a_value(tmp_path):
    path = ods(tmp_path, table(45292), in_1904=False)
    with pytest.raises(ht.FileError, match=r"row 3: column 'shop' is empty.*merged.*\.xlsx"):
        ht.read(path)
    assert ht.read(path, skip_lines=[3]).rows() == [("a", date(2024, 1, 1))]
