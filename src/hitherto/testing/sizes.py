"""Sends a small table through the code that only long tables reach.

A size at which the code changes course, or cuts its work into parts, is a module's constant that
is read when it is needed, and whose name ends in `_ROWS`, `_CELLS`, `_POSITIONS`, `_CAPACITY` or
`_AT_ONCE`. No result may depend on one. A limit or a sample's size, which a result may depend on,
has `MAX`, `MOST` or `SAMPLE` in its name, and is left alone.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# A multiple of 8, even when quartered: parts must share no byte of a bitmap.
SMALL_SIZE = 32

_THRESHOLD = re.compile(r"(?!.*(MAX|MOST|SAMPLE))[A-Z_]+_(ROWS|CELLS|POSITIONS|CAPACITY|AT_ONCE)")
# No other kernel file: Numba would compile a lowered constant in, and cache it.
_MODULES = re.compile(r"hitherto\.(columns|time|graph|engine|steps|io|run|kernels\.threads)\b.*")


class _Lowered(int):
    """Remembers the usual size, also for a module that imports it while it is lowered."""

    usual: int


@contextmanager
def as_if_long() -> Iterator[None]:
    """Lower every threshold of the modules loaded so far, for the whole process.

    >>> from hitherto.kernels.threads import in_chunks
    >>> with as_if_long():
    ...     in_chunks(lambda rows: rows.stop, 64)
    [32, 64]
    """
    before = _thresholds()
    if any(isinstance(size, _Lowered) for _, _, size in before):  # An outer block restores them.
        yield
        return
    for constants, name, size in before:
        if size > SMALL_SIZE:
            constants[name] = lowered = _Lowered(SMALL_SIZE)
            lowered.usual = size
    try:
        yield
    finally:
        for constants, name, size in _thresholds():
            if isinstance(size, _Lowered):
                constants[name] = size.usual


def _thresholds() -> list[tuple[dict[str, Any], str, int]]:
    modules = [vars(module) for name, module in sys.modules.copy().items() if _MODULES.match(name)]
    return [
        (constants, name, value)
        for constants in modules
        for name, value in constants.items()
        if isinstance(value, int) and _THRESHOLD.fullmatch(name)
    ]
