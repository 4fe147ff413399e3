"""What is known about a column before any of its values are."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from hitherto.errors import ColumnError


class Kind(StrEnum):
    REAL = "real"
    INTEGER = "integer"
    FLAG = "flag"
    CATEGORY = "category"
    TEXT = "text"
    TIME = "time"


NUMERIC = frozenset({Kind.REAL, Kind.INTEGER, Kind.FLAG})
_UNSAFE = re.compile(r'["\,:\[\]{}<\x00-\x1f]')


@dataclass(frozen=True, slots=True)
class Field:
    """One column that goes into or comes out of a step."""

    name: str
    kind: Kind = Kind.REAL
    # All possible values, in order, where they are fixed in advance: a calendar part (which is
    # an INTEGER alone and a category inside another step), a bucket, an Enum.
    levels: tuple[Any, ...] | None = None
    # How each level is spelled in a column name, where `str(level)` will not do.
    labels: tuple[str, ...] | None = None
    # Of a TIME: its time zone, and whether it holds whole days.
    zone: str | None = None
    is_date: bool = False
    # What was learned for this column, shown by `describe`.
    note: str = ""
    # Of a REAL: the size of the floats that it was read from.
    bits: int = 64

    @property
    def is_category(self) -> bool:
        """Whether a step that takes both numbers and categories should see a category."""
        return self.levels is not None or self.kind in (Kind.CATEGORY, Kind.TEXT)

    @property
    def sort(self) -> str:
        """The kind in a user's words. Columns of one sort can stand in for each other."""
        if self.kind is Kind.TIME:
            return f"times in {self.zone}" if self.zone else "times with no time zone"
        return "numbers" if self.kind in NUMERIC else "text"

    def renamed(self, name: str) -> "Field":
        return replace(self, name=name, note="")

    def require_numbers(self) -> None:
        if self.kind in NUMERIC:
            return
        remedy = (
            f"Take a part of it, as in Calendar('hour', of={self.name!r})."
            if self.kind is Kind.TIME
            else "If it is a category, wrap it in OneHot or Ordinal; "
            "if it should hold numbers, convert it first."
        )
        raise ColumnError(f"{self.name!r} holds {self.sort}, but numbers are needed. {remedy}")


def model_safe(name: str) -> str:
    """The name without the characters that LightGBM or XGBoost refuses.

    >>> model_safe("speed[km/h]")
    'speed_km/h_'
    """
    return _UNSAFE.sub("_", name)
