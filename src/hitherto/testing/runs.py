"""The checks that a step gives the batch numbers when reloaded, live, streamed and on Dask."""

import importlib.util
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from hitherto.forecasting.load import load
from hitherto.plan import Plan
from hitherto.run.live import Live
from hitherto.run.stream.chunks import in_chunks
from hitherto.testing.case import Case, Check, as_polars, quietly


def reloading_changes_nothing(case: Case) -> None:
    plan, rest, expected = _fitted_on_the_start(case)
    with tempfile.TemporaryDirectory() as folder:
        plan.save(path := Path(folder, "plan.json"), history=True)
        loaded = load(path)
    case.expect_same(loaded.transform(case.frame(rest)), expected, "a reloaded plan is the same")


def live_rows_agree(case: Case) -> None:
    """Halfway through, the live plan is saved, which trims its history, and loaded again."""
    plan, rest, expected = _fitted_on_the_start(case)
    frame, live, found = case.frame(rest), Live(plan), []
    rows = frame.to_dicts() if isinstance(frame, pl.DataFrame) else frame.to_dict("records")
    for place, row in enumerate(rows):
        found.append(live.features(row))
        live.observe(row)
        if place == len(rows) * 3 // 4:
            with tempfile.TemporaryDirectory() as folder:
                live.save(path := Path(folder, "live.json"))
                live = load(path)
    features = pl.DataFrame(found, infer_schema_length=None) if expected.width else expected
    case.expect_same(features, expected, "live rows agree with a batch")


def streamed_chunks_agree(case: Case) -> None:
    if not _is_polars(case):
        return
    plan, rest, _ = _fitted_on_the_start(case)
    cuts = [0, *sorted(np.random.default_rng(0).integers(0, len(rest) + 1, 7).tolist()), len(rest)]
    chunks = [rest[start:stop] for start, stop in pairwise(cuts)]
    found = pl.concat(in_chunks(plan, lambda: chunks))
    case.expect_same(found, plan.table(rest), "a stream agrees with a batch")


def dask_agrees(case: Case) -> None:
    """Fitting and transforming shuffled rows on Dask gives the features of a batch."""
    if not _is_polars(case):
        return
    import dask
    import dask.dataframe as dd

    import hitherto.dask

    cut, rng = len(case.table) // 3, np.random.default_rng(0)
    head, rest = (
        t[rng.permutation(len(t))].to_pandas() for t in (case.table[:cut], case.table[cut:])
    )
    expected = case.plan().fit(head).transform(rest)
    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        plan = hitherto.dask.fit(case.plan(), dd.from_pandas(head, npartitions=2))
        found = hitherto.dask.transform(plan, dd.from_pandas(rest, npartitions=3)).compute()
    case.expect_same(found, expected, "Dask agrees with one machine")


def _is_polars(case: Case) -> bool:
    """Streams and clusters bring their own kind of frame, so one flavour's run checks them."""
    return isinstance(case.frame(case.table[:0]), pl.DataFrame)


def _fitted_on_the_start(case: Case) -> tuple[Plan, pl.DataFrame, pl.DataFrame]:
    """The plan, the other rows, and their features in a batch."""
    cut = len(case.table) // 3
    plan, rest = case.fitted(case.table[:cut]), case.table[cut:]
    return plan, rest, as_polars(plan.transform(case.frame(rest)))


CHECKS: list[Check] = [
    quietly(check) for check in (reloading_changes_nothing, live_rows_agree, streamed_chunks_agree)
]
if importlib.util.find_spec("dask"):
    CHECKS.append(quietly(dask_agrees))
