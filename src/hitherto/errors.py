"""The errors and warnings that users meet, and the phrases they share."""

import difflib
import inspect
import warnings
from collections.abc import Iterable
from itertools import islice


class HithertoError(ValueError):
    """Something in the plan or its data is wrong. The message says what, and the remedy."""

    step: str | None = None

    def blame(self, step: object) -> None:
        """Name the step at fault, unless an inner one has been named already."""
        if self.step is None:
            self.step = shorten(str(step), 120)
            self.args = (f"{self.step}: {self}",)


class PlanError(HithertoError):
    """A plan or a step is written wrongly, whatever the data."""


class LeakError(PlanError):
    """A feature would use a value before it is known."""


class ColumnError(HithertoError):
    """A column is absent, of the wrong type, or holds a value that a step cannot take."""


class HistoryError(HithertoError):
    """The earlier rows that the input needs are not at hand."""


class NotFittedError(HithertoError):
    """The plan has not been fitted."""


class FileError(HithertoError):
    """A file cannot be read or written."""


class HithertoWarning(UserWarning):
    """The result is as documented, but probably not what was meant."""


def warn(message: str) -> None:
    """Warn at the user's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and frame.f_globals.get("__name__", "").startswith("hitherto."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, HithertoWarning, stacklevel=level)


def shorten(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def count_of(number: int, noun: str) -> str:
    """So many of a thing.

    >>> count_of(1, "row"), count_of(2000, "row")
    ('1 row', '2,000 rows')
    """
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listing(values: Iterable[object], most: int = 12) -> str:
    """Quote the first few values.

    >>> listing("abc", most=2)
    "'a', 'b', ..."
    """
    shown = [shorten(repr(value)) for value in islice(values, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))


def close_match(name: str, options: Iterable[str]) -> str | None:
    """The option that looks most like a name, if any does.

    >>> close_match("x", ["day", "xx"]), close_match("x", ["day"])
    ('xx', None)
    """
    return next(iter(difflib.get_close_matches(shorten(name, 200), list(options), n=1)), None)


def did_you_mean(name: object, options: Iterable[str]) -> str:
    """A sentence that offers the options nearest to a mistyped name, or else all of them.

    >>> did_you_mean("sale", ["date", "sales"])
    "Did you mean 'sales'?"
    """
    spellings = {option.casefold(): option for option in options}
    near = difflib.get_close_matches(shorten(str(name).casefold(), 200), spellings, n=3)
    if near:
        return f"Did you mean {' or '.join(repr(spellings[option]) for option in near)}?"
    return f"Choose from {listing(spellings.values(), 20)}." if spellings else "There are none."
