"""Arguments that may each be a number, a column or a step, and a choice between two of them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column, outgrows_floats, take_or_miss, unmasked
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.table import concat
from hitherto.errors import ColumnError, PlanError, shorten
from hitherto.graph.binding import Context
from hitherto.graph.expressions import check_size, paired
from hitherto.graph.step import Input, Step
from hitherto.kernels.arrays import Mask


def inputs_among(**operands: object) -> list[Input]:
    """Those that are columns or steps. The others must be numbers or None."""
    for what, operand in operands.items():
        if not isinstance(operand, str | Step | int | float | None):
            raise PlanError(
                f"{what}= takes a number, a column or a step, not {shorten(repr(operand))}."
            )
        check_size(operand)
    return [each for each in operands.values() if isinstance(each, str | Step)]


def paired_places(context: Context, operands: Sequence[object]) -> list[Any]:
    """For each output, every operand's place among the columns, or None if it is no input."""
    places, inputs = count(), iter(context.inputs)
    return paired(
        *(
            [next(places) for _ in next(inputs)] if isinstance(each, str | Step) else [None]
            for each in operands
        )
    )


def either_field(name: str, first: Field, second: Field) -> Field:
    """A field that can hold the values of both."""
    if first.sort != second.sort:
        raise ColumnError(
            f"{first.name!r} holds {first.sort} and {second.name!r} holds {second.sort}, "
            "so one column cannot take values from both. Convert one of them first."
        )
    field = replace(
        first.renamed(name),
        is_date=first.is_date and second.is_date,
        bits=max(first.bits, second.bits),
    )
    if first.kind is not second.kind:
        field = replace(field, kind=Kind.REAL if first.kind in NUMERIC else Kind.TEXT)
    return field if first.levels == second.levels else replace(field, levels=None, labels=None)


def choose(first: Column, second: Column, use_first: Mask, missing: Mask | None = None) -> Column:
    """Each row from one column or the other, or else missing."""
    first, second = unmasked(first), unmasked(second)
    if (
        isinstance(first, np.ndarray)
        and isinstance(second, np.ndarray)
        and not (outgrows_floats(first) or outgrows_floats(second))
    ):
        values = np.where(use_first, first, second)
        return values if missing is None or not missing.any() else np.where(missing, np.nan, values)
    rows = np.arange(len(first)) + len(first) * ~use_first
    both = concat([first, second])
    if missing is not None and missing.any():
        # Beside a NaN, large integers would be rounded.
        both = as_categories(both) if isinstance(both, np.ndarray) else both
        rows[missing] = -1
    return take_or_miss(both, rows)
