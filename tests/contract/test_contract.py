import numpy as np
import pytest

import hitherto as ht
from hitherto.io.plan_text import step_classes
from hitherto.testing import CHECKS, Case, check_step, sample_table
from tests.contract.examples import all_examples

EXAMPLES = all_examples()
TABLE = sample_table()


def test_every_step_has_an_example():
    built_in = {step for step in step_classes().values() if step.__module__.startswith("hitherto.")}
    assert built_in - {type(step) for step in EXAMPLES} == set()


@pytest.mark.parametrize("step", EXAMPLES, ids=lambda step: repr(step)[:60])
def test_step_keeps_the_contract(step, flavour):
    check_step(step, TABLE, flavour)


class Peek(ht.Step):
    def compute(self, x):
        return np.roll(x, -1)


class Demean(ht.Step):
    def compute(self, x):
        return x - x.sum() / max(len(x), 1)


@pytest.mark.parametrize("step", [Peek("signal"), Demean("signal")], ids=repr)
@pytest.mark.parametrize(
    "check",
    ["later_rows_change_nothing", "groups_are_independent", "history_gives_what_one_pass_gives"],
)
def test_the_checks_catch_a_cheat(step, check):
    with pytest.raises(AssertionError, match="breaks the rule that"):
        {each.__name__: each for each in CHECKS}[check](Case(step, TABLE))
