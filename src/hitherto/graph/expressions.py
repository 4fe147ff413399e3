"""Columns as steps, and arithmetic between steps."""

import datetime as dt
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_times
from hitherto.columns.fields import Field, Kind
from hitherto.errors import PlanError, shorten
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.elapsed import days_between
from hitherto.graph.formula import Formula, Term, each_column
from hitherto.graph.literals import spell
from hitherto.graph.step import Inputs, Operand, Step, as_step

T = TypeVar("T")

_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "over", "**": "pow"}


class Leaf(Step):
    """A step that the engine reads straight from the table."""

    def bind(self, context: Context, state: State) -> Bound:
        return RowWise(context.fields, list)


class PlanTime(Leaf):
    """The plan's time, for use as another step's input."""


class Col(Leaf):
    """A column as a step, so that it can be renamed or take part in arithmetic and conditions.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"price": [6, 9], "area": [2, 3]})
    >>> ht.Plan([ht.Col("price") / "area" + 1]).fit_transform(table).to_dict(as_series=False)
    {'price_over_area_plus_1': [4.0, 4.0]}

    Division by zero gives an infinity, and 0 / 0 a missing value. One column of times minus
    another is a number of days. A step of several columns pairs with a single column or a
    number, or column by column with one as wide. To name a result, wrap it:
    `Col(Col("price") / "area", name="unit_price")`.

    Args:
        x: A column name, or a step to rename, or a list of them.
    """

    def __init__(self, x: Inputs, *, name: str | None = None) -> None:
        super().__init__(*([] if isinstance(x, str) else [x]), name=name)
        self.column = x if isinstance(x, str) else None


class Operator(Step):
    """A step that is written with a sign, and so needs parentheses inside another."""


class Arithmetic(Operator):
    """What `+ - * / **` build. `left` and `right` are numbers, column names or steps."""

    reads_in_pieces = True

    def __init__(self, left: Operand, operator: str, right: Operand) -> None:
        if not isinstance(operator, str) or operator not in _OPERATORS:
            raise PlanError(f"Steps combine with + - * / ** only, not {shorten(repr(operator))}.")
        self.left, self.operator, self.right = left, operator, right
        for side in (left, right):
            check_size(side)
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

    @classmethod
    def literal_arguments(
        cls, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        for side in args:
            # As a literal it would be a string, and be taken for a column's name.
            if isinstance(side, dt.date | dt.timedelta | np.datetime64 | np.timedelta64):
                raise PlanError(
                    f"Arithmetic takes numbers, columns and steps, not {side!r}. One column of "
                    "times minus another is a number of days; Trend counts from a fixed time."
                )
        return super().literal_arguments(args, kwargs)

    def __repr__(self) -> str:
        left = spell_operand(self.left)
        if self.operator == "**" and left.startswith("-"):
            left = f"({left})"
        return f"{left} {self.operator} {spell_operand(self.right)}"

    def bind(self, context: Context, state: State) -> Bound:
        terms = _Terms(self.inputs, context)
        named = terms.of(self)
        fields, inputs, times = [Field(name) for name, _ in named], context.fields, terms.times
        formula = Formula([term for _, term in named])

        def compute(columns: list[Column]) -> Sequence[Block]:
            days = [
                days_between((inputs[a], inputs[b]), as_times(columns[a]), as_times(columns[b]))
                for a, b in times
            ]
            return formula.compute([*columns, *days])

        return RowWise(fields, compute if times else formula.compute)


class AbsoluteValue(Step):
    """What `abs` builds."""

    reads_in_pieces = True

    def __init__(self, x: Step) -> None:
        super().__init__(x)

    def __repr__(self) -> str:
        return f"abs({self.inputs[0]!r})"

    def bind(self, context: Context, state: State) -> Bound:
        fields = [Field(f"{field.name}_abs", bits=field.bits) for field in context.numbers()]
        return RowWise(fields, each_column(lambda _, values, out: np.abs(values, out)))


def check_size(operand: object) -> None:
    if isinstance(operand, int) and operand.bit_length() > 1000:
        raise PlanError("That number is too large to compute with.")


def spell_operand(operand: object) -> str:
    return f"({operand!r})" if isinstance(operand, Operator) else spell(operand)


def paired(*sides: Sequence[T]) -> list[Any]:
    """The sides' columns in tuples, one by one. A side of one column goes with every other."""
    widths = list(dict.fromkeys(len(side) for side in sides if len(side) != 1))
    if len(widths) > 1:
        raise PlanError(
            f"Cannot pair {widths[0]} columns with {widths[1]}. "
            "Give one column on one side, or as many on each."
        )
    return [tuple(side[k % len(side)] for side in sides) for k in range(min(widths, default=1))]


class _Named(NamedTuple):
    name: str
    term: Term


class _Terms:
    """Turns nested arithmetic into terms. Differences of times are columns after the inputs."""

    def __init__(self, inputs: Sequence[Step], context: Context) -> None:
        places = count()
        self._fields = context.fields
        self._leaves = {
            step: [_Named(field.name, next(places)) for field in fields]
            for step, fields in zip(inputs, context.inputs, strict=True)
        }
        # The places of the two times of each difference.
        self.times: list[tuple[int, int]] = []

    def of(self, side: Operand) -> list[_Named]:
        """One term for each column of an operand."""
        if isinstance(side, int | float):
            return [_Named(f"{side:g}", float(side))]
        if not isinstance(side, Arithmetic):
            return self._leaves[as_step(side)]
        word = _OPERATORS[side.operator]
        return [
            _Named(f"{a.name}_{word}_{b.name}", self._joined(a.term, side.operator, b.term))
            for a, b in paired(self.of(side.left), self.of(side.right))
        ]

    def _joined(self, left: Term, operator: str, right: Term) -> Term:
        places = [term for term in (left, right) if isinstance(term, int)]
        times = [place for place in places if self._fields[place].kind is Kind.TIME]
        if len(times) == 2 and operator == "-":
            self.times.append((times[0], times[1]))
            return (len(self._fields) + len(self.times) - 1, "*", 1.0)
        for place in places:
            self._fields[place].require_numbers()
        return (left, operator, right)
