"""One step on one table, and the comparisons that the checks share."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any

import numpy as np
import polars as pl

from hitherto.engine.fitting import TrainingInput
from hitherto.errors import HithertoWarning
from hitherto.graph.sources import Source
from hitherto.graph.step import Step
from hitherto.io.frames import Frame
from hitherto.plan import Plan

TOLERANCE = 1e-9


class _WithTables(Plan):
    """Brings the tables of its sources to `fit`, so that no check has to."""

    tables: Mapping[str, Any]

    def _read_training(
        self, frame: Frame, y: Any = None, history: Any = None, sources: Any = None
    ) -> TrainingInput:
        return super()._read_training(frame, y, history, {**self.tables, **(sources or {})})


@dataclass(frozen=True)
class Case:
    step: Step
    table: pl.DataFrame
    flavour: Callable[[pl.DataFrame], Any] | None = None
    sources: Mapping[str, Source] | None = None
    tables: Mapping[str, pl.DataFrame] | None = None

    def frame(self, table: pl.DataFrame) -> Any:
        """The table as the kind of frame under test."""
        return table if self.flavour is None else self.flavour(table)

    def plan(self, **options: Any) -> Plan:
        sources, tables = self.sources, self.tables
        if sources is None and "'schedule" in self.step.key:
            sources, tables = (
                {"schedule": Source("time", known=True)},
                {"schedule": self.table[::2]},
            )
        plan = _WithTables([self.step], time="time", by="entity", sources=sources, **options)
        plan.tables = {name: self.frame(table) for name, table in (tables or {}).items()}
        return plan

    def fitted(self, table: pl.DataFrame | None = None, **options: Any) -> Plan:
        return self.plan(**options).fit(self.frame(self.table if table is None else table))

    @cached_property
    def trained(self) -> Plan:
        """The plan with no options, fitted on the whole table."""
        return self.fitted()

    @cached_property
    def whole(self) -> pl.DataFrame:
        """That plan's features of the whole table."""
        return self.alone(self.trained, self.table)

    def alone(self, plan: Plan, table: pl.DataFrame) -> pl.DataFrame:
        """The features of rows that have no history but each other."""
        return as_polars(plan.transform(self.frame(table), history=None))

    def expect_same(self, found: Any, expected: Any, claim: str) -> None:
        """Fail, saying which claim is broken and where, unless two frames agree."""
        found, expected = as_polars(found), as_polars(expected)
        problem = None
        if found.columns != expected.columns or len(found) != len(expected):
            problem = (
                f"{len(found)} rows of {found.columns} for {len(expected)} of {expected.columns}"
            )
        for name in () if problem else found.columns:
            if (differing := np.flatnonzero(~_agree(found[name], expected[name]))).size:
                row = int(differing[0])
                problem = f"{name!r} is {found[name][row]} in row {row}, not {expected[name][row]}"
                break
        if problem:
            raise AssertionError(f"{self.step!r} breaks the rule that {claim}: {problem}.")


Check = Callable[[Case], None]


def quietly(check: Check) -> Check:
    """Checks cut and alter tables on purpose, so warnings about that are no fault."""

    @wraps(check)
    def run(case: Case) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", HithertoWarning)
            check(case)

    return run


def as_polars(frame: Any) -> pl.DataFrame:
    return frame if isinstance(frame, pl.DataFrame) else pl.from_pandas(frame)


def _agree(found: pl.Series, expected: pl.Series) -> np.typing.NDArray[np.bool_]:
    if not (found.dtype.is_numeric() and expected.dtype.is_numeric()):
        return found.cast(pl.String).eq_missing(expected.cast(pl.String)).to_numpy()
    a, b = (series.cast(pl.Float64).to_numpy() for series in (found, expected))
    scale = np.median(np.abs(b[np.isfinite(b)])) if np.isfinite(b).any() else 0.0
    slack = TOLERANCE * max(scale, 1e-3)
    return np.asarray(np.isclose(a, b, rtol=TOLERANCE, atol=slack, equal_nan=True))
