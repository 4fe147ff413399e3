"""The ways in which a column of text can stand for dates, times or times of day."""

import re
from dataclasses import dataclass
from typing import Literal

import polars as pl

from hitherto.io.read.forms import Form

PER_SECOND = {"epoch_s": 1, "epoch_ms": 10**3, "epoch_us": 10**6, "epoch_ns": 10**9}
MAX_FORMATS = 12

_MONTH = r"(?i:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})"
_YEAR = r"(\d{4}|\d\d)"
# In a format, {year} is as wide as the pattern's last group, and {order} is day and month.
_DATES = [
    (r"\d{4}([-/.])\d\d?\1\d\d?", r"%Y\1%m\1%d"),
    (r"\d{8}(?=T|\s\d)", "%Y%m%d"),
    (r"\d\d?([-/.])\d\d?\1(\d{4})", "{order}"),
    (r"\d\d?([-/])\d\d?\1(\d\d)", "{order}"),
    (r"\d\d(\.)\d\d\.(\d\d)", "{order}"),
    (rf"\d\d?(\.? |[-/]|){_MONTH}(\.?,? |[-/]|){_YEAR}", r"%d\1%B\2{year}"),
    (rf"{_MONTH}(\.? |[-/])\d\d?(,? |[-/]){_YEAR}", r"%B\1%d\2{year}"),
    (rf"\d{{4}}([-/ ]){_MONTH}\1\d\d?", r"%Y\1%B\1%d"),
    (rf"{_MONTH}([-/ ])\d{{4}}$", r"%B\1%Y"),
    (r"(?:19|20)\d\d([-/])\d\d$", r"%Y\1%m"),
    (r"\d\d?(/)(?:19|20)\d\d$", r"%m\1%Y"),
]
_DATE_PATTERNS = [(re.compile(pattern + r"(?!\d)"), template) for pattern, template in _DATES]
_WEEKDAY = re.compile(r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)(,? )")
_CLOCK = re.compile(
    r"(?P<gap>T|,? +|_|)\d\d?(?P<mark>[:.]?)\d\d(?P<seconds>(?P=mark)\d\d(?P<part>[.,]\d+)?)?"
    r"(?P<half>\s?[AaPp][Mm])?(?P<zone>Z| ?UTC| ?GMT| ?[-+]\d\d(?::?\d\d)?)?"
)
_DIGITS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


@dataclass(frozen=True)
class Stamp(Form):
    """Dates or datetimes, each in the first of the formats that fits it."""

    noun = "times"
    formats: tuple[str, ...]

    @property
    def order(self) -> str | None:
        return next(filter(None, map(order_of, self.formats)), None)

    def quick(self, cells: pl.Expr) -> pl.Expr:
        return self._one(cells, self.formats[0])

    def parse(self, cells: pl.Expr) -> pl.Expr:
        return pl.coalesce(self._one(cells, each) for each in self.formats)

    def describe(self) -> str:
        return " or ".join(self.formats)

    def _one(self, cells: pl.Expr, written: str) -> pl.Expr:
        every = " ".join(self.formats)
        unit: Literal["us", "ns"] = "ns" if "9f" in every else "us"
        if written.endswith("%H"):  # Polars wants minutes with its hours.
            cells, written = cells + ":00", written + ":%M"
        if re.search(r"%[-_0]?[HIklTRXcsr+]", every):
            values = cells.str.to_datetime(written, time_unit=unit, strict=False, cache=False)
        else:
            values = cells.str.to_date(written, strict=False, cache=False)
        if re.search("%[:#]*z|%\\+", written):
            values = values.dt.replace_time_zone(None)
        if "%y" in written:
            values = (
                pl.when(values.dt.year() < 2050)
                .then(values)
                .otherwise(values.dt.offset_by("-100y"))
            )
        elif unit == "us":  # %Y would take 24 for the year 24.
            values = pl.when(values >= pl.date(1000, 1, 1)).then(values)
        if written.startswith("%Y%m") and "T" not in written:
            values = pl.when(values.dt.year().is_between(1800, 2200)).then(values)
        return values.dt.replace_time_zone("UTC") if _has_zone(every) else values


@dataclass(frozen=True)
class Clock(Form):
    noun = "times of day"
    formats: tuple[str, ...]

    def parse(self, cells: pl.Expr) -> pl.Expr:
        return pl.coalesce(cells.str.to_time(each, strict=False) for each in self.formats)

    def describe(self) -> str:
        return " or ".join(self.formats)


@dataclass(frozen=True)
class Elapsed(Form):
    """Time since 1970, or in a spreadsheet's days. A `guessed` unit covers 1973 to 2128."""

    noun = "times"
    unit: str
    guessed: bool = False

    def parse(self, cells: pl.Expr) -> pl.Expr:
        real = cells.cast(pl.Float64, strict=False)
        if self.unit == "excel":
            days = pl.when(real.is_between(61, 2_958_465)).then(real - 25_569)
            return ((days * 86_400_000).round().cast(pl.Int64) * 1000).cast(pl.Datetime("us"))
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


def given_form(written: str, values: list[str]) -> Form:
    """The form for a format that the user gave. It may leave out the time of day."""
    if written == "excel" or written in PER_SECOND:
        return Elapsed(written)
    if not re.search(r"%[-_0]?[YyFDxcs+G]", written):
        return Clock((written,))
    order = order_of(written) or "d"
    day = re.split(r"[T ,]*%[HI]", written)[0]
    longer = [each for each in _formats(values, order) if each.startswith(day)]
    if longer and not _has_zone(written) and "%H%M" not in written:
        return Stamp(_with_seconds(tuple(longer), written))
    return Stamp((written,))


def _with_seconds(formats: tuple[str, ...], written: str) -> tuple[str, ...]:
    return formats if written in formats or "%H" not in written else (*formats, written)


def written_forms(values: list[str]) -> list[Form]:
    """Day-first and month-first readings of values that look like dates."""
    forms = [Stamp(formats) for order in "dmy" if (formats := _formats(values, order))]
    forms = list(dict.fromkeys(forms))
    # Most dates such as 15-01-24 could also have the year first. That is worth asking about
    # only if it brings them closer together.
    if len(forms) == 3 and forms[2].order == "y":
        cells = pl.Series(values)
        spans = [_span(form.read(cells)) for form in forms]
        if spans[2] >= min(spans[:2]):
            forms.pop()
    return list(forms)


def clock_forms(values: list[str]) -> list[Form]:
    found = [_CLOCK.fullmatch(value) for value in values]
    formats = [
        _clock_format(each)
        for each in found
        if each
        and not (each["gap"] or each["zone"])
        and (each["mark"] == ":" or (each["mark"] and each["seconds"]))
    ]
    return [Clock(tuple(dict.fromkeys(formats))[:MAX_FORMATS])] if formats else []


def digit_forms(values: list[str]) -> list[Form]:
    """The reading of 19580329 and its like."""
    written = _DIGITS.get(len(values[0]))
    return (
        [Stamp((written,))]
        if written and all(len(v) == len(values[0]) for v in values if v.isdigit())
        else []
    )


def _span(times: pl.Series) -> float:
    if times.has_nulls():
        return float("inf")
    days = times.cast(pl.Date).cast(pl.Int32)
    return float((days - days.min()).sort()[-1])


def _has_zone(written: str) -> bool:
    return bool(re.search(r"%[:#]*z|%\+|(?<!%)Z|UTC|GMT", written))


def _formats(values: list[str], order: str) -> tuple[str, ...]:
    formats = list(dict.fromkeys(filter(None, (_format(value, order) for value in values))))
    # Times with and without an offset cannot be put in order.
    return tuple(each for each in formats if _has_zone(each) == _has_zone(formats[0]))[:MAX_FORMATS]


def _format(value: str, order: str) -> str | None:
    """The format in which one value is written."""
    weekday = _WEEKDAY.match(value)
    start = weekday.end() if weekday else 0
    for pattern, template in _DATE_PATTERNS:
        if date := pattern.match(value, start):
            year = "%Y" if len(date[date.re.groups]) == 4 else "%y"
            parts = {"d": ("%d", "%m", year), "m": ("%m", "%d", year), "y": ("%y", "%m", "%d")}
            fields = parts["d" if order == "y" and year == "%Y" else order]
            written = date.expand(template).format(
                year=year, order=date[date.re.groups and 1].join(fields)
            )
            written = f"%A{weekday[1]}{written}" if weekday else written
            if date.end() == len(value):
                return written
            clock = _CLOCK.fullmatch(value, date.end())
            return written + _clock_format(clock) if clock and clock["gap"] else None
    return None


def _clock_format(clock: re.Match[str]) -> str:
    mark, part, zone = clock["mark"], clock["part"], clock["zone"] or ""
    written = f"{clock['gap']}{'%I' if clock['half'] else '%H'}{mark}%M"
    if clock["seconds"]:
        written += f"{mark}%S"
    if part:  # Polars reads fractions of a fixed width several times as fast.
        written += f"{part[0]}%{len(part) - 1}f" if len(part) in (4, 7, 10) else "%.f"
    if clock["half"]:
        written += " %p"
    return written + ("%#z" if zone[-1:].isdigit() else zone)
