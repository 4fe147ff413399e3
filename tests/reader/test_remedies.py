"""Each refusal names one remedy that gives the whole table."""

from datetime import date

import pytest

import hitherto as ht
from hitherto.reader.options import on_command_line, spell

BODY = "".join(f"s{n},{n},{n}.5\n" for n in range(8))
ROWS = [(f"s{n}", n, n + 0.5) for n in range(8)]
HEAD = "shop,n,x\n"


@pytest.mark.parametrize(
    "text",
    [
        HEAD + ",count,kg\n" + BODY,
        HEAD + "name,count,kg\ntext,whole,real\n" + BODY,
        HEAD + BODY + "_____\nSource: the tills\n\nPrinted 2024-01-31\n",
        HEAD + BODY + "Source: the tills,,\nNote: rounded,,\n",
        HEAD + BODY + ",,\nFigures are rounded,,\n",
        HEAD + BODY + "".join(f"Note {n} says this\n" for n in range(30)),
        HEAD + BODY[:36] + HEAD + BODY[36:],
        HEAD + BODY + "\nBy year\n" + HEAD + "all,2023,9.5\nall,2024,9.5\n",
        HEAD + BODY[:18] + "a,b,1,2.5\n" + BODY[18:] + "s9,9",
        HEAD + ",count,kg\n" + BODY + "Total,28,32\nSource: the tills\n",
        HEAD + BODY.replace("1.5", "1.5*").replace(",2,", ",2 p,"),
        "n,x\n" + BODY,
        "shop,n,x,more\n" + BODY,
        "shop,x,x\n" + BODY,
        BODY,
        "# Made by hand\n# shop n x\n" + BODY.replace(",", "  "),
        "".join(f'{{"a": "{a}", "b": {b}, "c": {c}}}\n{"{oops" * (b < 2)}\n' for a, b, c in ROWS),
    ],
    ids=range(17),
)
@pytest.mark.parametrize("chunks", ["whole", "small_chunks"])
def test_one_remedy_gives_the_table(saved, remedied, request, text, chunks):
    if chunks != "whole":
        request.getfixturevalue(chunks)
    assert remedied(saved(text))[:, :3].rows() == ROWS


def test_every_spelling_is_named_at_once(saved, remedied):
    text = HEAD + BODY.replace("1.5", "lost").replace("4.5", "void").replace(",6,", ",x,")
    frame = remedied(saved(text), missing=7)
    assert frame["n"].to_list() == [0, 1, 2, 3, 4, 5, None, None]
    assert frame["x"].to_list() == [0.5, None, 2.5, 3.5, None, 5.5, 6.5, 7.5]


def test_rows_that_lack_their_last_fields_are_kept(saved, remedied):
    frame = remedied(saved(HEAD + BODY + "t,1\n" * 7))
    assert frame.rows() == ROWS + [("t", 1, None)] * 7


def test_a_doubt_is_left_to_the_user(saved, remedied):
    path = saved("day,x\n,kg\n01/02/2024,1\n01/03/2024,2\n")
    with pytest.raises(ht.FileError, match=r"\[2\] and either .*%d/%m/%Y.* or .*%m/%d/%Y"):
        ht.read(path)
    assert remedied(path).rows() == [(date(2024, 2, 1), 1), (date(2024, 3, 1), 2)]


@pytest.mark.parametrize("written", ["%Y/%m/%d", {"day": "%Y/%m/%d"}])
def test_date_format_that_fits_no_value(saved, remedied, written):
    assert remedied(saved("day,x\n31.01.2024,1\n"), date_format=written)[0, 0] == date(2024, 1, 31)
    with pytest.raises(ht.FileError, match="fits no value of column 'day'"):
        ht.read(saved("day,x\n2024-31-01,1\n"), date_format=written)


@pytest.mark.parametrize(
    ("cells", "last"),
    [("Jan-24 Feb-24", date(2024, 2, 1)), ("2020-11 2020-12 2020-13 2020-14", date(2020, 3, 30))],
)
def test_formats_that_are_only_offered(saved, remedied, cells, last):
    assert remedied(saved("\n".join(["t", *cells.split()])), time="t")[-1, 0] == last


def test_months_of_any_language(read):
    text = "day,x\n1. marraskuuta 2024,1\n"
    with pytest.raises(ht.FileError, match="months="):
        read(text, time="day")
    starts = "tammi helmi maalis huhti touko kesä heinä elo syys loka marras joulu"
    assert read(text, months=[f"{x}kuuta" for x in starts.split()])[0, 0] == date(2024, 11, 1)


def test_remedies_as_flags():
    options = {"skip_lines": [2, "5:"], "missing": {"a b": ["x", "?"]}, "text": ["a,b", "c"]}
    token = on_command_line.set(True)
    try:
        flags = spell(options)
    finally:
        on_command_line.reset(token)
    assert flags == "--skip-lines 2,5: --missing 'a b=x' --missing 'a b=?' --text '\"a,b\",c'"
