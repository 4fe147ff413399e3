"""How one column's text becomes values."""

from datetime import UTC, date, datetime, time

import pytest

import hitherto as ht


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", " 2 ", "NA", "-", "#DIV/0!", "NaN"], [1, 2, None, None, None, None]),
        (["1e3", "inf", ".5", "nan"], [1000.0, float("inf"), 0.5, None]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1 234,5", "1\xa0000"], [1234.5, 1000.0]),
        (["1'234.5", "12,34,567.5"], [1234.5, 1234567.5]),
        (["−5", "(1,200.5)", "7-"], [-5.0, -1200.5, -7.0]),
        (["1,5e3", "2,5E3"], [1500.0, 2500.0]),
        (["(inf)", "(Inf)", "inf"], [-float("inf"), -float("inf"), float("inf")]),
        (["12,5 kg", "3,5 kg"], ["12,5 kg", "3,5 kg"]),
        (["12,50 €", "-3,00 €"], [12.5, -3.0]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["12", "007", "0"], ["12", "007", "0"]),
        (["1", "98765432109876543210"], ["1", "98765432109876543210"]),
        (
            ["11", "12", "13", "14", "C15", "C16", "17A"],
            ["11", "12", "13", "14", "C15", "C16", "17A"],
        ),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["10.100.200.123", "192.168.100.200"], ["10.100.200.123", "192.168.100.200"]),
        (["192.168.100.200", "10.0.0.1"], ["192.168.100.200", "10.0.0.1"]),
        (["1.100.200.123", "1.300.200.123"], [1100200123, 1300200123]),
        (["12E3", "12000", "120E2"], ["12E3", "12000", "120E2"]),
        (["1", "4512e77"], ["1", "4512e77"]),
        (["12E3", "1.5"], [12000.0, 1.5]),
        (["1E+05", "1e16"], [1e5, 1e16]),
        (["NO", "NO", "NA"], ["NO", "NO", "NA"]),
        (["NO", "YES"], [False, True]),
        (["TRUE", "False", "n/a"], [True, False, None]),
        (["Y", "N"], [True, False]),
        (["F", "F"], ["F", "F"]),
        (["yes", "no", "maybe"], ["yes", "no", "maybe"]),
        (["rain", "NA", "None", "-", " "], ["rain", None, "None", "-", None]),
        (["ZA", "NA", "BW"], ["ZA", "NA", "BW"]),
    ],
)
def test_values(column, cells, values):
    found = column(*cells)
    assert found == values
    assert list(map(type, found)) == list(map(type, values))


def test_doubtful_thousands(read, column):
    with pytest.raises(ht.FileError, match=r"line 3: '1,234'.*=\"\.\" for 1234, .* for 1\.234"):
        column("12", "1,234")
    assert column("12", "1,234", decimal=".") == [12, 1234]
    with pytest.raises(ht.FileError, match="decimal="):
        read("a;b\n1.234;1\n")
    assert read("a;b\n1.234;1,5\n").rows() == [(1234, 1.5)]
    assert read("a;b\n1.234;1.5\n").rows() == [(1.234, 1.5)]


def test_decimal_commas_elsewhere_do_not_settle_what_looks_like_thousands(read):
    text = "a;b\n1,360;1,5\n998;2\n"
    with pytest.raises(ht.FileError, match=r"line 2: '1,360'.* 1360, .* 1\.36"):
        read(text)
    assert read(text, decimal=".").rows() == [(1360, 1.5), (998, 2)]
    assert read(text.replace("1,360", "1.360")).rows() == [(1360, 1.5), (998, 2)]
    assert read(text, missing=998).rows() == [(1.36, 1.5), (None, 2)]
    assert read(text.replace("998", "2")).rows() == [(1.36, 1.5), (2, 2)]


def test_a_column_named_as_a_code_keeps_its_spelling(column):
    assert column("1.10", "1.1", name="App version") == ["1.10", "1.1"]
    assert column("1", "2", name="code") == [1, 2]
    assert column("1.10", name="code", decimal={"code": "."}) == [1.1]


def test_missing_codes(read, column):
    assert column("1,5", "-200", "-200,0", "lost", missing=[-200, "lost"]) == [
        1.5,
        None,
        None,
        None,
    ]
    assert read("a,b\n0,0\n1,1\n", missing={"A": 0}).rows() == [(None, 0), (1, 1)]
    assert column("2024-01-01", "9999-12-31", missing="9999-12-31") == [date(2024, 1, 1), None]
    assert column("rain", "NA", not_missing="NA") == ["rain", "NA"]


def test_padded_parts_of_a_time_are_numbers(column):
    assert column("09", "10", name="Hour") == [9, 10]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-02", "2024-01-13"),
        ("2024/1/2", "2024/1/13"),
        ("02/01/2024", "13/01/2024"),
        ("1/2/2024", "1/13/2024"),
        ("02.01.24", "13.01.24"),
        ("2-Jan-24", "13-JAN-24"),
        ("2 January 2024", "13 Jan 2024"),
        ("Jan 2, 2024", "January 13, 2024"),
        ("Tuesday, January 2, 2024", "Sat, Jan 13, 2024"),
        ("02JAN2024", "13JAN2024"),
        ("2024-01-02", "13/01/2024"),
    ],
)
def test_dates(column, cells):
    assert column(*cells) == [date(2024, 1, 2), date(2024, 1, 13)]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("2024-01-13T15:04:05", datetime(2024, 1, 13, 15, 4, 5)),
        ("2024-01-13 15:04:05.25", datetime(2024, 1, 13, 15, 4, 5, 250_000)),
        ("2024-01-13 15:04:05,250", datetime(2024, 1, 13, 15, 4, 5, 250_000)),
        ("20240113T150405", datetime(2024, 1, 13, 15, 4, 5)),
        ("13.01.2024 15:04", datetime(2024, 1, 13, 15, 4)),
        ("1/13/2024 3:04 PM", datetime(2024, 1, 13, 15, 4)),
        ("2024-01-13T15:04:05Z", datetime(2024, 1, 13, 15, 4, 5, tzinfo=UTC)),
        ("2024-01-13 15:04:05 UTC", datetime(2024, 1, 13, 15, 4, 5, tzinfo=UTC)),
        ("2024-01-13 15:04:05 -0800", datetime(2024, 1, 13, 23, 4, 5, tzinfo=UTC)),
        ("2024-01-13T15:04+05:30", datetime(2024, 1, 13, 9, 34, tzinfo=UTC)),
        ("29-Mar-58", date(1958, 3, 29)),
        ("1 Sept 2024", date(2024, 9, 1)),
        ("2024-03", date(2024, 3, 1)),
        ("Mar 2024", date(2024, 3, 1)),
        ("18.00.00", time(18)),
        ("6:30 pm", time(18, 30)),
    ],
)
def test_times(column, cell, value):
    assert column(cell) == [value]


def test_times_that_leave_out_zeros(column):
    assert column("2024-01-13", "2024-01-13 01:00", "2024-01-13 01:00:00.5") == [
        datetime(2024, 1, 13),
        datetime(2024, 1, 13, 1),
        datetime(2024, 1, 13, 1, 0, 0, 500_000),
    ]


def test_doubtful_dates(read, column):
    with pytest.raises(ht.FileError) as caught:
        column("01/01/2024", "02/01/2024", "03/01/2024")
    assert str(caught.value).endswith(
        "line 3: '02/01/2024' in column 'x' can be read in more than one way, and no other value "
        'tells which. Pass date_format="%d/%m/%Y" for 2 January 2024, or date_format="%m/%d/%Y" '
        "for 1 February 2024."
    )
    assert column("02/01/2024", date_format="%m/%d/%Y") == [date(2024, 2, 1)]
    assert column("02/01/2024 10:00", date_format="%m/%d/%Y") == [datetime(2024, 2, 1, 10)]
    assert read("a,b\n02/01/2024,13/01/2024\n")["a"][0] == date(2024, 1, 2)
    with pytest.raises(ht.FileError, match="%y-%m-%d"):
        column("24-01-15", "24-01-16", "24-01-17")


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["13/01/2024", "14/01/2024", "01/15/2024"], {}),
        (["2024-01-01", "2024-01-02", "2024-02-30"], {}),
        (["2024-01-01 10:00Z", "2024-01-01 11:00Z", "2024-01-01 12:00"], {}),
        (["01/02/2024", "01/03/2024", "01/13/2024"], {"date_format": "%d/%m/%Y"}),
        (["20240101", "20240102", "20240230"], {"time": "x"}),
    ],
)
def test_time_that_does_not_fit(column, cells, options):
    with pytest.raises(ht.FileError, match=f"line 4: .*{cells[-1]}"):
        column(*cells, **options)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("19580329", date(1958, 3, 29)),
        ("195803", date(1958, 3, 1)),
        ("2024011315", datetime(2024, 1, 13, 15)),
        ("1700000000", datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)),
        ("1700000000.5", datetime(2023, 11, 14, 22, 13, 20, 500_000, tzinfo=UTC)),
        ("1700000000001", datetime(2023, 11, 14, 22, 13, 20, 1000, tzinfo=UTC)),
        ("1700000000000001000", datetime(2023, 11, 14, 22, 13, 20, 1, tzinfo=UTC)),
        ("45000", 45000),
        ("007", 7),
    ],
)
def test_numbers_named_as_the_time(column, cell, value):
    assert column(cell, time="X ") == [value]


def test_numbers_are_not_times_unasked(column):
    assert column("19580329") == [19580329]
    assert column("1700000000", name="time") == [1700000000]
    assert column("19580329", name="Date") == [date(1958, 3, 29)]
    assert column("45292", name="Date") == [date(2024, 1, 1)]
    assert column("45292.5", date_format={"x": "excel"}) == [datetime(2024, 1, 1, 12)]
    assert column("60", date_format={"x": "epoch_s"}) == [datetime(1970, 1, 1, 0, 1, tzinfo=UTC)]


def in_berlin(column, *cells):
    return [f"{each:%H:%M%z}" for each in column(*cells, time_zone="Europe/Berlin")]


def test_time_zone(column):
    assert in_berlin(column, "2024-07-01 12:00") == ["12:00+0200"]
    assert in_berlin(column, "2024-07-01 12:00Z") == ["14:00+0200"]
    with pytest.raises(ht.FileError, match=r"line 3: 2024-03-31 02:30:00 .* never happened"):
        in_berlin(column, "2024-03-31 01:30", "2024-03-31 02:30")


def test_repeated_hour(column):
    night = [f"2024-10-27 0{hour}:00" for hour in (1, 2, 2, 3)]
    assert in_berlin(column, *night) == ["01:00+0200", "02:00+0200", "02:00+0100", "03:00+0100"]
    with pytest.warns(ht.HithertoWarning, match=r"line 3: .* happened twice"):
        assert in_berlin(column, *night[:2], night[3])[1] == "02:00+0200"
