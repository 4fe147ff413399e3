"""Checks of the arguments that several tabular steps share."""

import math
from collections.abc import Sequence
from typing import Any

from hitherto.core.errors import PlanError, shorten
from hitherto.core.literals import as_tuple
from hitherto.core.step import Input


def inputs_of(xs: Sequence[Input | Sequence[Input]]) -> tuple[Input, ...]:
    """At least one input. A list stands for its entries."""
    return as_tuple([x for entry in xs for x in as_tuple(entry, "column")], "column")


def check_flag(value: object, what: str) -> bool:
    if not isinstance(value, bool):
        raise PlanError(f"{what}= is True or False, not {shorten(repr(value))}.")
    return value


def check_number(value: object, what: str) -> float:
    """A finite number."""
    if not isinstance(value, int | float) or not -1e308 < value < 1e308:
        raise PlanError(f"{what}= takes finite numbers, not {shorten(repr(value))}.")
    return float(value)


def check_value(value: Any, what: str) -> Any:
    """Something that a column could hold."""
    if not isinstance(value, str) and value not in (math.inf, -math.inf):
        try:
            check_number(value, what)
        except PlanError:
            raise PlanError(
                f"{what}= takes numbers, strings or dates, not {shorten(repr(value))}."
            ) from None
    return value
