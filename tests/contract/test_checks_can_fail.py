"""Each check of the contract fails for a step that breaks its rule."""

from contextlib import nullcontext

import numpy as np
import pytest

import hitherto as ht
from hitherto.columns.columns import as_numbers
from hitherto.columns.fields import Field
from hitherto.graph.binding import Historic, RowWise
from hitherto.kernels.threads import in_chunks
from hitherto.testing import CHECKS, Case, as_if_long, check_step, sample_table

BY_NAME = {check.__name__: check for check in CHECKS}


class Peek(ht.Step):
    def compute(self, x):
        return np.roll(x, -1)


class Demean(ht.Step):
    def compute(self, x):
        return x - x.sum() / max(len(x), 1)


class NeedsARow(ht.Step):
    def compute(self, x):
        if not len(x):
            raise ht.ColumnError("No rows.")
        return x


class Misspelt(ht.Step):
    def compute(self, x):
        return x

    def __repr__(self):
        return "Misspelt('y')"


class BrokenRowWise(ht.Step):
    def bind(self, context, state):
        return RowWise([Field("out")], lambda xs: [self.value(as_numbers(xs[0]), context, state)])


class ByOutput(BrokenRowWise):
    def value(self, x, context, state):
        return x + len(context.output) + (context.output == "numpy")


class ByPart(BrokenRowWise):
    def value(self, x, context, state):
        return np.concatenate(in_chunks(lambda rows: x[rows] + rows.start, len(x)))


class InPlace(BrokenRowWise):
    def value(self, x, context, state):
        return np.negative(x, out=x)


class NotJson(BrokenRowWise):
    def learn(self, context, training):
        return (1, 2)

    def value(self, x, context, state):
        return x + (state == (1, 2))


class BrokenWindow(ht.Step):
    def __init__(self, x):
        super().__init__(x, over=3)

    def bind(self, context, state):
        return Historic([Field("out")], lambda rows, xs: [self.value(rows, as_numbers(xs[0]))])


class OwnRow(BrokenWindow):
    def value(self, queries, x):
        return x[queries.positions]


class RowBefore(BrokenWindow):
    """Right, unless the row before is tied with this one."""

    def value(self, queries, x):
        return np.where(queries.positions > queries.firsts(), x[queries.positions - 1], np.nan)


class CountsAsked(BrokenWindow):
    def value(self, queries, x):
        return np.full(queries.n, float(queries.n))


class Refuses(BrokenWindow):
    """Whenever rows are tied or left out."""

    def value(self, queries, x):
        if queries.n < len(x) or (np.diff(queries.ticks) == 0).any():
            raise ht.PlanError("Refused.")
        return np.zeros(queries.n)


class OnTimelineOnly(BrokenWindow):
    """Right only if the rows asked for are on the timeline."""

    def value(self, queries, x):
        return np.full(queries.n, float(queries.cutoffs))


class LastOfAll(BrokenWindow):
    def value(self, queries, x):
        return np.full(queries.n, x[-1])


BROKEN = [
    ("later_rows_change_nothing", Peek, "later rows"),
    ("delayed_values_change_nothing", OwnRow, "within the horizon"),
    ("own_and_tied_targets_change_nothing", OwnRow, "own or a tied target"),
    ("own_and_tied_targets_change_nothing", RowBefore, "own or a tied target"),
    ("own_and_tied_targets_change_nothing", Refuses, "Refused"),
    ("groups_are_independent", Demean, "groups are independent"),
    ("shuffling_only_shuffles", Peek, "row order"),
    ("history_gives_what_one_pass_gives", Demean, "fit, then transform"),
    ("thinning_only_drops_rows", CountsAsked, "only drops rows"),
    ("thinning_only_drops_rows", Refuses, "Refused"),
    ("length_changes_nothing", ByPart, "long tables"),
    ("every_output_holds_the_same", ByOutput, "numpy output"),
    ("text_and_pickles_give_it_back", Misspelt, "reads back"),
    ("odd_inputs_work_or_are_refused", NeedsARow, "No rows"),
    ("input_is_never_modified", InPlace, "never modified"),
    ("reloading_changes_nothing", NotJson, "reloaded"),
    ("live_rows_agree", Demean, "live rows"),
    ("streamed_chunks_agree", Demean, "a stream"),
    ("dask_agrees", Demean, "Dask"),
    ("sources_are_read_alike", OnTimelineOnly, "a source is read as"),
    ("later_source_rows_need_not_exist", LastOfAll, "only earlier source rows"),
    ("every_run_reads_a_source", CountsAsked, "live rows"),
]


def test_every_check_has_a_broken_step():
    assert BY_NAME.keys() <= {check for check, _, _ in BROKEN}


@pytest.mark.parametrize(("check", "broken", "message"), BROKEN)
def test_the_check_fails(check, broken, message):
    # Only a long column is handed to steps without a copy.
    size = as_if_long() if broken is InPlace else nullcontext()
    with size, pytest.raises((AssertionError, ht.HithertoError), match=message):
        BY_NAME[check](Case(broken("signal"), sample_table()))


def test_check_step_also_tries_the_code_for_long_tables():
    with pytest.raises(AssertionError, match="long tables"):
        check_step(ByPart("signal"))
