"""Refusals that carry their remedies, and the options that settle a whole file."""

import re
import warnings
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, NamedTuple

from hitherto.errors import FileError
from hitherto.reader.options import merge_options, on_command_line, spell

# Each attempt reads the file again.
MAX_ATTEMPTS = 8


class Choice(NamedTuple):
    """Reading options, and when they are the right ones."""

    options: dict[str, Any]
    condition: str


class RefusalError(FileError):
    """A fault that options can settle. The likeliest choice is the first."""

    choices: tuple[Choice, ...] = ()
    # Whether the choices give different values, and none is likelier.
    is_even = False


def refusal(cause: str, *choices: Choice, is_even: bool = False) -> FileError:
    """An error that offers the choices, if there are any."""
    if not choices:
        return FileError(cause)
    offers = [f"{spell(options)} {condition}" for options, condition in choices]
    offers[-1] = "or " * (len(offers) > 1) + offers[-1]
    error = RefusalError(f"{cause} Pass {', '.join(offers)}.")
    error.choices, error.is_even = choices, is_even
    return error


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
    faults: list[FileError] = []
    fault: FileError | None = first
    tried, added = given, dict[str, Any]()
    while fault and len(faults) < MAX_ATTEMPTS and str(fault) not in map(str, faults):
        faults.append(fault)
        if not isinstance(fault, RefusalError):
            break
        remedy = fault.choices[0].options
        tried, added = _add(tried, remedy), added if fault.is_even else _add(added, remedy)
        try:
            with warnings.catch_warnings(action="ignore"):
                attempt(tried)
            fault = None
        except FileError as error:
            fault = error
    lines = list(map(str, faults))
    if not fault and (len(faults) > 1 or any(given.get(name) for name in added)):
        # A keyword takes the place of the one that was given. A flag adds to it.
        own = {name: given.get(name) for name in added}
        own = {"skip_lines": own.get("skip_lines")} if on_command_line.get() else own
        parts = [spell(_add(merge_options(own), added))] if added else []
        parts += [
            f"either {' or '.join(spell(choice.options) for choice in each.choices)}"
            for each in faults
            if isinstance(each, RefusalError) and each.is_even
        ]
        lines.append(f"To read the whole table, pass {' and '.join(parts)}")
    if files > 1 and "skip_lines" in added:
        lines.append(
            "Lines are skipped in every file. If the others have data there, mend this one."
        )
    return FileError("\n".join(lines))


def _add(options: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    merged = merge_options(options, more)
    if lines := [*options.get("skip_lines", []), *more.get("skip_lines", [])]:
        # A span that runs to the end holds every later line.
        ends = [int(each[:-1]) for each in lines if re.fullmatch(r"\d+:", str(each))]
        firsts = {each: int(str(each).partition(":")[0]) for each in lines}
        kept = [each for each, at in firsts.items() if not ends or 0 < at <= min(ends)]
        merged["skip_lines"] = sorted(kept, key=lambda each: (firsts[each] < 0, firsts[each]))
    return merged
