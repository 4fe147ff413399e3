"""A forked process has none of its parent's threads, and Polars would wait for its own for ever."""

import multiprocessing
import os
import threading
from functools import cache

import polars as pl

from hitherto.errors import HithertoError

_PATIENCE_SECONDS = 3.0
_IMPORTED_IN = os.getpid()


def check_polars_runs() -> None:
    """Refuse to start work that would hang. A worker forked before Polars first ran is fine."""
    process = os.getpid()
    is_forked = process != _IMPORTED_IN or (
        multiprocessing.parent_process() and multiprocessing.get_start_method() == "fork"
    )
    if is_forked and not _probe(process).is_set():
        raise HithertoError(
            "This process was forked from one in which Polars had already run, so Polars would "
            "hang here. Start workers with 'spawn', as in "
            "multiprocessing.get_context('spawn').Pool(), or with joblib."
        )


@cache
def _probe(process: int) -> threading.Event:
    """Set once Polars' threads have done a tiny job. Polars cannot be asked whether it has any."""
    done = threading.Event()

    def work() -> None:
        frame = pl.DataFrame({"a": [2, 1]})
        frame.select(b=pl.col("a") + 1, c=pl.col("a").sort())
        frame.lazy().group_by("a").len().collect(engine="streaming")
        done.set()

    threading.Thread(target=work, daemon=True).start()
    done.wait(_PATIENCE_SECONDS)
    return done
