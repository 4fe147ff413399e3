"""Columns as steps, and arithmetic between steps."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from hitherto.core.binding import Bound, Context, RowWise, State
from hitherto.core.blocks import Block, numbers_at, real_block
from hitherto.core.columns import Column
from hitherto.core.errors import PlanError, shorten
from hitherto.core.fields import Field
from hitherto.core.literals import spell
from hitherto.core.step import Operand, Step, as_step
from hitherto.kernels.arrays import Floats

_OPERATORS = {
    "+": ("plus", np.add),
    "-": ("minus", np.subtract),
    "*": ("times", np.multiply),
    "/": ("over", np.divide),
}


class Source(Step):
    """A step that the engine reads straight from the table."""

    def bind(self, context: Context, state: State) -> Bound:
        return RowWise(context.fields, list)


class PlanTime(Source):
    """The plan's time, for use as another step's input."""


class Col(Source):
    """A column as a step, so that it can be renamed or take part in `+ - * /`.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"price": [6, 9], "area": [2, 3]})
    >>> ht.Plan([ht.Col("price") / "area" + 1]).fit_transform(table).to_dict(as_series=False)
    {'price_over_area_plus_1': [4.0, 4.0]}

    Division by zero gives an infinity, and 0 / 0 a missing value. A step of several columns
    pairs with a single column or a number, or column by column with one as wide. To name a
    result, wrap it: `Col(Col("price") / "area", name="unit_price")`.

    Args:
        x: A column name, or a step to rename.
    """

    def __init__(self, x: str | Step, *, name: str | None = None) -> None:
        super().__init__(*([] if isinstance(x, str) else [x]), name=name)
        self.column = x if isinstance(x, str) else None


class Arithmetic(Step):
    """What `+ - * /` build."""

    reads_in_pieces = True

    def __init__(self, left: Operand, operator: str, right: Operand) -> None:
        if not isinstance(operator, str) or operator not in _OPERATORS:
            raise PlanError(f"Steps combine with + - * / only, not {shorten(repr(operator))}.")
        self.left, self.operator, self.right = left, operator, right
        for side in (left, right):
            if isinstance(side, int) and side.bit_length() > 1000:
                raise PlanError("That number is too large to compute with.")
        # Nested arithmetic is done in one pass, so the inputs are the steps at its leaves.
        leaves = [
            leaf
            for side in (left, right)
            if not isinstance(side, int | float)
            for leaf in (side.inputs if isinstance(side, Arithmetic) else [as_step(side)])
        ]
        super().__init__(*dict.fromkeys(leaves))
        if not self.inputs:
            raise PlanError("Arithmetic needs a column or a step on at least one side.")

    def __repr__(self) -> str:
        left, right = (
            f"({side!r})" if isinstance(side, Arithmetic) else spell(side)
            for side in (self.left, self.right)
        )
        return f"{left} {self.operator} {right}"

    def bind(self, context: Context, state: State) -> Bound:
        context.numbers()
        places = count()
        leaves = {
            step: [_Term(field.name, _reader(next(places))) for field in fields]
            for step, fields in zip(self.inputs, context.inputs, strict=True)
        }
        terms = _terms(self, leaves)

        def compute(columns: list[Column]) -> list[Block]:
            def write(rows: slice, out: Floats) -> None:
                values = [numbers_at(column, rows) for column in columns]
                with np.errstate(all="ignore"):
                    for term, row in zip(terms, out, strict=True):
                        term.value(values, row)

            return [real_block(len(terms), len(columns[0]), write)] if terms else []

        return RowWise([Field(term.name) for term in terms], compute)


class _Term(NamedTuple):
    name: str
    # Takes the input columns, and an array that it may write its result to.
    value: Callable[[list[Floats], Floats | None], Any]


def _reader(place: int) -> Callable[[list[Floats], Floats | None], Floats]:
    return lambda values, _: values[place]


def _terms(side: Operand, leaves: Mapping[Step, list[_Term]]) -> list[_Term]:
    """One term for each column of an operand."""
    if isinstance(side, int | float):
        return [_Term(f"{side:g}", lambda values, _: float(side))]
    if not isinstance(side, Arithmetic):
        return leaves[as_step(side)]
    left, right = _terms(side.left, leaves), _terms(side.right, leaves)
    if len(left) != len(right) and 1 not in (len(left), len(right)):
        raise PlanError(
            f"Cannot pair {len(left)} columns with {len(right)}. "
            "Give one column on one side, or as many on each."
        )
    word, operate = _OPERATORS[side.operator]

    def combined(a: _Term, b: _Term) -> _Term:
        return _Term(
            f"{a.name}_{word}_{b.name}",
            lambda values, out: operate(a.value(values, out), b.value(values, None), out),
        )

    width = len(right) if len(left) == 1 else len(left)
    return [combined(left[k % len(left)], right[k % len(right)]) for k in range(width)]
