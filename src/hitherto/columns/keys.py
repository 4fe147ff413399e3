"""Which values of a key column name one entity."""

import unicodedata

import numpy as np

from hitherto.columns.columns import Categories
from hitherto.columns.names import name_key
from hitherto.errors import shorten, warn


def composed(text: str) -> str:
    """In Unicode's composed form, in which an accent has one spelling."""
    return unicodedata.normalize("NFC", text)


def as_keys(column: Categories) -> Categories:
    """The column with its text `composed`.

    >>> found = as_keys(Categories(np.array([0, 1], np.int32), ["Cafe\\u0301", "Caf\\u00e9"]))
    >>> found.codes.tolist(), found.levels
    ([0, 0], ['Café'])
    """
    levels = column.levels
    if not _is_text(column) or unicodedata.is_normalized("NFC", "\n".join(levels)):
        return column
    places: dict[str, int] = {}
    codes = [places.setdefault(composed(key), len(places)) for key in levels]
    return Categories(np.array([*codes, -1], np.int32)[column.codes], list(places))


def warn_of_lookalikes(name: str, column: Categories) -> None:
    """Warn if two keys in use differ only in letter case or surrounding spaces."""
    column = as_keys(column)
    if not _is_text(column) or len(set(map(name_key, column.levels))) == len(column.levels):
        return
    seen: dict[str, str] = {}
    for code in np.unique(column.codes[column.codes >= 0]).tolist():
        key = column.levels[code]
        if (other := seen.setdefault(name_key(key), key)) != key:
            warn(
                f"{name!r} holds both {shorten(repr(other))} and {shorten(repr(key))}, which count "
                "as two entities, each with its own history. If they are one, strip the spaces "
                "and lower the case of the column first."
            )
            return


def _is_text(column: Categories) -> bool:
    return len(column.levels) > 0 and isinstance(column.levels[0], str)
