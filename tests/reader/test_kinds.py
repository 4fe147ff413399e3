"""Aligned text, headers of several kinds, periods, percentages and far years."""

from datetime import date, datetime, timedelta

import pytest

import hitherto as ht
from hitherto.cli import main
from hitherto.reader import TableReader


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("  a   b\n  1   2.5\n 10  ---\n", [(1, 2.5), (10, None)]),
        ("a b  \n1 2.5  \n10 3  \n", [(1, 2.5), (10, 3)]),
        ("# Made, by hand\na    b\n1  2,5\n10   3\n", [(1, 2.5), (10, 3)]),
        ("#---\na  b\n1  2\n", [(1, 2)]),
        ("a\t\tb\nlong name\t2\nx\t\t3\n", [("long name", 2), ("x", 3)]),
        ("a\tb\nx,y,z\t2\nu,v,w\t3\n", [("x,y,z", 2), ("u,v,w", 3)]),
        ('"a" "b"\n"New York" 2\n"Oslo" 3\n', [("New York", 2), ("Oslo", 3)]),
        ("a          b\nNew York   2\nOslo       3\n", [("New York", 2), ("Oslo", 3)]),
        ("a                 b\n2024-01-31 10:00  2\n", [(datetime(2024, 1, 31, 10), 2)]),
    ],
)
def test_runs_between_fields(read, text, rows):
    frame = read(text)
    assert (frame.columns, frame.rows()) == (["a", "b"], rows)


@pytest.mark.parametrize("text", ["local time\n2024-01-31 10:00\n", "sum\n1 234\n2 345\n"])
def test_spaces_within_one_column(read, text):
    assert read(text).width == 1


@pytest.mark.parametrize(
    "periods", [["1960", "1961"], ["2024Q2", "2024Q1"], ["1/22/20", "1/23/20"]]
)
@pytest.mark.parametrize(
    "title", ["", '"Data Source","Indicators",\n\n"Updated","2024-01-31",\n\n']
)
def test_header_of_periods(read, periods, title):
    frame = read(f"{title}land,{','.join(periods)}\nfi,4,5.5\nse,1999,7\nno,,8\n")
    assert (frame.columns, frame.height) == (["land", *periods], 3)


def test_facts_above_the_table(saved, read, remedied):
    body = "day,x\n" + "2024-01-31,1\n" * 5
    assert read("north,east,height\n52.5,13.4,38\n\n" + body).columns == ["day", "x"]
    assert remedied(saved("Station,Oslo\nHeight,38\n" + body)).columns == ["day", "x"]


def test_header_of_several_levels(read):
    frame = read("Price,Close,Close,Low\nTicker,A,B,A\nDate,,,\n2024-01-31,1,2,3\n")
    assert frame.to_dicts() == [{"Date": date(2024, 1, 31), "Close A": 1, "Close B": 2, "Low A": 3}]


@pytest.mark.parametrize(
    ("cell", "start"),
    [
        ("2020-W53", date(2020, 12, 28)),
        ("2020W01", date(2019, 12, 30)),
        ("2020-W01-3", date(2020, 1, 1)),
        ("2024Q2", date(2024, 4, 1)),
        ("2024-Q4", date(2024, 10, 1)),
        ("Q3 2024", date(2024, 7, 1)),
        ("2024-S2", date(2024, 7, 1)),
        ("1960M02", date(1960, 2, 1)),
        ("2024M3", date(2024, 3, 1)),
        ("3/2024", date(2024, 3, 1)),
        ("1960 FEB", date(1960, 2, 1)),
        ("2024-01-01/2024-01-07", date(2024, 1, 1)),
        ("13.01.2024 - 19.01.2024", date(2024, 1, 13)),
        ("2024-01-13 10:00 - 11:00", datetime(2024, 1, 13, 10)),
        ("01. Mär 2024", date(2024, 3, 1)),
        ("3 juil. 2024", date(2024, 7, 3)),
        ("5 de enero de 2024", date(2024, 1, 5)),
        ("9999-12-31 23:59:59.999999999", datetime(9999, 12, 31, 23, 59, 59, 999_999)),
        ("0001-01-01 00:00:00.000000000", "0001-01-01 00:00:00.000000000"),
        ("36:00:01", timedelta(hours=36, seconds=1)),
    ],
)
def test_periods_and_other_times(saved, cell, start):
    table = TableReader(path := saved(f"n;x\n1;{cell}\n"))
    assert table.read()[0, "x"] == start
    assert ht.read(path, **table.reading)[0, "x"] == start


def test_seasons_are_not_months(column):
    assert column("2008-09", "2009-10") == ["2008-09", "2009-10"]
    assert column("2008-09", "2009-09") == [date(2008, 9, 1), date(2009, 9, 1)]
    assert column("2008-09", "2009-10", date_format="%Y-%m")[1] == date(2009, 10, 1)


def test_a_far_year_late_in_the_file(column, small_chunks):
    times = column(*["2024-01-31 00:00:00.000000000"] * 70, "9999-12-31 23:59:59.999999999")
    assert [times[0].year, times[-1].year] == [2024, 9999]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5%", "-0.07 %", "(2%)", "0"], [0.015, -0.0007, -0.02, 0]),
        (["1,5%", "100%"], [0.015, 1]),
        (["0.27K", "1.5M", "12"], [270, 1_500_000, 12]),
        (["273.1K", "280.5K"], ["273.1K", "280.5K"]),
        (["1", "***", "...", "…", "---", ":", ".."], [1, *[None] * 6]),
        (["*", "***"], ["*", "***"]),
    ],
)
def test_marks_among_numbers(column, cells, values):
    assert column(*cells) == values


def test_a_bare_number_among_percentages(column):
    with pytest.raises(ht.FileError, match="'50'"):
        column("10%", "20%", "50")


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        (
            "at,x\n" + "".join(f"2024-01-{n + 1:02} 10:{n * n % 59:02}:09,1\n" for n in range(20)),
            ["rows      events"],
        ),
        (
            "year,month,x\n" + "".join(f"2024,{n},1\n" for n in (1, 2, 3, 4, 5, 9)),
            ["time      year + month", "freq 1mo", "1, lacking 3 rows", "before 2024 9"],
        ),
        (
            "day,x\n" + "".join(f"2024-01-{n:02},1\n" for n in (3, 4, 5, 8, 9, 10, 11, 12, 16)),
            ["freq 1bd", "1, lacking 1 row;"],
        ),
    ],
    ids=["events", "parts", "working days"],
)
def test_inspect_tells_series_from_events(saved, capsys, text, facts):
    with pytest.raises(SystemExit):
        main(["inspect", str(saved(text))])
    printed = capsys.readouterr().out
    assert [fact for fact in facts if fact not in printed] == []


def test_a_plan_tells_how_its_time_and_conditions_are_read(saved, tmp_path):
    data = saved("year,month,zip,x\n2024,Jan,10115,1\n2024,Feb,20095,2\n2024,Mar,10115,4\n")
    step = "Rolling('x', 'sum', 'all', where=Col('zip') == '10115')"
    plan = saved(f'time = ["year", "month"]\nfeatures = ["{step}"]\n', "plan.toml")
    with pytest.raises(SystemExit):
        main(["build", str(plan), str(data), "-o", str(tmp_path / "out.parquet")])
    assert ht.read(tmp_path / "out.parquet")[:, -1].to_list() == [1, 1, 5]
