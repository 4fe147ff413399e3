"""A column's name matches whatever its case or surrounding spaces."""

from collections.abc import Iterable

from hitherto.errors import ColumnError


def name_key(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return name.strip().casefold()


def find_name(name: str, names: Iterable[str]) -> str | None:
    """The one spelling of a name among these, if there is any.

    >>> find_name("sales", ["Date", " Sales"])
    ' Sales'
    """
    wanted = name_key(name)
    matches = [own for own in names if name_key(own) == wanted]
    if len(matches) > 1:
        raise ColumnError(f"{name!r} could be {' or '.join(map(repr, matches))}. Spell it as one.")
    return matches[0] if matches else None
