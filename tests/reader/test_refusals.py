"""Bad input gets a message with the file, the line and the value."""

import gzip
import random

import pytest

import hitherto as ht
from hitherto.reader import chunks

ROWS = "a,b,c\n1,x,2\n3,y,4\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ROWS + "5,z\n6,z,7\n", "line 4: '5,z' has 2 fields, but there are 3"),
        (ROWS + "5,z,6,7", "line 4: '5,z,6,7' has 4 fields"),
        (ROWS + "5,z,6,\n6,z,7\n", "line 4: '5,z,6,' has 4 fields"),
        ('a,b,c\n1,"x\n\ny",2\n3,4\n5,z,6\n', "line 5: '3,4' has 2 fields"),
        (ROWS + '5,"z",6,\n6,"z,"\n', "line 4: .* has 4 fields"),
        (ROWS + '6,"z,"\n5,"z",6,""\n', "line 4: .* has 2 fields"),
        ("a,b\nx,1,2\ny,3,4\n", "line 2: the rows have 3 fields, but the header names 2"),
        (ROWS + '5,"z,6\n7,z,8\n', "line 4: the quote in '5,\"z,6' is not closed"),
        (ROWS + '5,"z,6\n7,"z",8\n', "line 4: the quote in '\"z,6' is not closed"),
        (ROWS + '5,"z,6\n7,z",8\n', "line 4: the quote in '5,\"z,6' joins 2 lines"),
        (ROWS + "5,z,oops\n", "line 4: column 'c' holds numbers, but here it has 'oops'"),
        ("a,b\nx,oops\ny,1\nz,2\n", "line 2: column 'b' holds numbers"),
        ("a,b,\nx,oops,note\ny,1,\nz,2,\n", "line 2: column 'b' holds numbers"),
        ("note\nhi\nwell, so\nho\n", "line 3: .*separator="),
        ("a,b\nm,kg\n1,2\n3,4\n", "line 2: column 'a' holds numbers, but here it has 'm'"),
        ("t,a,b\n,-,-\nx,1,2\ny,3,4\n", "line 2: '-', '-' look like units"),
        ("a,b\n1,$2\n2,$3\n3,€4\n", "line 4: .*'€4'"),
        (ROWS + ",Total,6\n\n", "line 4: 'Total' in column 'b' looks like a totals row"),
        ("a,b,a\n1,2,3\n", "line 1: columns 1 and 3 are both called 'a'"),
        ("1,2\n3,4\n", "line 1: the row '1', '2' looks like data.*names="),
        ("", "is empty"),
        ("\n ,\n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + random.Random(0).randbytes(500), "not a table"),
        (gzip.compress(ROWS.encode() * 50, mtime=0)[:-12], "damaged or cut short"),
        (b"PAR1\0\0\0", "damaged or cut short"),
        (b"PK\x03\x04junk", "damaged or cut short"),
        (b"\xd0\xcf\x11\xe0junk", "not a workbook"),
        ('{"a": 1}\n{"a": \n', "line 2: '{\"a\":' is not one JSON object"),
        ('{"a": 1}\n{"a": 1, "a": 2}\n', "line 2: .*a key is repeated"),
        ('{"a": 1}\n' + '{"a":' * 5000, "line 2: "),
        ("," * 20_000 + "a\n", "limit of 20,000 columns"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_refusal(read, content, message):
    with pytest.raises(ht.FileError, match=r"table\.csv.*" + message):
        read(content)


def test_remedies_work(read):
    assert read(ROWS + "5,z,oops\n", missing=["oops"])["c"].to_list() == [2, 4, None]
    assert read(ROWS + "5,z,oops\n", text=["c"])["c"].to_list() == ["2", "4", "oops"]
    assert read(ROWS + "Total,,6\n", totals="drop").rows() == [(1, "x", 2), (3, "y", 4)]
    assert read(ROWS + ",Total,6\n", totals="keep").height == 3
    assert read(ROWS + '5,"z,6\n7,z",8\n', quote="none")["b"].to_list()[2:] == ['"z', 'z"']
    assert read(ROWS + '5,"z,6\n7,z",8\n', quote='"').height == 3


def test_a_first_row_of_missing_values_is_data_if_that_is_plain(read):
    rows = "1,2\n3,4\n"
    assert read("a,b\nNA,NA\n" + rows).height == 3
    assert read("a,b\n-,0\n" + rows).height == 3
    assert read("a,b\n-,-\n" + rows, missing="-").height == 3
    assert read("a,b\n-,-\n" + rows, skip_lines=2).height == 2


def test_bad_byte_late_in_the_file(read, small_chunks):
    with pytest.raises(ht.FileError, match=r"line 202: the bytes .*\\xe9.* not utf-8"):
        read(("a,b\n" + "1,é\n" * 200).encode() + b"2,\xe9\n")


def test_line_limit(read, monkeypatch, small_chunks):
    monkeypatch.setattr(chunks, "MAX_LINE_BYTES", 1000)
    with pytest.raises(ht.FileError, match="line longer than the limit"):
        read("a,b\n1," + "x" * 5000)
    with pytest.raises(ht.FileError, match="line 2: the quote"):
        read('a,b\n1,"x\n' + "2,y\n" * 5000 + '"\n')


def test_missing_file(saved):
    with pytest.raises(ht.FileError, match=r"no file .*tabel\.csv\. Did you mean 'table\.csv'"):
        ht.read(saved(ROWS).with_name("tabel.csv"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seperator": ";"}, "Did you mean 'separator'"),
        ({"separator": ";;"}, "one character"),
        ({"time_zone": "Berlin"}, "time zone such as"),
        ({"encoding": "zip"}, "an encoding such as"),
        ({"date_format": "dd/mm/yyyy"}, "%d/%m/%Y"),
        ({"missing": [None]}, "missing must be"),
        ({"time": "b"}, "line 2: column 'b' is the time, but 'x'.*date_format="),
        ({"header": True}, "number of the line"),
        ({"header": 9}, "line 9: there are no column names"),
        ({"names": ["a"]}, "3 fields, but names=.* names 1"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(ht.FileError, match=message):
        read(ROWS, **options)


def test_mistyped_column_in_an_option(read):
    with pytest.warns(ht.HithertoWarning, match="'stor'. Did you mean 'store'"):
        read("store,n\n1,2\n", text=["stor"])


def test_damaged_files_never_crash(read, recwarn):
    chance = random.Random(0)
    clean = b'day,note,x\n13/01/2024 10:00,"a, b",1.5\n14/01/2024 11:00,c,2\n15/01/2024 12:00,d,\n'
    pieces = [b'"', b",", b";", b"\n", b"\r", b"\0", b"\xff", b" ", b"0", b"-", b"%", b"{", b""]
    outcomes = set()
    for _ in range(80):
        data = bytearray(clean)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data))
            data[at : at + chance.randint(0, 2)] = chance.choice(pieces)
        try:
            outcomes.add(read(bytes(data)).height)
        except ht.FileError:
            outcomes.add("refused")
    assert {3, "refused"} <= outcomes


@pytest.mark.parametrize("end", ["\n", "\n\n", "\r\n\r\n\r\n", "\n,,\n\n", "\n \n"])
@pytest.mark.parametrize("last", ["5,z", "5", '5,"z,z"'])
def test_blank_lines_at_the_end_hide_no_short_row(read, last, end):
    assert read(ROWS + "5,z," + end).height == 3
    with pytest.raises(ht.FileError, match=r"line 4: .* but there are 3 columns"):
        read(ROWS + last + end)
