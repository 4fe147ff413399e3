"""Work out from a few values how a column's dates and times are written."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from hitherto.reader.forms import Form
from hitherto.reader.times import PER_SECOND, Clock, Epoch, Serial, Stamp, has_zone, order_of

MAX_FORMATS = 12

_MONTH = r"(?i:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})"
_YEAR = r"(\d{4}|\d\d)"
# In a format, {year} is as wide as the pattern's last group, and {order} is day and month.
_DATES = [
    (r"\d{4}([-/.])\d\d?\1\d\d?", r"%Y\1%m\1%d"),
    (r"(\d{8})(?=T|\s\d)", "%Y%m%d"),
    (r"\d\d?([-/.])\d\d?\1(\d{4})", "{order}"),
    (r"\d\d?([-/])\d\d?\1(\d\d)", "{order}"),
    (r"\d\d(\.)\d\d\.(\d\d)", "{order}"),
    (rf"\d\d?( de |\.? |[-/.]|){_MONTH}( de |\.?,? |[-/.]|){_YEAR}", r"%d\1%B\2{year}"),
    (rf"{_MONTH}(\.? |[-/])\d\d?(,? |[-/]){_YEAR}", r"%B\1%d\2{year}"),
    (rf"\d{{4}}([-/ ]){_MONTH}\1\d\d?", r"%Y\1%B\1%d"),
    (rf"{_MONTH}([-/ ])\d{{4}}$", r"%B\1%Y"),
    (rf"\d{{4}}([-/ ]){_MONTH}$", r"%Y\1%B"),
    (r"\d{4}(-?)W\d\d\1[1-7]$", r"%G\1W%V\1%u"),
    (r"(?:1[6-9]|2[01])\d\d([- ]?)W\d\d?$", r"%G\1W%V"),
    (r"(?:1[6-9]|2[01])\d\d([- ]?)M\d\d?$", r"%Y\1M%m"),
    (r"(?:1[6-9]|2[01])\d\d([-/: ]?)(Q(?=[1-4])|[SH](?=[12]))\d$", r"%Y\1\2%q"),
    (r"(Q(?=[1-4])|H(?=[12]))\d([-/ ])(?:1[6-9]|2[01])\d\d$", r"\1%q\2%Y"),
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
# What follows the start of a period that is written as "start - end", or as ISO 8601 does.
_ENDS = r" (?:[-–]|to) (.*)$", r"/(\d{4}-\d\d-.*)$"
_FAR_YEAR = re.compile(r"(?<![\d.,+:])(?!1[7-9]|2[01])\d{4}(?=[-/]| \d)")
# English, German, French, Spanish, Italian, Portuguese, Dutch, Swedish, Danish and Norwegian.
_NAMES = [
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz maerz mrz mars marzo março maart mrt marts",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro desember",
]
_ENGLISH = [names.split()[0] for names in _NAMES]
# A word that stands where a month does: before the number of a day or a year, or after a year.
_WORD = re.compile(r"\b([^\W\d_]{3,12})\b(?=\.?,?(?: de |[-/ ])?\d{1,4}(?![:\d])|(?<=\w)$)")


def given_form(written: str, values: list[str], months: Sequence[str]) -> Form:
    """The form for a format that the user gave. It may leave out the time of day."""
    if written == "excel":
        return Serial(all(map(str.isdigit, values)))
    if written in PER_SECOND:
        return Epoch(written)
    if not re.search(r"%[-_0]?[YyFDxcs+G]", written):
        return Clock((written,))
    stamp, plain = _rewriting(values, months)
    day = re.split(r"[T ,]*%[-_0]?[HIklTRX]", written)[0].replace("%b", "%B")
    alike = [each for each in _formats(plain, order_of(written) or "d") if each.startswith(day)]
    cells = pl.Series(values, dtype=pl.String)
    if Stamp((written,)).read(cells).count() == len(values) and not stamp.is_far:
        return Stamp((written,))
    # Polars' %B takes short names as well as long ones.
    written = written.replace("%b", "%B") if stamp.rewrites else written
    fits = replace(stamp, formats=(written,)).read(cells).count()
    if alike and fits:  # Its instants and naive times must not be mixed.
        alike = [each for each in alike if has_zone(each) == has_zone(written)]
    return replace(stamp, formats=tuple(dict.fromkeys([written] * bool(fits or not alike) + alike)))


def written_forms(values: list[str], months: Sequence[str]) -> list[Form]:
    """Day-first and month-first readings of values that look like dates."""
    stamp, plain = _rewriting(values, months)
    if not (day_first := _formats(plain, "d")) or _are_seasons(values):
        return []
    readings = day_first, _formats(plain, "m"), _formats(plain, "y")
    forms = [replace(stamp, formats=each) for each in dict.fromkeys(readings)]
    # Most dates such as 15-01-24 could also have the year first. That is worth asking about
    # only if it brings them closer together.
    if len(forms) == 3 and forms[2].habit == "y":
        spans = [_span(form.read(pl.Series(values))) for form in forms]
        if spans[2] >= min(spans[:2]):
            forms.pop()
    return list(forms)


def clock_forms(values: list[str]) -> list[Form]:
    found = [x for x in map(_CLOCK.fullmatch, values) if x and not (x["gap"] or x["zone"])]
    formats = [_clock_format(x) for x in found if x["mark"] == ":" or (x["mark"] and x["seconds"])]
    return [Clock(tuple(dict.fromkeys(formats))[:MAX_FORMATS])] if formats else []


def digit_forms(values: list[str], is_time: bool) -> list[Form]:
    """The reading of 19580329 and its like. Only a column named as the time may omit the day."""
    length = len(values[0])
    if length not in _DIGITS or (length == 6 and not is_time):
        return []
    return [Stamp((_DIGITS[length],))] if all(len(value) == length for value in values) else []


def _rewriting(values: list[str], months: Sequence[str]) -> tuple[Stamp, list[str]]:
    """A form, so far without formats, that puts the values in English and drops their ends."""
    rewrites = [(rf"\b{word}\b", name) for word, name in _english_months(values, months).items()]
    for pattern, name in rewrites:
        values = [re.sub(pattern, name, value, count=1) for value in values]
    for pattern in _ENDS:
        if any(_is_period(value, re.search(pattern, value)) for value in values):
            rewrites.insert(0, (pattern, ""))
            values = [re.sub(pattern, "", value) for value in values]
    is_far = any(_FAR_YEAR.search(value) for value in values if re.search(r"[.,]\d{9}", value))
    return Stamp((), tuple(rewrites), is_far), values


def _english_months(values: Iterable[str], given: Sequence[str]) -> dict[str, str]:
    """The short English name for each month that the values name otherwise.

    A name may be cut to three letters or more. `given` names take the place of the known ones.

    >>> _english_months(["1. Mär 2024", "2 May 2024", "3 juil. 2024"], [])
    {'Mär': 'Mar', 'juil': 'Jul'}
    """
    names = [[name.lower().rstrip(".")] for name in given] or [each.split() for each in _NAMES]
    found = {}
    for word in sorted({word for value in values for word in _WORD.findall(value[:60])}):
        start = word.lower()
        fits = [at for at, known in enumerate(names) if any(x.startswith(start) for x in known)]
        if len(fits) == 1 and start not in (_ENGLISH[fits[0]], _ENGLISH[fits[0]][:3]):
            found[word] = _ENGLISH[fits[0]][:3].title()
    return found


def _is_period(value: str, end: re.Match[str] | None) -> bool:
    """Whether a value is a time, and then another date or another time of day."""
    if not end or not (start := format_of(value[: end.start()], "d")):
        return False
    is_date = any(pattern.match(end[1]) for pattern, _ in _DATE_PATTERNS)
    return is_date or ("%M" in start and bool(_CLOCK.fullmatch(end[1])))


def _are_seasons(values: list[str]) -> bool:
    """Whether values such as 2008-09 and 2009-10 each name two years, and not a month."""
    found = (re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", value) for value in values)
    return len({*values}) > 1 and all(x and (int(x[1]) + 1) % 100 == int(x[2]) for x in found)


def _span(times: pl.Series) -> float:
    return np.inf if times.has_nulls() else np.ptp(times.cast(pl.Date).cast(int).to_numpy())


def _formats(values: list[str], order: str) -> tuple[str, ...]:
    formats = list(dict.fromkeys(filter(None, (format_of(value, order) for value in values))))
    # Times with and without an offset cannot be put in order.
    return tuple(each for each in formats if has_zone(each) == has_zone(formats[0]))[:MAX_FORMATS]


def format_of(value: str, order: str) -> str | None:
    """The format in which one value is written."""
    weekday = _WEEKDAY.match(value)
    start = weekday.end() if weekday else 0
    for pattern, template in _DATE_PATTERNS:
        if date := pattern.match(value, start):
            year = "%Y" if len(date[date.re.groups]) == 4 else "%y"
            parts = {"d": ("%d", "%m", year), "m": ("%m", "%d", year), "y": ("%y", "%m", "%d")}
            fields = parts["d" if order == "y" and year == "%Y" else order]
            written = date.expand(template).format(year=year, order=date[1].join(fields))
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
