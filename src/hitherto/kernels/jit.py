"""The one way in which kernels are compiled."""

import logging
import re
import time
import zlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

_PATIENCE_SECONDS = 2.0
_INTERPRETED_ITEMS = 1 << 15
_INTERPRETED_CALLS = 16
_IMPORT = re.compile(rb"^from hitherto\.kernels(?:\.(\w+) import| import (.+))", re.MULTILINE)


def kernel_with(**options: Any) -> Callable[[F], F]:
    """`kernel`, with further Numba options such as `fastmath` or `inline`."""

    def compile_lazily(function: F) -> F:
        function.__qualname__ += f"_{_fingerprint(function)}"
        settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        try:
            return cast(F, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # Neither the package nor the user's cache folder is writable.
            return cast(F, numba.njit(**settings)(function))

    return compile_lazily


def kernel(function: F) -> F:
    """Compile on first call and cache on disk."""
    return kernel_with()(function)


def inlined(function: F) -> F:
    """A kernel that allocates nothing, and is compiled into each of its callers."""
    return kernel_with(_nrt=False, forceinline=True)(function)


def compiled_when_busy(function: F) -> F:
    """A kernel that runs as plain Python until it has met more items than a tiny table holds.

    That takes about as long as loading it from the cache, and spares a first run its compiling.
    Only for one that rounds alike both ways, allocates nothing, returns nothing but integers, and
    is called by no other kernel. Its first and last array must measure its work.
    """
    compiled, left = kernel_with(_nrt=False)(function), _INTERPRETED_ITEMS

    @wraps(function)
    def run(*arguments: Any) -> Any:
        nonlocal left
        if left > 0:
            sizes = [given.size for given in arguments if isinstance(given, np.ndarray)]
            left -= max(sizes[0] + sizes[-1], _INTERPRETED_ITEMS // _INTERPRETED_CALLS)
        if left <= 0:
            return compiled(*arguments)
        with np.errstate(all="ignore"):  # Integers wrap round, as they do when compiled.
            found = function(*arguments)
        if isinstance(found, tuple):
            return tuple(map(int, found))
        return None if found is None else int(found)

    return cast(F, run)


def _fingerprint(function: Callable[..., Any]) -> str:
    """What else a kernel's code depends on: the kernels it imports, and the values it closes over.

    Numba names cache files and symbols after the function alone. It would keep an old callee after
    an upgrade, and could mistake one cached closure for another.
    """
    values = repr([cell.cell_contents for cell in function.__closure__ or ()])
    return f"{zlib.crc32(values.encode(), _checksum(Path(function.__code__.co_filename))):08x}"


@cache
def _checksum(file: Path) -> int:
    """Of a file and of the kernel files that it imports, at any depth."""
    text = file.read_bytes()
    names = (name for match in _IMPORT.findall(text) for name in b"".join(match).split(b", "))
    files = (Path(__file__).with_name(f"{name.split()[0].decode()}.py") for name in names)
    return zlib.crc32(repr(list(map(_checksum, files))).encode() + text)


class _SlowCompileNotice(event.Listener):
    """Explains the wait, once, when compiling has taken long enough to be noticed."""

    def __init__(self) -> None:
        self.first_start: float | None = None
        self.told = False

    def on_start(self, compilation: event.Event) -> None:
        # Every compilation in the process comes here, and generated code may have no module.
        data: Any = compilation.data
        if self.told or not str(data["dispatcher"].py_func.__module__).startswith("hitherto."):
            return
        self.first_start = self.first_start or time.monotonic()
        if time.monotonic() - self.first_start > _PATIENCE_SECONDS:
            self.told = True
            logging.getLogger("hitherto").warning(
                "Hitherto is compiling the kernels that this plan uses; later runs reuse them."
            )

    on_end = on_start


event.register("numba:compile", _SlowCompileNotice())  # type: ignore[no-untyped-call]
