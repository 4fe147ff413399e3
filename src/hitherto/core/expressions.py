"""Columns as steps, and arithmetic between steps."""

from typing import Any

import numpy as np

from hitherto.core.binding import Bound, Context, RowWise, State
from hitherto.core.blocks import Block, numbers_at, real_block
from hitherto.core.columns import Column
from hitherto.core.errors import PlanError, shorten
from hitherto.core.fields import Field
from hitherto.core.literals import spell
from hitherto.core.step import Operand, Step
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

    def __init__(self, left: Operand, operator: str, right: Operand) -> None:
        if not isinstance(operator, str) or operator not in _OPERATORS:
            raise PlanError(f"Steps combine with + - * / only, not {shorten(repr(operator))}.")
        self.left, self.operator, self.right = left, operator, right
        for side in (left, right):
            if isinstance(side, int) and side.bit_length() > 1000:
                raise PlanError("That number is too large to compute with.")
        super().__init__(*(side for side in (left, right) if not isinstance(side, int | float)))  # type: ignore[arg-type, unused-ignore]
        if not self.inputs:
            raise PlanError("Arithmetic needs a column or a step on at least one side.")

    def __repr__(self) -> str:
        left, right = (
            f"({side!r})" if isinstance(side, Arithmetic) else spell(side)
            for side in (self.left, self.right)
        )
        return f"{left} {self.operator} {right}"

    def bind(self, context: Context, state: State) -> Bound:
        names = [field.name for field in context.numbers()]
        widths = iter(map(len, context.inputs))
        constants: list[float] = []
        # Each side, as places in the input columns followed by the constants.
        sides: list[range] = []
        start = 0
        for side in (self.left, self.right):
            if isinstance(side, int | float):
                sides.append(range(len(names), len(names) + 1))
                names.append(f"{side:g}")
                constants.append(float(side))
            else:
                sides.append(range(start, start := start + next(widths)))
        left, right = sides
        if len(left) != len(right) and 1 not in (len(left), len(right)):
            raise PlanError(
                f"Cannot pair {len(left)} columns with {len(right)}. "
                "Give one column on one side, or as many on each."
            )
        pairs = [(int(a), int(b)) for a, b in np.broadcast(np.array(left), np.array(right))]
        word, operate = _OPERATORS[self.operator]

        def compute(columns: list[Column]) -> list[Block]:
            def write(rows: slice, out: Floats) -> None:
                values: list[Any] = [numbers_at(column, rows) for column in columns]
                values += constants
                with np.errstate(all="ignore"):
                    for place, (a, b) in enumerate(pairs):
                        operate(values[a], values[b], out[place])

            return [real_block(len(pairs), len(columns[0]), write)] if pairs else []

        return RowWise([Field(f"{names[a]}_{word}_{names[b]}") for a, b in pairs], compute)
