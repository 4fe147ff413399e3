"""Each time zone's offsets from UTC, as arrays that kernels can read."""

import datetime as dt
import re
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from hitherto.errors import ColumnError
from hitherto.kernels.arrays import Ints
from hitherto.kernels.clock import NO_TIME

EPOCH = dt.datetime(1970, 1, 1)
UTC_EPOCH = EPOCH.replace(tzinfo=dt.UTC)
_DAY_SECONDS = 86_400
# No zone has changed its offset twice within this many days.
_STRIDE_DAYS = 3
# Polars' time zone database knows no change before or after these days.
_FIRST_DAY, _LAST_DAY = np.array(["1840-01-01", "2100-01-01"], "datetime64[D]").astype(np.int64)


class SystemZone(str):
    """The name of a zone that follows Python's `zoneinfo`, as those of pandas do.

    A plain name follows the rules built into Polars, which may be older or newer.
    """

    __slots__ = ()


class PytzZone(SystemZone):
    """The same for the rules of `pytz`, which pandas before version 3 takes for a name."""

    __slots__ = ()


ZONE_RULES = {"zoneinfo": SystemZone, "pytz": PytzZone}


@lru_cache(None, typed=True)
def periods(zone: str | None, unit: int) -> tuple[Ints, Ints]:
    """When each period starts, and its offset from UTC, in ticks of `unit` nanoseconds."""
    changes, offsets = _changes(zone or "UTC")
    per_second = 10**9 // unit
    return np.append(NO_TIME, changes * per_second), offsets * per_second


def from_local(local: Ints, zone: str | None, unit: int) -> Ints:
    """The instants of wall-clock ticks. A skipped time moves on; a repeated one is the first."""
    if zone is None:
        return local
    starts, offsets = periods(zone, unit)
    changes = starts[1:] + np.maximum(offsets[1:], offsets[:-1])
    return local - offsets[changes.searchsorted(local, "right")]


def fixed_offset(zone: str) -> int | None:
    """The seconds east of UTC of a zone such as `UTC-08:00`; None for a named place."""
    if not (fixed := re.fullmatch(r"UTC(?:([+-])(\d\d):(\d\d))?", zone)):
        return None
    sign, hours, minutes = fixed.groups("0")
    return (int(hours) * 3600 + int(minutes) * 60) * (-1 if sign == "-" else 1)


def tzinfo_of(zone: str) -> dt.tzinfo:
    east = fixed_offset(zone)
    return ZoneInfo(zone) if east is None else dt.timezone(dt.timedelta(seconds=east))


def micros_of(moment: dt.datetime, zone: str | None) -> int:
    """Microseconds since 1970. A time with no offset is read on the zone's wall clock."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=tzinfo_of(zone or "UTC"))
    return (moment - UTC_EPOCH) // dt.timedelta(microseconds=1)


@lru_cache(None, typed=True)
def _changes(zone: str) -> tuple[Ints, Ints]:
    """Ask for the offset every few days, then narrow each change down to its second."""
    if (seconds := fixed_offset(zone)) is not None:
        return np.empty(0, np.int64), np.array([seconds], np.int64)
    days = np.arange(_FIRST_DAY, _LAST_DAY, _STRIDE_DAYS) * _DAY_SECONDS
    daily = _offsets_at(days, zone)
    eves = np.flatnonzero(np.diff(daily))
    before, after = days[eves], days[eves + 1]
    for _ in range((_STRIDE_DAYS * _DAY_SECONDS).bit_length()):
        middle = (before + after) // 2
        unchanged = _offsets_at(middle, zone) == daily[eves]
        before, after = np.where(unchanged, middle, before), np.where(unchanged, after, middle)
    return after, np.append(daily[0], daily[eves + 1])


def _offsets_at(seconds: Ints, zone: str) -> Ints:
    if isinstance(zone, SystemZone):
        has_pytz = isinstance(zone, PytzZone) and find_spec("pytz")
        rules = (import_module("pytz").timezone if has_pytz else ZoneInfo)(str(zone))
        second = dt.timedelta(seconds=1)
        moments = ((UTC_EPOCH + each * second).astimezone(rules) for each in seconds.tolist())
        return np.array([(moment.utcoffset() or 0 * second) // second for moment in moments], int)
    instants = pl.Series(seconds * 1000).cast(pl.Datetime("ms", "UTC"))
    try:
        local = instants.dt.convert_time_zone(zone).dt.replace_time_zone(None)
    except pl.exceptions.PolarsError:
        raise ColumnError(
            f"The time zone {zone!r} is unknown. Convert the column to one such as 'Europe/Berlin'."
        ) from None
    offsets: Ints = local.to_physical().to_numpy() // 1000 - seconds
    return offsets
