"""Flags for chosen values."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.categories import any_below, recode_lazily
from hitherto.columns.columns import Column
from hitherto.columns.fields import Field, Kind
from hitherto.errors import ColumnError, did_you_mean
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Inputs, Step
from hitherto.kernels.threads import in_chunks
from hitherto.steps.arguments import check_value
from hitherto.steps.levels import as_level, is_calendar_part, level_names, show_level, with_twins

_VALUES_IN_NAME = 4


class IsIn(Step):
    """1 where a value is among those given, and 0 where it is not.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"pay": ["card", "cash", None]})
    >>> ht.Plan([ht.IsIn("pay", ["card", "app"])]).fit_transform(table).to_dict(as_series=False)
    {'pay_in_card_app': [1, 0, 0]}

    Args:
        x: A column or step of any type, or a list of them.
        values: Numbers, strings or dates. None among them matches a missing value. A calendar
            part also takes its levels' names, as in `IsIn(Calendar("month"), ["jul", "aug"])`.
    """

    def __init__(self, x: Inputs, values: Sequence[Any], *, name: str | None = None) -> None:
        super().__init__(x, name=name)
        given = as_tuple(values, "value")
        self.values = [check_value(value, "values") for value in given if value is not None]
        self.takes_missing = None in given

    def bind(self, context: Context, state: State) -> Bound:
        fields, tests = [], []
        for field in context.fields:
            wanted = dict.fromkeys((_level(field, value) for value in self.values), 1)
            names = level_names(field, list(wanted)[:_VALUES_IN_NAME])
            names += [f"and_{len(wanted) - len(names)}_more"] * (len(wanted) > len(names))
            names += ["missing"] * self.takes_missing
            fields.append(Field("_".join([field.name, "in", *names]), Kind.FLAG))
            stays_missing = is_calendar_part(field) and not self.takes_missing
            missing = -1 if stays_missing else int(self.takes_missing)
            tests.append((with_twins(field, wanted), missing))

        def compute(columns: list[Column]) -> list[Block]:
            return [_flags(column, *test) for column, test in zip(columns, tests, strict=True)]

        return RowWise(fields, compute)


def _flags(column: Column, wanted: dict[Any, int], missing: int) -> Column:
    codes = recode_lazily(column, wanted, 0, missing)
    if missing < 0 and any_below(codes, 0):
        whole = codes[:]
        return np.where(whole < 0, np.nan, whole)
    flags = np.empty(len(codes), np.uint8)
    in_chunks(lambda rows: np.copyto(flags[rows], codes[rows], "unsafe"), len(flags))
    return flags


def _level(field: Field, value: Any) -> Any:
    level = as_level(field, value)
    # Real numbers have levels only because pandas listed those that happened to occur.
    if field.levels is not None and field.kind is not Kind.REAL and level not in field.levels:
        raise ColumnError(
            f"{field.name!r} is never {show_level(field, level)}. "
            + did_you_mean(value, map(str, field.levels))
        )
    return level
