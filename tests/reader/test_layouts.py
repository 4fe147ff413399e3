"""One table, saved in many ways."""

import csv
import gzip
import io
import json
import random
import sys
from datetime import date, datetime, time

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import hitherto as ht

CLEAN = "day,shop,id,price,open\n2024-01-31,Zürich,007,1234.5,true\n2024-02-01,Oslo,012,,false\n"
TABLE = pl.DataFrame(
    {
        "day": [date(2024, 1, 31), date(2024, 2, 1)],
        "shop": ["Zürich", "Oslo"],
        "id": ["007", "012"],
        "price": [1234.5, None],
        "open": [True, False],
    }
)
HEAD, FIRST, SECOND = CLEAN.splitlines()

SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "decimal comma": CLEAN.replace(",", ";").replace("1234.5", "1.234,5"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "currency": CLEAN.replace("1234.5", '"$1,234.50"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "big-endian UTF-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "title": "Sales, by shop\n\n" + CLEAN,
    "title with a lone quote": 'Sales of 5" disks\n' + CLEAN,
    "padded title": "Sales,,,,\nExported,2024-03-01,,,\n,,,,\n" + CLEAN,
    "comments": "# Exported: 2024-03-01\n# Source: tills\n" + CLEAN,
    "group names": "When,Where,,What,\n" + CLEAN,
    "empty rows": f"\n{HEAD}\n\n{FIRST}\n  \n,,,,\n{SECOND}\n,,\n,,,,,,,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "rows end in a separator": f"{HEAD}\n{FIRST},\n{SECOND},\n",
    "header ends in a separator": f"{HEAD},\n{FIRST}\n{SECOND}\n",
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "spaced quotes": "".join(f'"{line}" \n'.replace(",", '" , "') for line in CLEAN.splitlines()),
    "spellings": CLEAN.replace(",,", ",N/A,").replace("true", "YES").replace("false", "no"),
    "JSON Lines": TABLE.write_ndjson(),
    "JSON list": TABLE.write_json(),
}


@pytest.mark.parametrize("how", SAVED)
def test_same_table_however_saved(read, how):
    assert_frame_equal(read(SAVED[how]), TABLE)


def test_windows_1252_is_read_and_said(read):
    with pytest.warns(ht.HithertoWarning, match="Windows-1252.*Zürich"):
        assert_frame_equal(read(CLEAN.encode("cp1252")), TABLE)
    assert_frame_equal(read(CLEAN.encode("cp1252"), encoding="cp1252"), TABLE)


def test_named_encoding(read):
    assert read("店,数\n東京,1\n".encode("shift_jis"), encoding="shift_jis").rows() == [("東京", 1)]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED["gzip"])))
    assert_frame_equal(ht.read("-"), TABLE)


def test_quoted_text_is_kept_whole(read):
    text = 'n,"two\nlines",c\n1,"a, ""b""\nc",x\n2,5" disk,"Hi" she said\n'
    frame = read(text)
    assert frame.columns == ["n", "two\nlines", "c"]
    assert frame.rows() == [(1, 'a, "b"\nc', "x"), (2, '5" disk', '"Hi" she said')]


def test_unnamed_column_with_values_is_kept(read):
    assert read(",a\n0,x\n1,y\n").to_dict(as_series=False) == {"column_1": [0, 1], "a": ["x", "y"]}


def test_names_that_look_like_patterns(read):
    assert read("*,^a.*$,ab\n1,x,2.5\n").to_dicts() == [{"*_1": 1, "^a.*$_2": "x", "ab": 2.5}]


def test_table_of_text_alone(read):
    assert read("Staff\nname,town\nAda,\nBo,Rome\n").rows() == [("Ada", None), ("Bo", "Rome")]


def test_numbers_between_spaces(read):
    assert read("a b\n1 2\n3 4.5\n").rows() == [(1, 2), (3, 4.5)]
    assert read("name\nAda B 1\n").columns == ["name"]


def test_header_alone(read):
    with pytest.warns(ht.HithertoWarning, match="has column names but no rows"):
        frame = read("date,b\n")
    assert (frame.shape, frame["date"].dtype) == ((0, 2), pl.Date)


def test_lone_column(read):
    assert read('x\n1\n""\n3\n\n')["x"].to_list() == [1, None, 3]
    with pytest.warns(ht.HithertoWarning, match="line 3: blank lines"):
        assert read("x\n1\n\n3\n")["x"].to_list() == [1, 3]
    assert read("x\n1,5\n2\n", separator=";")["x"].to_list() == [1.5, 2]


def test_file_without_header(read):
    assert read("1,2\n3,4\n", names=["a", "b"]).to_dicts()[0] == {"a": 1, "b": 2}
    assert read("1,2\n3,4\n", header=0).to_dicts()[0] == {"column_1": 1, "column_2": 2}
    assert read("A,b\n3,4\n", names=["a", "b"]).rows() == [(3, 4)]
    assert read("p,q\n3,4\n", names=["a", "b"], header=1).rows() == [(3, 4)]
    assert read("land,2023\nfi,4\n", header=1).columns == ["land", "2023"]


def test_skipped_lines(read):
    text = "a,b\nm,kg\n1,2\n3,4\nSource: us\n\n"
    assert read(text, skip_lines=[2, -1]).rows() == [(1, 2), (3, 4)]


def test_parquet_keeps_its_types(tmp_path):
    table = TABLE.with_columns(code=pl.Series(["1", "NA"]), n=pl.Series([-200, 3], dtype=pl.Int16))
    table.write_parquet(path := tmp_path / "odd [1].parquet")
    assert_frame_equal(ht.read(path), table)
    assert ht.read(path, missing=-200)["n"].to_list() == [None, 3]


def test_json_with_uneven_objects(read):
    text = '{"a": 1, "b": {"c": true}}\n\n{"a": 2.5, "d": 12345678901234567890}\n'
    assert read(text).to_dicts() == [
        {"a": 1.0, "b.c": True, "d": None},
        {"a": 2.5, "b.c": None, "d": "12345678901234567890"},
    ]


def test_json_strings_stay_text_unless_they_are_times(read):
    first = {"a": "12", "b": "1.10", "c": "no", "d": " NA", "day": "2024-01-31", "n": 1, "l": [1]}
    second = {"a": "13", "b": "1.1", "c": None, "d": "", "day": "", "n": "NA", "l": ["1"]}
    text = f"{json.dumps(first)}\n{json.dumps(second)}\n"
    assert read(text).rows() == [
        ("12", "1.10", "no", " NA", date(2024, 1, 31), 1, "[1]"),
        ("13", "1.1", None, "", None, None, '["1"]'),
    ]
    told = read(text, decimal={"b": "."}, boolean="c", missing="13")
    assert told.select("a", "b", "c").rows() == [("12", 1.1, False), (None, 1.1, None)]


def test_quotes_among_mixed_line_ends(read):
    assert read('a,b\r\n1,"x,"\r\n2,"y"\n').rows() == [(1, "x,"), (2, "y")]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        shown = {date: "dd/mm/yy", time: "hh:mm", datetime: "dd/mm/yy hh:mm"}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                for place, cell in enumerate(row, 1):
                    style = shown.get(type(cell))
                    sheet.write(at, place, cell, style and book.add_format({"num_format": style}))
    return path


def test_workbook(tmp_path):
    rows = [["Sales"], [], TABLE.columns, TABLE.row(0), [], TABLE.row(1)]
    assert_frame_equal(ht.read(workbook(tmp_path / "a.xlsx", notes=[["Hi"]], data=rows)), TABLE)


def test_workbook_cells_are_exact(tmp_path):
    rows = [
        (time(18), datetime(2024, 1, 2, 3, 4), 1.25e-11),
        (time(0), datetime(2024, 1, 3), 1 / 3),
    ]
    assert ht.read(workbook(tmp_path / "a.xlsx", data=[["t", "at", "x"], *rows])).rows() == rows


def test_workbook_with_two_tables(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", old=[["a", "b"], [1, 2]], new=[["a", "b"], [3, "?!"], [5, 6]]
    )
    with pytest.raises(ht.FileError, match=r"'old', 'new'.*sheet="):
        ht.read(path)
    assert ht.read(path, sheet=1).rows() == [(1, 2)]
    with pytest.raises(ht.FileError, match=r"row 2: column 'b'.*'\?!'"):
        ht.read(path, sheet="new")
    assert ht.read(path, sheet="new", skip_lines=[2]).rows() == [(5, 6)]


def test_folder_and_pattern(saved, tmp_path):
    saved("a,b\n1,01/02/2024\n", "logs/10.csv")
    saved("B;A;\n13/02/2024;2,5;\n", "logs/9.csv")
    saved("", "logs/_SUCCESS")
    rows = [(date(2024, 2, 13), 2.5, "9.csv"), (date(2024, 2, 1), 1.0, "10.csv")]
    assert ht.read(tmp_path / "logs").rows() == rows
    assert ht.read(tmp_path / "logs/*.csv", file_column="from").columns == ["B", "A", "from"]
    saved("a,c\n1,2\n", "logs/11.csv")
    with pytest.raises(ht.FileError, match=r"11\.csv and .* different columns.*'B', 'c'"):
        ht.read(tmp_path / "logs")


def test_any_text_that_the_csv_module_writes(read, small_chunks):
    chance, text = random.Random(0), io.StringIO()
    notes = ["".join(chance.choices('ab ,"\né', k=chance.randint(0, 90))) for _ in range(150)]
    rows = [(n, f"a{note}z") for n, note in enumerate(notes)]
    csv.writer(text).writerows([("n", "note"), *rows])
    assert read(text.getvalue()).rows() == rows


def test_rows_first_read_as_numbers_keep_their_spelling_as_text(read, small_chunks):
    cells = [*range(10, 200), "007", *["+5", "12"] * 200]
    rows = "".join(f"{cell},1\n" for cell in cells)
    assert read("id,n\n" + rows)["id"].to_list() == [*map(str, cells)]


@pytest.mark.parametrize("space", [" ", "\t", "\x85", "\xa0", "\u1680", "\u2003", "\u3000"])
def test_a_late_space_is_stripped(read, small_chunks, space):
    value = "ab"
    for padded in (space + value, value + space, f'"{value}{space}"'):
        rows = f"{value},b\n" * 100 + f"{padded},b\n"
        for encoding in (None, "utf-8"):
            table = read("x,y\n" + rows, separator=",", encoding=encoding)
            assert table["x"].to_list() == [value] * 101


@pytest.mark.parametrize("separator", ";\t|")
def test_separator_beside_paragraphs(read, separator):
    table = pl.DataFrame({"n": range(20), "note": "\n".join(["well, so it goes"] * 7), "tag": "a"})
    assert_frame_equal(read(table.write_csv(separator=separator)), table)


@pytest.mark.parametrize(("cell", "value"), [(' "a"', "a"), ('"a" ', "a"), ('5"', '5"')])
def test_a_lone_odd_quote_wherever_a_chunk_starts(read, small_chunks, cell, value):
    for above in range(32, 36):
        frame = read("x,y\n" + '"b",1\n' * above + f"{cell},2\n" + '"b",1\n' * 5)
        assert frame["x"].to_list() == ["b"] * above + [value] + ["b"] * 5
