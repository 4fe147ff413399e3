"""Columns as steps, and arithmetic between steps."""

from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

from hitherto.columns.fields import Field
from hitherto.errors import PlanError, shorten
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.formula import Term
from hitherto.graph.literals import spell
from hitherto.graph.step import Operand, Step, as_step

_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "over"}


class Leaf(Step):
    """A step that the engine reads straight from the table."""

    def bind(self, context: Context, state: State) -> Bound:
        return RowWise(context.fields, list)


class PlanTime(Leaf):
    """The plan's time, for use as another step's input."""


class Col(Leaf):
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
            step: [_Named(field.name, next(places)) for field in fields]
            for step, fields in zip(self.inputs, context.inputs, strict=True)
        }
        named = _terms(self, leaves)
        return RowWise.of_terms([Field(name) for name, _ in named], [term for _, term in named])


class _Named(NamedTuple):
    name: str
    term: Term


def _terms(side: Operand, leaves: Mapping[Step, list[_Named]]) -> list[_Named]:
    """One term for each column of an operand."""
    if isinstance(side, int | float):
        return [_Named(f"{side:g}", float(side))]
    if not isinstance(side, Arithmetic):
        return leaves[as_step(side)]
    left, right = _terms(side.left, leaves), _terms(side.right, leaves)
    if len(left) != len(right) and 1 not in (len(left), len(right)):
        raise PlanError(
            f"Cannot pair {len(left)} columns with {len(right)}. "
            "Give one column on one side, or as many on each."
        )
    word = _OPERATORS[side.operator]
    width = len(right) if len(left) == 1 else len(left)
    pairs = ((left[k % len(left)], right[k % len(right)]) for k in range(width))
    return [_Named(f"{a.name}_{word}_{b.name}", (a.term, side.operator, b.term)) for a, b in pairs]
