"""The ways in which a column can stand for dates, times or times of day, and in which zone."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from hitherto.errors import warn
from hitherto.reader.forms import Form
from hitherto.reader.input_files import Block
from hitherto.reader.remedies import skipping

PER_SECOND = {"epoch_s": 1, "epoch_ms": 10**3, "epoch_us": 10**6, "epoch_ns": 10**9}


@dataclass(frozen=True)
class Stamp(Form):
    """Dates or datetimes, each in the first of the formats that fits it."""

    noun = "times"
    formats: tuple[str, ...]
    # Patterns to replace first, such as the end of a period or a month's name in German.
    rewrites: tuple[tuple[str, str], ...] = ()
    # Whether years that nanoseconds cannot hold have been met.
    is_far: bool = False

    @property
    def habit(self) -> str | None:
        return next(filter(None, map(order_of, self.formats)), None)

    def quick(self, cells: pl.Expr) -> pl.Expr:
        return self._one(cells, self.formats[0])

    def parse(self, cells: pl.Expr) -> pl.Expr:
        return pl.coalesce(self._one(cells, each) for each in self.formats)

    def _one(self, cells: pl.Expr, written: str) -> pl.Expr:
        for pattern, replacement in self.rewrites:
            cells = cells.str.replace(pattern, replacement)
        every = " ".join(self.formats)
        unit: Literal["us", "ns"] = "ns" if "9f" in every and not self.is_far else "us"
        if unit == "ns":  # Polars wraps around at other years.
            years = cells.str.to_datetime(written, time_unit="us", strict=False).dt.year()
            cells = pl.when(years.is_between(1678, 2261)).then(cells)
        if found := re.search("([QSH])%q", written):  # A quarter or a half, as its first month.
            months = range(1, 13, 3 if found[1] == "Q" else 6)
            firsts = {f"{found[1]}{at}": f"<{month:02}>" for at, month in enumerate(months, 1)}
            cells, written = cells.str.replace_many(firsts), written.replace(found[0], "<%m>")
        if re.search("%[bBm]", written) and not re.search("%[-_0]?[de]", written):  # Its first day.
            cells, written = cells + " 1", written + " %d"
        if "%V" in written and not re.search("%[uwaA]", written):  # A week, as its Monday.
            cells, written = cells + " 1", written.replace("%Y", "%G") + " %u"
        if written.endswith("%H"):  # Polars wants minutes with its hours.
            cells, written = cells + ":00", written + ":%M"
        if re.search(r"%[-_0]?[HIklTRXcsr+z#:]", every):
            values = cells.str.to_datetime(written, time_unit=unit, strict=False, cache=False)
        else:
            values = cells.str.to_date(written, strict=False)
        if re.search("%[:#]*z|%\\+", written):
            values = values.dt.replace_time_zone(None)
        if "%y" in written:
            earlier = values.dt.offset_by("-100y")
            values = pl.when(values.dt.year() < 2050).then(values).otherwise(earlier)
        elif unit == "us":  # %Y would take 24 for the year 24.
            values = pl.when(values >= pl.date(1000, 1, 1)).then(values)
        if written.startswith("%Y%m") and "T" not in written:
            values = pl.when(values.dt.year().is_between(1800, 2200)).then(values)
        return values.dt.replace_time_zone("UTC") if has_zone(every) else values


@dataclass(frozen=True)
class Clock(Form):
    noun = "times of day"
    formats: tuple[str, ...]

    def parse(self, cells: pl.Expr) -> pl.Expr:
        return pl.coalesce(cells.str.to_time(each, strict=False) for each in self.formats)


@dataclass(frozen=True)
class Elapsed(Form):
    """Hours, minutes and seconds that may run past a day, such as 36:00:00."""

    noun = "durations"

    def parse(self, cells: pl.Expr) -> pl.Expr:
        parts = cells.str.extract_groups(r"^-?(\d{1,7}):([0-5]\d):([0-5]\d(?:\.\d+)?)$")
        hours, minutes, seconds = (parts.struct[at].cast(pl.Float64) for at in range(3))
        sign = 1 - 2 * cells.str.starts_with("-").cast(pl.Int8)
        ticks = sign * (hours * 3600 + minutes * 60 + seconds) * 1e6
        return ticks.round().cast(pl.Int64).cast(pl.Duration("us"))


@dataclass(frozen=True)
class Serial(Form):
    """A spreadsheet's count of days. If `guessed`, it must fall between 1954 and 2064."""

    noun, formats = "times", ("excel",)
    whole: bool
    guessed: bool = False

    def parse(self, cells: pl.Expr) -> pl.Expr:
        days = cells.str.replace(",", ".").cast(int if self.whole else float, strict=False)
        low, high = (20_000, 60_000) if self.guessed else (61, 2_958_465)
        days = pl.when(days.is_between(low, high)).then(days - 25_569)
        if self.whole:
            return days.cast(pl.Date)
        return ((days * 86_400_000).round().cast(pl.Int64) * 1000).cast(pl.Datetime("us"))


@dataclass(frozen=True)
class Epoch(Form):
    """Time since 1970. If the unit is `guessed`, it must fall between 1973 and 2128."""

    noun = "times"
    unit: str
    guessed: bool = False

    def parse(self, cells: pl.Expr) -> pl.Expr:
        real = cells.cast(pl.Float64, strict=False)
        per_second = PER_SECOND[self.unit]
        scale = max(10**6 // per_second, 1)
        ticks = pl.coalesce(
            cells.cast(pl.Int64, strict=False) * scale,
            (real * scale).round().cast(pl.Int64, strict=False),
        )
        low, high = (1e8, 5e9) if self.guessed else (-9e9, 9e9)
        ticks = pl.when((real / per_second).is_between(low, high)).then(ticks)
        return ticks.cast(pl.Datetime("ns" if self.unit == "epoch_ns" else "us", "UTC"))

    def describe(self) -> str:
        return self.unit


def order_of(written: str) -> str | None:
    """Which of day and month comes first, if the format leaves room for doubt."""
    found = re.search(r"%([dmy])\W%[dm]\W%[dyY]", written)
    return found[1] if found else None


def has_zone(written: str) -> bool:
    return bool(re.search(r"%[:#]*z|%\+|(?<!%)Z|UTC|GMT", written))


def in_zone(times: pl.Series, zone: str, block: Block) -> pl.Series:
    """Show instants in `zone`, or take naive times as its wall clock."""
    if getattr(times.dtype, "time_zone", None):
        return times.dt.convert_time_zone(zone)
    earlier, latest = (
        times.dt.replace_time_zone(zone, ambiguous=which, non_existent="null")
        for which in ("earliest", "latest")
    )
    if len(skipped := (earlier.is_null() & times.is_not_null()).arg_true()[:100]):
        raise block.error(
            skipped[0],
            f"{times[skipped[0]]} in column {times.name!r} never happened in {zone}, because the "
            f"clocks went forward. If this clock ignores summer time, name a fixed zone, such as "
            "Etc/GMT+5 for UTC-5.",
            skipping((block.lines[row] for row in skipped), why="such rows"),
        )
    rows = (earlier != latest).arg_true().to_numpy().astype(np.intp)
    if not len(rows):
        return earlier
    later, unsure = _second_time_round(times.to_physical().fill_null(0).to_numpy(), rows)
    if unsure:
        message = (
            f"{times[unsure[0]]} in column {times.name!r} happened twice in {zone}, and the order "
            "of the rows does not tell which is meant. The earlier was taken. To choose, write "
            "the times with their offsets."
        )
        warn(str(block.error(unsure[0], message)))
    return earlier.scatter(later, latest[later]) if later else earlier


def _second_time_round(ticks: np.ndarray, rows: np.ndarray) -> tuple[list[int], list[int]]:
    """Among rows in a repeated hour, those after the clock went back, and those in doubt."""
    later: list[int] = []
    unsure: list[int] = []
    for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
        # In one series that runs forward, the clock goes back exactly once.
        around = np.arange(max(run[0] - 2, 0), min(run[-1] + 2, len(ticks)))
        back = around[1:][np.diff(ticks[around]) <= 0]
        if len(back) == 1 and run[0] < back[0] <= run[-1]:
            later += range(back[0], run[-1] + 1)
        else:
            unsure.append(int(run[0]))
    return later, unsure
