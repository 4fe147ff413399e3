"""A column of instants."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hitherto.columns.zones import ZONE_RULES, periods
from hitherto.errors import ColumnError
from hitherto.kernels import clock
from hitherto.kernels.arrays import Array, Ints
from hitherto.kernels.clock import NO_TIME as NO_TIME

SECOND = 1_000_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR

MICROS = 1000
NANOS = 1
# The unit of an integer time column, which orders rows but is no clock.
ORDER_ONLY = 0


@dataclass(slots=True, eq=False)
class Times:
    """Ticks of `unit` nanoseconds since 1970-01-01 UTC, with NO_TIME where one is missing."""

    ticks: Ints
    unit: int = MICROS
    zone: str | None = None
    # Of a plan's time: its `time.grid.Grid`, by whose rules spans are taken off it.
    grid: Any = None

    def __len__(self) -> int:
        return len(self.ticks)

    @property
    def per_day(self) -> int:
        return DAY // self.unit

    @property
    def dtype(self) -> str:
        """NumPy's type for a clock's ticks."""
        return "M8[ns]" if self.unit == NANOS else "M8[us]"

    @property
    def rules(self) -> str | None:
        """The zone, under the rules of the library whose frame the plan was fitted on."""
        return (
            ZONE_RULES[self.grid.system_zone](self.zone)
            if self.zone and self.grid and self.grid.system_zone
            else self.zone
        )

    def like(self, ticks: Ints) -> "Times":
        return Times(ticks, self.unit, self.zone, self.grid)

    def in_unit(self, unit: int) -> "Times":
        """The same instants in a unit that is no coarser."""
        if unit == self.unit:
            return self
        scale = self.unit // unit
        # The absolute value of NO_TIME wraps round to itself, so it passes.
        if np.count_nonzero(far := np.abs(self.ticks) > 2**63 // scale):
            raise ColumnError(
                f"The time {self.spell(int(far.argmax()))} cannot be put with times in "
                "nanoseconds, which reach only from 1677 to 2262. Convert those to microseconds."
            )
        ticks = np.where(self.ticks == NO_TIME, NO_TIME, self.ticks * scale)
        return Times(ticks, unit, self.zone, self.grid)

    def local(self) -> Ints:
        """Ticks as the wall clock shows them."""
        if self.zone is None:
            return self.ticks
        out = np.empty(len(self.ticks), np.int64)
        starts, offsets = periods(self.rules, self.unit)
        clock.to_local(self.ticks, starts, offsets, out)
        return out

    def local_datetimes(self) -> Array:
        return self.local().view(self.dtype)

    def coarse(self) -> Ints:
        """Ticks that compare across units: microseconds, or a counter as it is."""
        if self.unit != NANOS:
            return self.ticks
        return np.where(self.ticks == NO_TIME, NO_TIME, self.ticks // MICROS)

    def spell(self, row: int) -> str:
        """One instant, for a message."""
        if self.grid is not None and not self.grid.is_dated:
            return str(self.grid.spell_number(int(self.ticks[row]), self.unit))
        if self.unit == ORDER_ONLY:
            return str(self.ticks[row])
        moment = self.like(self.ticks[row : row + 1].copy()).local_datetimes()[0]
        return str(np.datetime_as_string(moment, unit="auto")).replace("T", " ")
