"""Arguments and names that the history steps share."""

import numpy as np

from hitherto.core.errors import PlanError, shorten
from hitherto.core.spans import MAX_ROWS

# Tells a kernel to count rows.
NO_TICKS = np.empty(0, np.int64)


def entity_suffix(by: tuple[str, ...] | None) -> str:
    """The end of the name of a step that has its own entity."""
    return "" if by is None else "_by_" + ("_".join(by) or "all")


def check_count(value: object, what: str) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or not 0 <= value <= MAX_ROWS:
        raise PlanError(f"{what}= takes a whole number from 0, not {shorten(repr(value))}.")
    return value
