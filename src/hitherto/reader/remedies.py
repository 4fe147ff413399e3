"""Refusals that carry their remedies, and the options that settle a whole file."""

import warnings
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, NamedTuple

from hitherto.errors import FileError
from hitherto.reader.options import merge_options, spell

# Each attempt reads the file again.
MAX_ATTEMPTS = 8


class Choice(NamedTuple):
    """Reading options, and when they are the right ones."""

    options: dict[str, Any]
    condition: str


class RefusalError(FileError):
    """A fault, with any options that can settle it.

    The likeliest choice is the first, unless they are even: they give different values, and only
    the user knows which are right.
    """

    def __init__(self, cause: str, *choices: Choice, is_even: bool = False) -> None:
        offers = ", or ".join(f"{spell(options)} {condition}" for options, condition in choices)
        super().__init__(f"{cause} Pass {offers}." if choices else cause)
        self.choices, self.is_even = choices, is_even


def skipping(lines: Iterable[int], last: int = 0, why: str = "what is not data") -> Choice:
    """The choice that leaves out these lines. Those that run up to `last` count from the end.

    >>> skipping([2, 5, 6, 7, 8, 19, 20], last=20).options
    {'skip_lines': [2, '5:8', -2, -1]}
    """
    spans: list[int | str] = []
    for _, pairs in groupby(enumerate(sorted(lines)), lambda pair: pair[1] - pair[0]):
        run = [line for _, line in pairs]
        run = [line - last - 1 for line in run] if run[-1] == last else run
        spans += run if len(run) < 4 else [f"{run[0]}:{run[-1]}"]
    return Choice({"skip_lines": spans}, f"to leave out {why}")


def whole_remedy(
    first: FileError, given: dict[str, Any], attempt: Callable[[dict[str, Any]], None], files: int
) -> FileError:
    """Apply each fault's remedy until `attempt` passes, and name the faults and the options."""
    fault: FileError | None = first
    lines, doubts, tried, sure = list[str](), list[str](), given, given
    while fault and len(lines) < MAX_ATTEMPTS and str(fault) not in lines:
        lines.append(str(fault))
        if not isinstance(fault, RefusalError) or not fault.choices:
            break
        tried = _add(tried, fault.choices[0].options)
        if fault.is_even:
            doubts.append("either " + " or ".join(spell(each.options) for each in fault.choices))
        else:
            sure = _add(sure, fault.choices[0].options)
        try:
            with warnings.catch_warnings(action="ignore"):
                attempt(tried)
            fault = None
        except FileError as error:
            fault = error
    # An option takes the place of the one that was given, so it repeats that one's values.
    added = {name: value for name, value in sure.items() if value != given.get(name)}
    if not fault and (len(lines) > 1 or added.keys() & given.keys()):
        parts = filter(None, [spell(added), *doubts])
        lines.append(f"To read the whole table, pass {' and '.join(parts)}")
    if files > 1 and "skip_lines" in added:
        lines.append("Lines are skipped in every file. If others have data there, mend this one.")
    return FileError("\n".join(lines))


def _add(options: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    lines = [*options.get("skip_lines", []), *more.get("skip_lines", [])]
    return merge_options(options, more, {"skip_lines": [*dict.fromkeys(lines)]})
