"""The hash tables behind entity keys and one-hots, against a dict."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.columns import categories, factorise
from hitherto.columns.categories import as_categories, count_levels, group_codes, recode
from hitherto.columns.columns import Categories, Text
from hitherto.columns.times import NO_TIME, Times
from hitherto.kernels import factorise as kernels


def words(ids):
    """Lengths on both sides of 12 and 32 bytes, alike at the start and at the end."""
    return [None if i % 11 == 3 else "é" * (i % 23) + str(i) * (i > 0) + "z" * (i % 5) for i in ids]


def chunked(values):
    half = len(values) // 2
    parts = [pl.Series(["lead", None, "in", *own]) for own in (values[:half], values[half:])]
    return Text(pl.concat([part[3:] for part in parts], rechunk=False))


# Each makes a column from ids, and the values that it holds.
COLUMNS = {
    "narrow": lambda ids: (ids - 7, (ids - 7).tolist()),
    "int8": lambda ids: (v := (ids * 37).astype(np.int8), v.tolist()),
    "wide": lambda ids: (v := (ids << 40) + np.iinfo(np.int64).min, v.tolist()),
    "uint64": lambda ids: (v := ids.astype(np.uint64) + np.uint64(2**63 - 2), v.tolist()),
    "real": lambda ids: (
        v := np.select(
            [ids == 1, ids == 2, ids == 3, ids == 4], [-0.0, np.nan, np.inf, -np.nan], ids / 4
        ),
        [x if x == x else None for x in v.tolist()],
    ),
    "times": lambda ids: (
        Times(np.where(ids == 1, NO_TIME, ids * 86_400)),
        [None if i == 1 else i * 86_400_000 for i in ids.tolist()],
    ),
    "text": lambda ids: (Text(pl.Series(v := words(ids.tolist()), dtype=pl.String)), v),
    "chunked text": lambda ids: (chunked(v := words(ids.tolist())), v),
    "categories": lambda ids: (
        Categories(ids.astype(np.int32) - 1, [f"c{i}" for i in range(ids.max(initial=0) + 3)]),
        [f"c{i - 1}" if i else None for i in ids.tolist()],
    ),
}


@pytest.fixture(autouse=True)
def several_tables(monkeypatch):
    monkeypatch.setenv("HITHERTO_THREADS", "3")
    monkeypatch.setattr(factorise, "_SHARE_ROWS", 1000)
    monkeypatch.setattr(factorise, "_OPENING_ROWS", 200)
    monkeypatch.setattr(factorise, "_PIECE_ROWS", 3000)
    monkeypatch.setattr(categories, "_SCAN_ROWS", 3000)
    monkeypatch.setattr(categories, "_FEW_ROWS", 100)


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize(
    ("n", "distinct"), [(0, 1), (9, 6), (500, 1), (900, 40), (4000, 9), (30_000, 9000)]
)
def test_matches_a_dict(kind, n, distinct):
    column, values = COLUMNS[kind](np.random.default_rng(n).integers(distinct, size=n))

    found = as_categories(column)
    assert np.array([*found.levels, None], object)[found.codes].tolist() == values
    assert len(set(found.levels)) == len(found.levels)
    assert count_levels(column) == Counter(values)

    places = {value: place for place, value in enumerate(values[::3]) if value is not None}
    expected = [-5 if value is None else places.get(value, -2) for value in values]
    assert recode(column, places, -2, -5).tolist() == expected

    other = np.arange(n) % 3
    for keys, rows in [
        ([column], values),
        ([other, column], list(zip(other, values, strict=True))),
    ]:
        codes, bound = group_codes(keys)
        assert len(set(zip(codes, rows, strict=True))) == len(set(rows)) == len(set(codes))
        assert ((codes >= 0) & (codes < bound)).all()


def test_thread_count_changes_no_code(monkeypatch):
    values = np.random.default_rng(0).integers(5000, size=20_000) / 2
    three = as_categories(values)
    monkeypatch.setenv("HITHERTO_THREADS", "1")
    one = as_categories(values)
    assert (one.levels, one.codes.tolist()) == (three.levels, three.codes.tolist())


def test_strings_that_share_a_slot_stay_apart():
    """In a table of 512 slots, 400 strings with one length and one start must collide."""
    texts = [f"same start {i:03} and the same end, past thirty-two bytes" for i in range(400)]
    (chunk,) = factorise.string_chunks(pl.Series(texts * 2))
    table = np.empty((400, 2), np.int64), np.full(512, -1, np.int32), *np.empty((2, 400), np.int64)
    codes = np.empty(800, np.int32)
    assert kernels.number_strings(*chunk[:4], *table, 0, codes) == (800, 400)
    assert codes.tolist() == list(range(400)) * 2


def test_text_is_factorised_once(monkeypatch):
    calls = []
    monkeypatch.setattr(
        categories, "factorise", lambda c: calls.append(c) or factorise.factorise(c)
    )
    table = pl.DataFrame({"x": [0.5, 1.5] * 200, "c": ["a", "b"] * 200})
    ht.Plan([ht.OneHot("c"), ht.Interact("x", "c")]).fit_transform(table)
    assert len(calls) == 1


def test_strings_that_differ_in_any_one_byte_are_told_apart():
    texts = ["a" * n for n in range(70)]
    texts += [f"{text[:at]}b{text[at + 1 :]}" for text in texts for at in range(len(text))]
    found = as_categories(Text(pl.Series(texts * 2)))
    assert found.levels == texts
    assert found.codes.tolist() == [*range(len(texts))] * 2


@pytest.mark.parametrize("length", [13, 24, 25, 32, 33, 40, 41, 57])
def test_every_byte_of_a_long_string_is_hashed_and_compared(length):
    texts = np.vstack([np.zeros(length, np.uint8), np.eye(length, dtype=np.uint8)])
    zeros, *others = (text.ctypes.data for text in texts)
    assert len({kernels._hash_bytes(address, length) for address in [zeros, *others]}) == length + 1
    assert not any(kernels._same_bytes(zeros, other, length) for other in others)
