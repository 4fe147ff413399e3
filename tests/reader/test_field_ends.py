"""The proofs that spare a look at each cell, against such a look."""

import csv
import io
import random
import re

import polars as pl
import pytest

from hitherto.reader.bits import Chunk
from hitherto.reader.records import Records


def ends_of(rows, separator=",", **writing):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **writing).writerows(rows)
    data = text.getvalue().encode()
    return Records(Chunk(data), 1, separator, b'"' in data).field_ends()


def test_every_space_that_polars_strips_is_found():
    letters = pl.Series([chr(code) for code in range(0x10000) if not 0xD800 <= code < 0xE000])
    is_space = letters.str.strip_chars() == ""
    assert is_space.sum() == 25
    for space in letters.filter(is_space):
        for cell in (space, f"{space}a", f"a{space}"):
            assert ends_of([[cell, "b"]]).have_spaces(), repr(cell)
            assert ends_of([["b", cell]]).have_spaces(), repr(cell)
        assert not ends_of([[f"é{space}’", "£"]]).have_spaces(), repr(space)
    others = letters.filter(~is_space & (letters > " "))
    assert not ends_of([[letter, ""] for letter in others]).have_spaces()


@pytest.mark.parametrize("separator", ",\t ")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_proofs_match_the_cells(separator, quoting):
    chance, seen = random.Random(0), set()
    letters, weights = 'a7"’-,0 \t\n\xa0', [9] * 5 + [3] * 2 + [1] * 4
    for _ in range(300):
        cells = ["".join(chance.choices(letters, weights, k=chance.randrange(5))) for _ in range(4)]
        line_end = chance.choice(["\n", "\r\n"])
        ends = ends_of([cells[:2], cells[2:]], separator, quoting=quoting, lineterminator=line_end)
        found = ends.have_spaces(), ends.may_pad_digits()
        assert found[0] == any(cell != cell.strip() for cell in cells), cells
        assert found[1] or not any(re.fullmatch(r"[ \t]*0\d+", cell) for cell in cells), cells
        seen.add(found)
    assert len(seen) == 4


@pytest.mark.parametrize("cell", ["0", "0.05", "100", "09:05", "01/02/2024", "room 07", ""])
def test_zeros_that_pad_no_number(cell):
    assert not ends_of([[cell, cell]]).may_pad_digits()
    assert ends_of([[cell, "07"]]).may_pad_digits()
    assert ends_of([["07", cell]]).may_pad_digits()
