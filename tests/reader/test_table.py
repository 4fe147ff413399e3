"""Large files, batches, and what is remembered for later files."""

import json
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import hitherto as ht
from hitherto.reader import TableReader, columnar


def long_file(usual, last, rows=100):
    return "n,x\n" + "".join(f"{n},{usual}\n" for n in range(rows)) + f"{rows},{last}\n"


@pytest.mark.parametrize(
    ("usual", "last", "first_value", "last_value"),
    [
        ("1", "1.6", 1.0, 1.6),
        ("1", "007", "1", "007"),
        ("1", " 07", "1", "07"),
        ("1", "12E3", "1", "12E3"),
        ("1", "NA", 1, None),
        ("1.5", '"1,234.5"', 1.5, 1234.5),
        ("1.5", "NaN", 1.5, None),
        ("", "rain", None, "rain"),
        ("N", "Y", False, True),
        ("no", "unsure", "no", "unsure"),
        ('"1,234"', '"1,5"', 1.234, 1.5),
        ("01/02/2024", "01/13/2024", date(2024, 1, 2), date(2024, 1, 13)),
        ('"a\n""b"",\nc"', '5" disk', 'a\n"b",\nc', '5" disk'),
    ],
)
def test_last_row_decides_for_all(saved, small_chunks, usual, last, first_value, last_value):
    path = saved(long_file(usual, last))
    whole, batches = ht.read(path), list(TableReader(path).batches())
    assert whole["x"].to_list() == [first_value] * 100 + [last_value]
    assert whole["n"].to_list() == list(range(101))
    assert len(batches) > 1
    assert_frame_equal(pl.concat(batches), whole)


@pytest.mark.parametrize("last", ["oops", "1,2", "1\n101", "1\nTotal,100"])
def test_late_fault_stops_before_the_first_batch(saved, small_chunks, last):
    line = 102 + last.count("\n")
    with pytest.raises(ht.FileError, match=f"line {line}: "):
        next(TableReader(saved(long_file("1.5", last))).batches())


def test_parquet_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(columnar, "BLOCK_CELLS", 8)
    pl.DataFrame({"t": range(20240101, 20240106), "x": 1.5}).write_parquet(path := tmp_path / "a")
    batches = list(TableReader(path, {"time": "t"}).batches())
    assert [batch.height for batch in batches] == [2, 2, 1]
    assert batches[-1].rows() == [(date(2024, 1, 5), 1.5)]


def test_only_needed_columns_can_fail(saved):
    path = saved("A,b,b,d\n1,1,1,01/02/2024\n2,2,2,01/03/2024\n3,oops,3,01/04/2024\n")
    frame = TableReader(path, needed=["a"]).read()
    assert frame.columns == ["A", "b", "d"]
    assert frame.rows() == [(1, None, None), (2, None, None), (3, None, None)]


def test_units_are_seen_in_columns_that_are_not_needed(saved):
    with pytest.raises(ht.FileError, match=r"line 2: .* look like units"):
        TableReader(saved("a,b\n,kg\n1,2\n3,4\n"), needed=["a"])
    assert TableReader(saved("a,b\n,hi\n1,ho\n3,ha\n"), needed=["a"]).read().height == 3


def test_later_file_is_read_alike(saved):
    head = "day;shop;land;price;open;note\n"
    rows = "12/01/2024;007;ZA;1,5;Y;hi\n13/01/2024;12;NA;-1;N;ho\n"
    first = TableReader(saved(head + rows), {"missing": -1})
    schema = first.read().schema
    reading = json.loads(json.dumps(first.reading))

    later = ht.read(saved(head + "01/02/2024;12;NA;1,234;N;\n"), **reading)
    assert later.rows() == [(date(2024, 2, 1), "12", "NA", 1.234, False, None)]
    with pytest.warns(ht.HithertoWarning, match="no rows"):
        assert ht.read(saved(head), **reading).schema == schema
    resaved = "day,shop,price\n2024-02-01,12,2.5\n2024-02-02,12,-1\n"
    with pytest.warns(ht.HithertoWarning, match="fits no value of column 'day'"):
        later = ht.read(saved(resaved), **reading)
    assert later.rows() == [
        (date(2024, 2, 1), "12", 2.5),
        (date(2024, 2, 2), "12", None),
    ]


@pytest.mark.parametrize("usual", ["12", "1.5"])
@pytest.mark.parametrize("missing", ['""', " ", "NaN"])
def test_late_missing_value_in_a_lone_column_is_a_row(read, small_chunks, usual, missing):
    values = read("x\n" + f"{usual}\n" * 200 + f"{missing}\n{usual}\n")["x"]
    assert values.to_list() == [float(usual)] * 200 + [None, float(usual)]


def test_spreadsheet_errors_alone_are_not_integers(saved):
    path = saved(long_file("#DIV/0!", "#DIV/0!"))
    for frame in (ht.read(path), *TableReader(path).batches()):
        assert (frame["x"].dtype, frame["x"].count()) == (pl.Float64, 0)


def test_line_of_a_fault_after_quoted_breaks_and_blank_rows(read, small_chunks):
    with pytest.raises(ht.FileError, match=r"line 302: .*'oops'"):
        read("note,x,y\n" + '"a\nb",1,2\n\n' * 100 + "c,oops,2\n")


def test_blank_line_in_a_lone_column_warns_wherever_a_chunk_ends(read, small_chunks):
    for above in range(97, 103):
        with pytest.warns(ht.HithertoWarning, match=f"line {above + 2}: blank lines"):
            read("x\n" + "1\n" * above + "\n" + "1\n" * 200)
