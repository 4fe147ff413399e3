"""The forms worth trying on a column, going by a few of its values and by the options."""

import re
from collections.abc import Iterator
from enum import Enum, IntEnum, auto

import polars as pl

from hitherto.columns.names import name_key
from hitherto.reader import time_formats
from hitherto.reader.forms import FALSE, TRUE, Form, Integer, Label, Number, Truth
from hitherto.reader.options import EVERY, Options
from hitherto.reader.times import PER_SECOND, Elapsed, Epoch, Serial

_DIGIT = re.compile(r"\d|^[-+]?inf", re.IGNORECASE)
DATE_NAME = re.compile(r"(^|[\W_])(date|datum|fecha|datetime|timestamp|day|dt|ds)($|[\W_])")
_SERIAL_NAME = re.compile(r"(^|[\W_])(date|datum|fecha|datetime)$")
# Unlike 1.234, it cannot be digits in groups.
_PLAIN_DECIMAL = re.compile(r"-?(0\.\d+|\d+\.(\d\d?|\d{4,}))")
_CLOCK_PART = re.compile(r"month|mnth|day|week|hour|hr|minute|min|second|sec|mm|mo|dd|hh")
_LABEL_NAME = re.compile(r"(^|[\W_])(version|release|code)$")
# Programs give an exponent a sign, or write a small e after one digit.
_LETTERED = re.compile(r"\d+E\d+|\d\d+e\d+")
_FRACTION = re.compile(r"-?\d*([.,]\d+|[.,]?\d+[eE][-+]\d+|[.,]\d+[eE]\d+)")
_MULTIPLE = re.compile(r"\d ?([kKMBT])$")
_AMOUNT_NAME = re.compile(r"(^|[\W_])(vol|volume|cap|revenue|sales|views|followers)($|[\W_])")
_LARGEST = 19, str(2**63 - 1)
_ADDRESS = re.compile(r"((25[0-5]|2[0-4]\d|1?\d?\d)(\.(?=\d)|$)){4}")


class Use(IntEnum):
    """What a plan needs of a column. Of several uses, the last listed wins."""

    # Its cells are only told apart, as entities or categories.
    LABEL = auto()
    VALUE = auto()
    TEXT = auto()


class Misfit(Enum):
    """What it means when a form reads only some of a column's values."""

    WRONG_FORM = auto()
    PERHAPS_STRAYS = auto()
    STRAYS = auto()


def guess_forms(
    name: str, values: list[str], options: Options, use: Use | None, is_string: bool
) -> Iterator[tuple[list[Form], Misfit]]:
    """Groups of rival forms, the likeliest first. A column that fits none is text.

    `is_string` is for a column that its file marks as text, though it may stand for times.
    """
    is_time, is_truth = name in options.time, name in options.boolean
    if (name in options.text or use is Use.TEXT) and not is_time:
        return
    is_string &= not (is_time or is_truth or {name, EVERY} & {*options.decimal})
    if written := options.date_format.get(name, options.date_format.get(EVERY)):
        asked = is_time or name in options.date_format
        # A format for all columns must not turn counts into times.
        if asked or "%" in written:
            firm = asked or not all(map(str.isdigit, values))
            misfit = Misfit.STRAYS if firm else Misfit.WRONG_FORM
            yield [time_formats.given_form(written, values, options.months)], misfit
    words = TRUE | FALSE | ({"0", "1"} if is_truth else set())
    spellings = frozenset(value for value in values if value.lower() in words)
    if spellings and not is_string:
        yield [Truth(spellings)], Misfit.PERHAPS_STRAYS if is_truth else Misfit.WRONG_FORM
    # Numbers and times show a digit early, and do not run on as prose does.
    if not any(_DIGIT.search(value, 0, 40) and " " not in value[100:] for value in values):
        return
    if is_time or DATE_NAME.search(name_key(name)):
        misfit = Misfit.STRAYS if is_time and len(values[0]) == 8 else Misfit.WRONG_FORM
        yield time_formats.digit_forms(values, is_time), misfit
    if _SERIAL_NAME.search(name_key(name)) and not is_string:
        yield [Serial(all(map(str.isdigit, values)), guessed=True)], Misfit.WRONG_FORM
    if options.time == [name]:
        yield [Epoch(unit, guessed=True) for unit in PER_SECOND], Misfit.WRONG_FORM
    padded = is_time or bool(_CLOCK_PART.fullmatch(name_key(name)))
    if not padded and _are_ids(values):
        return
    is_label = use is Use.LABEL if use else _LABEL_NAME.search(name_key(name))
    is_label = is_label and not padded and name not in options.decimal
    if is_label and not is_string:
        yield [Label(), Label(".0")], Misfit.WRONG_FORM
    if may_be_numbers := not (is_label or is_string):
        # The commonest case, which would otherwise be found last.
        if any(map(_PLAIN_DECIMAL.fullmatch, values)):
            yield [Number(".")], Misfit.WRONG_FORM
        yield [Integer(padded)], Misfit.PERHAPS_STRAYS
    yield time_formats.written_forms(values, options.months), Misfit.PERHAPS_STRAYS
    yield time_formats.clock_forms(values), Misfit.PERHAPS_STRAYS
    if any(value.count(":") == 2 for value in values):
        yield [Elapsed()], Misfit.WRONG_FORM
    # One letter alone may be a unit or part of a code, as in 273K or seat 12B.
    letters = {found[1].upper() for value in values if (found := _MULTIPLE.search(value))}
    is_amount = name in options.decimal or _AMOUNT_NAME.search(name_key(name))
    is_scaled = bool(letters and (is_amount or (len(letters) > 1 and "." in "".join(values))))
    scale = "%" if any(value.endswith(("%", "%)")) for value in values) else "K" * is_scaled
    addresses = sum(bool(_ADDRESS.fullmatch(value)) for value in values)
    if may_be_numbers and (2 * addresses <= len(values) or options.decimal.get(name) == ","):
        yield [_number(mark, values, scale) for mark in ".,"], Misfit.PERHAPS_STRAYS


def _are_ids(values: list[str]) -> bool:
    """Whether some values, such as 007 or 12E3, would not survive, and none is surely real."""
    fragile = (
        (value[0] == "0" and len(value) > 1) or (len(value), value) > _LARGEST
        if value.isdigit()
        else _LETTERED.fullmatch(value)
        for value in values
    )
    return not any(map(_FRACTION.fullmatch, values)) and any(fragile)


def _number(decimal: str, values: list[str], scale: str) -> Form:
    sign = re.search("[$€£¥₹]", "".join(values))
    whole, real = (Number(decimal, x, sign[0] if sign else "", scale) for x in (True, False))
    cells = pl.Series(values)
    return real if scale or whole.read(cells).count() != real.read(cells).count() else whole
