import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto import Col, Lag, Log, Rolling, Sqrt
from hitherto.engine.fitting import fit
from hitherto.engine.response import Response
from hitherto.io.frames import Frame

Y = np.array([4.0, 9.0, 1.0, 16.0, 25.0])
BEFORE = np.append(np.nan, Y[:-1])
DAYS = pl.DataFrame({"day": range(5), "y": Y, "size": [2.0] * 5})


def plan_with(response):
    return ht.Plan(["size"], time="day", target="y", response=response)


def response_at(plan):
    fitted, rows = fit(plan._read_training(Frame(DAYS)).settled(), "numpy")
    return Response.at(fitted.graph, rows)


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (None, Y),
        (Col("y") - Lag("y", 1), Y - BEFORE),
        (Lag("y", 1) - "y", BEFORE - Y),
        ((Log("y", offset=1) - Log(Lag("y", 1))) / "size", (np.log1p(Y) - np.log(BEFORE)) / 2),
        (3 + -Sqrt("y") * 2, 3 - 2 * np.sqrt(Y)),
        (Col(Lag("y", 1) / "y", name="ratio") ** 2, (BEFORE / Y) ** 2),
        (2 ** Col("y"), 2**Y),
    ],
)
def test_a_response_is_computed_and_inverted(response, expected):
    found = response_at(plan_with(response))
    np.testing.assert_allclose(found.of(Y), expected)
    np.testing.assert_allclose(found.inverted(expected), np.where(np.isnan(expected), np.nan, Y))
    np.testing.assert_allclose(found.take(np.array([4, 2])).of(Y[[4, 2]]), expected[[4, 2]])


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Col("y") * "y", "own 'y' 2 times"),
        (Lag("y", 1), "own 'y' 0 times"),
        (abs(Col("y")), "abs.* cannot be undone"),
        (Col("y") * 0, "cannot be undone"),
        (Col("y") ** "size", "cannot be undone"),
        (Col("y") - Lag("y", [1, 2]), "takes one column"),
        ("y", "takes a formula"),
    ],
)
def test_a_response_that_cannot_be_inverted_is_refused(response, message):
    with pytest.raises(ht.PlanError, match=message):
        plan_with(response).fit(DAYS)


def test_a_response_may_not_leak_or_leave_its_domain():
    with pytest.raises(ht.LeakError, match="'size'"):
        plan_with(Col("y") / "size").set_params(features=["day"], horizon=1).fit(DAYS)
    with pytest.raises(ht.ColumnError, match="meets -3, which has no logarithm"):
        response_at(plan_with(Log(Col("y") - 4))).of(Y)


def test_a_response_is_saved_and_leaves_the_features_alone(tmp_path):
    plan = plan_with(Col("y") - Rolling("y", "mean", 2)).fit(DAYS[:4])
    plan.save(tmp_path / "plan.json", history=True)
    loaded = ht.load(tmp_path / "plan.json")
    assert repr(loaded.response) == "Col('y') - Rolling('y', 'mean', 2)"
    assert loaded.transform(DAYS[4:]).rows() == [(2.0,)]
    assert list(ht.Live(loaded).features(DAYS.row(4, named=True)).values()) == [2.0]
