"""Arithmetic gives NumPy's own bits, however it nests and whichever steps share its pass."""

import operator
import random

import numpy as np
import polars as pl
import pytest

import hitherto as ht

OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv]


def columns(n):
    rng = np.random.default_rng(n)
    odd = rng.choice([0.0, -0.0, np.inf, np.nan, 1e308, 3.0], n)
    gappy = np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n))
    return {"a": rng.normal(size=n), "odd": odd, "gappy": gappy, "whole": rng.integers(-3, 3, n)}


def invent(chance, arrays, depth):
    """A step, and its values."""
    if not depth:
        name = chance.choice(list(arrays))
        return ht.Col(name), arrays[name].astype(float)
    sides = [invent(chance, arrays, chance.randrange(depth)), invent(chance, arrays, depth - 1)]
    if chance.random() < 0.3:
        sides[0] = (constant := chance.choice([0, 1, 2, -0.5]), np.float64(constant))
    chance.shuffle(sides)
    operate = chance.choice(OPERATORS)
    with np.errstate(all="ignore"):
        return tuple(map(operate, *sides))


@pytest.mark.parametrize("n", [1, 255, 257, 140_003])
@pytest.mark.parametrize("seed", range(4))
def test_random_formulas_side_by_side(n, seed):
    chance, arrays = random.Random(seed), columns(n)
    expected = dict(invent(chance, arrays, chance.randint(1, 5)) for _ in range(11))
    names = [f"f{place}" for place in range(len(expected))]
    # Named, each is a column of its own; bare, they share a pass.
    for steps in (list(map(lambda s, name: ht.Col(s, name=name), expected, names)), list(expected)):
        found = ht.Plan(steps).fit_transform(pl.DataFrame(arrays, nan_to_null=True))
        for column, values in zip(found, expected.values(), strict=True):
            np.testing.assert_array_equal(column.to_numpy(), values)
            np.testing.assert_array_equal(column.is_null(), np.isnan(values))


def test_steps_that_share_a_pass_give_what_each_gives_alone():
    table = pl.DataFrame(columns(140_003), nan_to_null=True)
    difference = ht.Col("a") - "gappy"
    steps = [
        ht.Scale(["gappy", "whole", "a"]),
        "odd",
        difference,
        ht.Fill(difference * 2, ht.Col("whole") / "whole", ht.Col("gappy") + 1, value=9),
        ht.Interact("whole", "a", "gappy"),
        ht.Lag(difference, 1),
    ]
    alone = [column for step in steps for column in ht.Plan([step]).fit_transform(table)]
    assert ht.Plan(steps).fit_transform(table).equals(pl.DataFrame(alone))


def test_a_product_of_many_columns():
    table = pl.DataFrame({f"c{place}": [1.0, -1.0] for place in range(1501)})
    assert ht.Plan([ht.Interact(table.columns, name="p")]).fit_transform(table).rows() == [
        (1,),
        (-1,),
    ]
