import sys

import pytest

import hitherto as ht
from hitherto.io.plan_text import step_classes
from hitherto.kernels import steady, threads
from hitherto.testing import CHECKS, Case, as_if_long, run_checks, sample_table
from tests.contract.examples import all_examples

EXAMPLES = all_examples()
TABLE = sample_table()
# These take no pandas frame, or need the usual sizes to compare with.
ALSO_ON_SHORT_POLARS = {"streamed_chunks_agree", "dask_agrees", "length_changes_nothing"}


def test_every_step_has_an_example():
    built_in = {step for step in step_classes().values() if step.__module__.startswith("hitherto.")}
    assert built_in - {type(step) for step in EXAMPLES} == set()


@pytest.mark.parametrize("step", EXAMPLES, ids=lambda step: repr(step)[:60])
def test_step_keeps_the_contract(step, flavour):
    """Polars frames go through the code for long tables, and pandas ones that for short."""
    case = Case(step, TABLE, flavour)
    if flavour(TABLE) is not TABLE:
        run_checks(case)
        return
    for check in CHECKS:
        if check.__name__ in ALSO_ON_SHORT_POLARS:
            check(case)
    with as_if_long():
        run_checks(Case(step, TABLE))


def test_the_code_for_long_tables_runs_only_when_asked(monkeypatch):
    calls = []
    for module, name in [(steady, "write_windows"), (threads, "parallel")]:
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, f=real, n=name: calls.append(n) or f(*a))
    case = Case(ht.Rolling("x", ["mean", "std", "max"], 3), TABLE)
    with as_if_long():
        case.plan().fit_transform(TABLE)
    assert set(calls) == {"write_windows", "parallel"}
    calls.clear()
    case.plan().fit_transform(TABLE)
    assert calls == []


def test_a_threshold_that_is_imported_while_lowered_is_restored(monkeypatch):
    late = type(sys)("hitherto.steps.late")
    with as_if_long():
        monkeypatch.setitem(sys.modules, late.__name__, late)
        late.CHUNK_ROWS = threads.CHUNK_ROWS
    assert late.CHUNK_ROWS == threads.CHUNK_ROWS > len(TABLE)
