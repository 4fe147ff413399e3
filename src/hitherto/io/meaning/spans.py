"""Lengths of time, and where a window lies, in words."""

from hitherto.errors import count_of
from hitherto.time.delay import Delay
from hitherto.time.spans import HOUR, SECOND, Span
from hitherto.time.windows import Forward, Window

_UNITS = {"h": HOUR, "min": 60 * SECOND, "s": SECOND, "ms": SECOND // 1000, "µs": 1000, "ns": 1}
_ALONE = {"1 h": "hour", "1 min": "minute", "1 s": "second"}


def length(span: Span) -> str:
    """As people say it.

    >>> length(Span(days=1, nanos=90 * 60 * SECOND))
    '1 day 1 h 30 min'
    """
    years, months = divmod(span.months, 12)
    counts = {"year": years, "month": months, "working day": span.workdays, "day": span.days}
    parts = [count_of(count, unit) for unit, count in counts.items() if count]
    rest = span.nanos
    for unit, nanos in _UNITS.items():
        count, rest = divmod(rest, nanos)
        parts += [f"{count:,} {unit}"] * bool(count)
    parts += [count_of(span.rows, "row")] * (bool(span.rows) or not parts)
    return " ".join(parts)


def as_known(delay: Delay) -> str:
    return f", as known {length(delay.longest)} earlier" * bool(delay.spans)


def stretch(over: Span | None, delay: Delay, holds_now: bool) -> str:
    """Such as `the 7 days ending 24 h earlier`."""
    earlier = f"{length(delay.longest)} earlier"
    if over is None:
        if delay.spans:
            return f"all rows up to {earlier}"
        return "all rows so far" if holds_now else "all earlier rows"
    if delay.spans:
        return f"the {_after_the(over)} ending {earlier}"
    return f"the last {_after_the(over)}" if holds_now else f"the previous {_after_the(over)}"


def window(reach: Window) -> str:
    if isinstance(reach, Forward):
        return "all later rows" if reach.over is None else f"the next {_after_the(reach.over)}"
    words = stretch(reach.over, reach.delay, reach.current and not reach.delay.strict)
    if reach.max_gap is None:
        return words
    return f"{words} since a pause of over {length(reach.max_gap)}"


def _after_the(span: Span) -> str:
    """`the last day`, not `the last 1 day`."""
    words = length(span)
    is_one = words in ("1 row", "1 day", "1 working day", "1 month", "1 year")
    return words.removeprefix("1 ") if is_one else _ALONE.get(words, words)
