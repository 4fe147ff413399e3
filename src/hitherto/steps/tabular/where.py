"""One value or another, by a condition."""

from typing import Any

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_numbers, missing_of
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.errors import ColumnError, PlanError
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.conditions import require_flags
from hitherto.graph.step import Input, Operand, Step, as_step
from hitherto.steps.tabular.operands import choose, either_field, inputs_among, paired_places


class Where(Step):
    """`then` in the rows that meet a condition, and `otherwise` in the others: an if-else.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"kind": ["food", "fuel", None], "paid": [5, 40, 7]})
    >>> food = ht.Where(ht.Col("kind") == "food", "paid", 0, name="food")
    >>> ht.Plan([food]).fit_transform(table).to_dict(as_series=False)
    {'food': [5.0, 0.0, None]}

    Where the condition is missing, so is the result.

    Args:
        condition: A comparison, or a column or step of flags.
        then: A number, True or False, a column's name or a step of any type; None for missing.
        otherwise: The same. Both must be numbers, or both text, or both times.
    """

    def __init__(
        self,
        condition: Input,
        then: Operand | None,
        otherwise: Operand | None = None,
        *,
        name: str | None = None,
    ) -> None:
        choices = inputs_among(then=then, otherwise=otherwise)
        super().__init__(as_step(condition), *choices, name=name)
        if then is None and otherwise is None:
            raise PlanError("Give then= or otherwise=, or every row would be missing.")
        self.then, self.otherwise = then, otherwise

    def bind(self, context: Context, state: State) -> Bound:
        require_flags(context.inputs[0], "Where's first argument")
        places = paired_places(context, [self.inputs[0], self.then, self.otherwise])
        inputs = context.fields
        fields = [self._field(inputs, *own) for own in places]

        def one(columns: list[Column], field: Field, flag: int, *own: int | None) -> Column:
            flags = as_numbers(columns[flag])
            then, otherwise = (
                _repeated(value, field, len(flags)) if place is None else columns[place]
                for value, place in zip((self.then, self.otherwise), own, strict=True)
            )
            return choose(then, otherwise, flags != 0, np.isnan(flags))

        def compute(columns: list[Column]) -> list[Block]:
            return [one(columns, field, *own) for field, own in zip(fields, places, strict=True)]

        return RowWise(fields, compute)

    def _field(self, inputs: list[Field], flag: int, *own: int | None) -> Field:
        sides = list(zip((self.then, self.otherwise), own, strict=True))
        words = [str(value).lower() if at is None else inputs[at].name for value, at in sides]
        name = f"{words[0]}_where_{inputs[flag].name}"
        name += "" if self.otherwise is None else f"_else_{words[1]}"
        held = [inputs[at] for at in own if at is not None]
        for value in (value for value, at in sides if at is None and value is not None):
            if held and held[0].kind not in NUMERIC:
                raise ColumnError(
                    f"{held[0].name!r} holds {held[0].sort}, so it cannot hold {value!r}. Leave "
                    "that side None, and give it a value with Fill(Where(...), value=...)."
                )
            kind = Kind.FLAG if isinstance(value, bool) else Kind.REAL
            held.append(Field(name, kind, bits=held[0].bits if held else 64))
        return either_field(name, held[0], held[-1])


def _repeated(value: Any, field: Field, n: int) -> Column:
    if value is None:
        return missing_of(field, n)
    return np.full(n, value, np.int64 if isinstance(value, int) and abs(value) < 2**63 else float)
