"""Checks of the arguments that several steps share."""

import math
from typing import Any, TypeGuard

from hitherto.errors import PlanError, shorten

MAX_INT64 = 2**63 - 1


def check_flag(value: object, what: str) -> bool:
    if not isinstance(value, bool):
        raise PlanError(f"{what}= is True or False, not {shorten(repr(value))}.")
    return value


def check_whole(value: object, what: str, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        limits = f"from {least} to {most:,}" if most < MAX_INT64 else f"from {least}"
        raise PlanError(f"{what}= is a whole number {limits}, not {shorten(repr(value))}.")
    return value


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def check_number(value: object, what: str) -> float:
    """A finite number."""
    if not isinstance(value, int | float) or not -1e308 < value < 1e308:
        raise PlanError(f"{what}= takes finite numbers, not {shorten(repr(value))}.")
    return float(value)


def check_value(value: Any, what: str) -> Any:
    """Something that a column could hold."""
    if not isinstance(value, str) and not (isinstance(value, float) and math.isinf(value)):
        try:
            check_number(value, what)
        except PlanError:
            raise PlanError(
                f"{what}= takes numbers, strings or dates, not {shorten(repr(value))}."
            ) from None
    return value
