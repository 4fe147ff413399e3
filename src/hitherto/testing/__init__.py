"""The contract that every step keeps, as checks that run on built-in steps and your own alike."""

from collections.abc import Callable
from typing import Any

import polars as pl

from hitherto.graph.step import Step
from hitherto.testing import batch, runs, sources
from hitherto.testing.case import Case, Check
from hitherto.testing.sizes import as_if_long
from hitherto.testing.tables import sample_table

__all__ = ["CHECKS", "Case", "as_if_long", "check_step", "sample_table"]

CHECKS: list[Check] = [*batch.CHECKS, *runs.CHECKS, *sources.CHECKS]


def check_step(
    step: Step,
    table: pl.DataFrame | None = None,
    flavour: Callable[[pl.DataFrame], Any] | None = None,
) -> None:
    """Put a step through every check, and raise `AssertionError` at the first that fails.

    >>> import hitherto as ht
    >>> from hitherto.testing import check_step
    >>> check_step(ht.Lag("x", 2))

    The checks run twice, the second time through the code for long tables. That changes settings
    of the whole process, so no other thread should use Hitherto meanwhile.

    Args:
        step: A step that reads the columns of `table`, or of the known source `schedule`,
            which holds every other row of it.
        table: By default `sample_table()`. One of your own needs a datetime column `time` and a
            column `entity`, with rows in time order and no two at one time.
        flavour: Turns a Polars frame into the kind of frame to test with.
    """
    case = Case(step, sample_table() if table is None else table, flavour)
    run_checks(case)
    with as_if_long():
        run_checks(case)


def run_checks(case: Case) -> None:
    for check in CHECKS:
        check(case)
