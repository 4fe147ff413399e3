"""Conditions: the flags that `> >= < <= == != & | ~` build."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.errors import ColumnError, PlanError, count_of, listing, shorten
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.comparing import TESTS, with_column, with_value
from hitherto.graph.expressions import Operator, check_size, paired, spell_operand
from hitherto.graph.literals import as_literal, spell
from hitherto.graph.step import Input, Step, check_nesting
from hitherto.kernels.arrays import Array

_WORDS = {">": "gt", ">=": "ge", "<": "lt", "<=": "le", "==": "eq", "!=": "ne"}
# On flags these are "and" and "or", and a NaN on either side stays.
_JOINS = {"&": ("and", np.minimum), "|": ("or", np.maximum)}
HOW_TO_JOIN = (
    "Join conditions with & and |, and negate one with ~, each comparison in parentheses: "
    "(Col('a') > 1) & (Col('a') < 5)."
)


def require_flags(fields: Sequence[Field], what: str) -> None:
    """Refuse fields that are not all flags. `what` names the argument or operator."""
    for field in fields:
        if field.kind is not Kind.FLAG:
            example = "!= 0" if field.kind in NUMERIC else "== 'a'"
            example = ">= '2024-01-31'" if field.kind is Kind.TIME else example
            raise ColumnError(
                f"{what} takes a condition, but {field.name!r} holds {field.sort}, not true and "
                f"false. Compare it with something, as in Col({field.name!r}) {example}."
            )


def require_condition(fields: Sequence[Field], what: str = "where=") -> Field:
    """The one flag that a step's fields must be, to say which rows count."""
    require_flags(fields, what)
    if len(fields) != 1:
        raise PlanError(
            f"{what} takes one condition, but this gives {count_of(len(fields), 'column')}: "
            f"{listing(field.name for field in fields)}. Pick one, or join them with & or |."
        )
    return fields[0]


class Condition(Operator):
    """A flag for each row, which Python's `and`, `or` and `not` would silently drop."""

    def __bool__(self) -> bool:
        raise PlanError(
            f"{shorten(repr(self))} is true or false row by row, so it cannot be used with and, "
            f"or, not, if, in, or in a chain such as 1 < x < 5. {HOW_TO_JOIN}"
        )


class Comparison(Condition):
    """What `> >= < <= == !=` build. `right` is a step, or else a value: never a column's name."""

    left: Step
    operator: str
    right: Step | str | float

    def __init__(self, left: Step, operator: str, right: object) -> None:
        """Only says what the arguments are: `_construct` does the work."""

    def _construct(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        # Looking a step up in a dict may build one, so it skips the general, slower way.
        left, operator, right = args
        if isinstance(right, Step):
            inputs, text, depth = (left, right), right.key, max(left._depth, right._depth)
        else:
            right = _as_value(right)
            inputs, text, depth = (left,), spell(right), left._depth  # type: ignore[assignment]
        # Its sides are checked, not itself, so that a step at the limit still equals itself.
        check_nesting(depth, text)
        self.__dict__.update(
            left=left,
            operator=operator,
            right=right,
            inputs=inputs,
            _args=(left, operator, right),
            _kwargs=kwargs,
            _depth=depth + 1,
            key=f"Comparison({left.key}, {operator!r}, {text})",
        )

    def __bool__(self) -> bool:
        """`==` and `!=` between steps say whether they are the same step."""
        left, right = self.left, self.right
        if not isinstance(right, Step) or self.operator not in ("==", "!="):
            return super().__bool__()
        return (type(left) is type(right) and left.key == right.key) == (self.operator == "==")

    def __repr__(self) -> str:
        return f"{spell_operand(self.left)} {self.operator} {spell_operand(self.right)}"

    def bind(self, context: Context, state: State) -> Bound:
        test, word, inputs = TESTS[self.operator], _WORDS[self.operator], context.fields
        if isinstance(self.right, Step):
            pairs = _paired_places(context)
            tests = [with_column(inputs[a], test, inputs[b]) for a, b in pairs]
            return RowWise(
                [Field(f"{inputs[a].name}_{word}_{inputs[b].name}", Kind.FLAG) for a, b in pairs],
                lambda columns: [
                    each(columns[a], columns[b]) for each, (a, b) in zip(tests, pairs, strict=True)
                ],
            )
        value = str(self.right).lower() if isinstance(self.right, bool) else self.right
        singles = [with_value(field, test, self.right) for field in inputs]
        return RowWise(
            [Field(f"{field.name}_{word}_{value}", Kind.FLAG) for field in inputs],
            lambda columns: [each(column) for each, column in zip(singles, columns, strict=True)],
        )


class Logic(Condition):
    """What `&` and `|` build."""

    def __init__(self, left: Input, operator: str, right: Input) -> None:
        for side in (left, right):
            if not isinstance(side, str | Step):
                raise PlanError(f"{operator} cannot take {shorten(repr(side))}. {HOW_TO_JOIN}")
        super().__init__(left, right)
        self.left, self.operator, self.right = left, operator, right

    def __repr__(self) -> str:
        return f"{spell_operand(self.left)} {self.operator} {spell_operand(self.right)}"

    def bind(self, context: Context, state: State) -> Bound:
        require_flags(inputs := context.fields, self.operator)
        (word, join), pairs = _JOINS[self.operator], _paired_places(context)

        def compute(columns: list[Column]) -> list[Block]:
            return [join(_flags(columns[a]), _flags(columns[b])) for a, b in pairs]

        names = [f"{inputs[a].name}_{word}_{inputs[b].name}" for a, b in pairs]
        return RowWise([Field(name, Kind.FLAG) for name in names], compute)


class Negation(Condition):
    """What `~` builds."""

    def __init__(self, x: Step) -> None:
        super().__init__(x)

    def __repr__(self) -> str:
        return f"~{spell_operand(self.inputs[0])}"

    def bind(self, context: Context, state: State) -> Bound:
        require_flags(context.fields, "~")
        fields = [Field(f"not_{field.name}", Kind.FLAG) for field in context.fields]
        return RowWise(fields, lambda columns: [1 - _flags(column) for column in columns])


def _as_value(given: object) -> str | float:
    value = as_literal(given, Step)
    if not isinstance(value, str | int | float):
        remedy = "Present finds missing values" if value is None else "IsIn takes a list"
        raise PlanError(
            f"A step is compared with a number, a string, a date or a step, "
            f"not {shorten(repr(given))}. {remedy}."
        )
    check_size(value)
    return value


def _paired_places(context: Context) -> list[tuple[int, int]]:
    left, right = map(len, context.inputs)
    return paired(range(left), range(left, left + right))


def _flags(column: Column) -> Array:
    return column if isinstance(column, np.ndarray) else as_numbers(column)
