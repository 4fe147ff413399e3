"""The checks of a step in batch runs. Each fits once, so the learned values stay the same."""

import pickle
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from hitherto.errors import ColumnError, HithertoError, LeakError
from hitherto.graph.node import descend, groupings_of
from hitherto.io.plan_text import parse_step
from hitherto.plan import Plan
from hitherto.testing.case import Case, Check, as_polars, quietly
from hitherto.testing.sizes import as_if_long

_HORIZON = "2h"


def later_rows_change_nothing(case: Case) -> None:
    plan = case.trained
    for now in _moments(case.table):
        unknown = pl.col("time") > now
        _expect_blind(case, plan, case.table, now, unknown, "later rows change nothing")
        known = case.table.filter(~unknown)
        expected = case.whole[: len(known)]
        case.expect_same(case.alone(plan, known), expected, "later rows need not exist")


def delayed_values_change_nothing(case: Case) -> None:
    """With a horizon the step is refused as a leak, or blind to what the horizon hides."""
    if _is_leak(case, horizon=_HORIZON, known=keys_of(case)):
        return
    plan = case.fitted(horizon=_HORIZON, known=keys_of(case))
    for now in _moments(case.table):
        unknown = pl.col("time") > pl.lit(now).dt.offset_by(f"-{_HORIZON}")
        _expect_blind(case, plan, case.table, now, unknown, "values within the horizon are unknown")


def own_and_tied_targets_change_nothing(case: Case) -> None:
    """A step that refuses tied times, and says so, is tried on rows with no ties."""
    tied = case.table.with_columns(pl.col("time").dt.truncate("2h"))

    def expect_blind(table: pl.DataFrame, target: str) -> None:
        plan, claim = case.fitted(table, target=target), "no row sees its own or a tied target"
        for now in _moments(table):
            _expect_blind(case, plan, table, now, pl.col("time") >= now, claim, [target])

    for target in _values(case):
        if _is_leak(case, target=target):
            continue
        try:
            expect_blind(tied, target)
        except ColumnError as error:
            if "ties=" not in str(error):
                raise
            expect_blind(case.table, target)


def groups_are_independent(case: Case) -> None:
    """A row-wise step's groups are its rows."""
    plan, table = case.trained, case.table.with_row_index("_row")
    whole = case.alone(plan, table)
    if groupings := groupings_of(plan._fitted.graph.outputs):
        keys = [key for key in groupings[0] if all(key in other for other in groupings)]
        groups = table.partition_by(keys) if keys else [table]
    else:
        groups = [table[row] for row in range(0, len(table), 15)]
    for group in groups:
        case.expect_same(case.alone(plan, group), whole[group["_row"]], "groups are independent")


def shuffling_only_shuffles(case: Case) -> None:
    plan, order = case.trained, np.random.default_rng(0).permutation(len(case.table))
    expected = case.whole[order]
    case.expect_same(case.alone(plan, case.table[order]), expected, "row order does not matter")


def history_gives_what_one_pass_gives(case: Case) -> None:
    cut = len(case.table) * 2 // 3
    head, rest = case.frame(case.table[:cut]), case.frame(case.table[cut:])
    plan = case.plan()
    training = plan.fit_transform(head)
    whole = case.alone(plan, case.table)
    runs = {
        "fit_transform is fit, then transform": (training, whole[:cut]),
        "input may start again": (plan.transform(case.frame(case.table)), whole),
        "history is carried": (plan.transform(rest), whole[cut:]),
        "history= is read": (plan.transform(rest, history=head), whole[cut:]),
        "rows that are also history count once": (
            plan.transform(case.frame(case.table[1::7]), history=case.frame(case.table)),
            whole[1::7],
        ),
    }
    for claim, (found, expected) in runs.items():
        case.expect_same(found, expected, claim)


def thinning_only_drops_rows(case: Case) -> None:
    plan = case.trained
    whole = as_polars(plan.table(case.frame(case.table)))
    thinned = as_polars(plan.table(case.frame(case.table), max_overlap=0.5))
    if thinned.is_empty():
        raise AssertionError(f"No window of {case.step!r} is ever full. Give a longer table.")
    expected = whole.join(thinned, on="time", how="semi", maintain_order="left")
    case.expect_same(thinned, expected, "thinning only drops rows")


def length_changes_nothing(case: Case) -> None:
    """The code for long tables gives the same, with the rows in time order or by entity."""
    for table in (case.table, case.table.sort("entity", "time")):
        expected = case.plan().fit_transform(case.frame(table))
        with as_if_long():
            found = case.plan().fit_transform(case.frame(table))
        case.expect_same(found, expected, "long tables get what short ones get")


def every_output_holds_the_same(case: Case) -> None:
    plan = case.plan()
    expected = plan.fit_transform(case.table)
    case.expect_same(case.plan().fit_transform(case.frame(case.table)), expected, "frames agree")
    if plan.describe()["column"].to_list() != expected.columns:
        raise AssertionError(f"describe() does not list the columns of {case.step!r}.")
    if all(dtype.is_numeric() for dtype in expected.dtypes):
        for output in ("numpy", "sparse"):
            matrix = case.plan(output=output).fit_transform(case.frame(case.table))
            values = matrix.toarray() if output == "sparse" else matrix
            found = pl.DataFrame(values, schema=expected.columns, orient="row")
            case.expect_same(found, expected, f"{output} output holds the frame's numbers")


def text_and_pickles_give_it_back(case: Case) -> None:
    parsed = parse_step(repr(case.step))
    if parsed != case.step or hash(parsed) != hash(case.step):
        raise AssertionError(f"The text of {case.step!r} reads back as {parsed!r}.")
    copy = pickle.loads(pickle.dumps(case.trained))
    case.expect_same(case.alone(copy, case.table), case.whole, "plans pickle")


def odd_inputs_work_or_are_refused(case: Case) -> None:
    """Empty, one-row and all-missing tables are transformed. Only a fit on them may be refused."""
    table, fitted = case.table, case.trained
    blanks = [[*_values(case)], ["time"], table.columns]
    nothing = [
        table.with_columns(table[name].clear(len(table)) for name in names) for names in blanks
    ]
    for odd in (table[:0], table[:1], *nothing):
        found = case.alone(fitted, odd)
        if found.shape != (len(odd), len(fitted.get_feature_names_out())):
            raise AssertionError(f"{case.step!r} turns {len(odd)} rows into {found.shape}.")
        # A refusal is an error of Hitherto's, which names a remedy. Any other error fails.
        with suppress(HithertoError):
            plan = case.plan()
            plan.fit_transform(case.frame(odd))
            plan.transform(case.frame(table))


def input_is_never_modified(case: Case) -> None:
    """With no missing values and in sorted order, steps get the frame's own memory."""
    for table in (case.table, case.table.drop_nulls().sort("entity", "time").rechunk()):
        before = pl.DataFrame(table.to_dict(as_series=False), schema=table.schema)
        frame = case.frame(table)
        case.plan().fit_transform(frame)
        case.expect_same(frame, case.frame(before), "the input is never modified")


def _is_leak(case: Case, **options: Any) -> bool:
    """Whether the plan is refused as a leak, before it sees any data."""
    try:
        case.plan(**options)._resolve()
    except LeakError:
        return True
    return False


def _moments(table: pl.DataFrame) -> Iterator[datetime]:
    return (table["time"][len(table) * part // 5] for part in (1, 3, 4))


def keys_of(case: Case) -> list[str]:
    nodes = descend(case.plan()._resolve().outputs)
    return [key for node in nodes if node.reaches for key in sorted(node.own_columns)]


def _values(case: Case) -> list[str]:
    return sorted(set(case.plan()._resolve().columns) - {"time", "entity", *keys_of(case)})


def _expect_blind(
    case: Case,
    plan: Plan,
    table: pl.DataFrame,
    now: datetime,
    unknown: pl.Expr,
    claim: str,
    columns: list[str] | None = None,
) -> None:
    """Shuffle the values of the unknown rows, and check that no row up to `now` changes."""
    altered = table.with_columns(
        pl.when(unknown).then(pl.col(name).shuffle(seed=1)).otherwise(name).alias(name)
        for name in columns or _values(case)
    )
    seen = int(table.select((pl.col("time") <= now).sum()).item())
    case.expect_same(case.alone(plan, altered)[:seen], case.alone(plan, table)[:seen], claim)


CHECKS: list[Check] = [
    quietly(check)
    for check in (
        later_rows_change_nothing,
        delayed_values_change_nothing,
        own_and_tied_targets_change_nothing,
        groups_are_independent,
        shuffling_only_shuffles,
        history_gives_what_one_pass_gives,
        thinning_only_drops_rows,
        length_changes_nothing,
        every_output_holds_the_same,
        text_and_pickles_give_it_back,
        odd_inputs_work_or_are_refused,
        input_is_never_modified,
    )
]
