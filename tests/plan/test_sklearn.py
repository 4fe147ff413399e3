import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import hitherto as ht
from tests.helpers import daily, values

TABLE = daily(range(1, 9), y=[1, 2, 4, 8, 16, 32, 64, 128])


def plan():
    return ht.Plan([ht.Fill(ht.Lag("y", "1d"), value=0.5)], time="day", target="y")


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pl.Series, pd.DataFrame])
def test_the_target_may_be_y(kind, flavour):
    X, y = TABLE.drop("y"), kind(TABLE["y"].to_list()[:7])
    model = make_pipeline(plan(), LinearRegression()).fit(flavour(X[:7]), y)
    assert model.predict(flavour(X[7:])).item() == pytest.approx(128)


def test_a_clone_is_unfitted_and_keeps_the_output_choice():
    copy = clone(plan().set_output(transform="pandas").fit(TABLE))
    with pytest.raises(ht.NotFittedError):
        copy.transform(TABLE)
    assert isinstance(copy.fit_transform(TABLE), pd.DataFrame)


def test_new_arguments_call_for_a_new_fit():
    changed = plan().fit(TABLE).set_params(horizon="2d")
    with pytest.raises(ht.NotFittedError):
        changed.transform(TABLE)
    with pytest.raises(ht.PlanError, match="Did you mean 'horizon'"):
        changed.set_params(horizn="2d")


def test_within_a_column_transformer(flavour):
    both = ColumnTransformer([("past", plan(), ["day", "y"])])
    assert both.fit_transform(flavour(TABLE))[-1].item() == 64
    assert both.get_feature_names_out().tolist() == ["past__y_lag_1d"]


def test_in_other_processes():
    fitted = plan().fit(TABLE[:7])
    (found,) = joblib.Parallel(2)([joblib.delayed(fitted.transform)(TABLE[7:])])
    assert values(found) == [64]


def test_y_that_is_a_feature_is_a_leak(flavour):
    X = flavour(TABLE)
    for step in ("y", ht.Rolling("y", "mean", 2), ht.Change("y", 1)):
        with pytest.raises(ht.LeakError, match="target='y'"):
            ht.Plan([step], time="day").fit_transform(X, X["y"])
    assert values(ht.Plan([ht.Lag("y", 1)], time="day").fit_transform(X, X["y"]))[1] == 1
    assert values(ht.Plan(["y"]).fit_transform(X, X["y"] + 1))[1] == 2


def test_the_global_output_setting_is_followed():
    with sklearn.config_context(transform_output="pandas"):
        assert isinstance(plan().fit_transform(TABLE), pd.DataFrame)
        assert isinstance(plan().set_output(transform="polars").fit_transform(TABLE), pl.DataFrame)


def test_not_being_fitted_is_scikit_learns_error_too():
    with pytest.raises(sklearn.exceptions.NotFittedError) as caught:
        plan().transform(TABLE)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), ht.NotFittedError)


@pytest.mark.parametrize("name", ["history", "earlier"])
def test_metadata_is_routed(name):
    with sklearn.config_context(enable_metadata_routing=True):
        step = plan() if name == "history" else clone(plan().set_fit_request(history=name))
        model = make_pipeline(step, LinearRegression())
        model.fit(TABLE[2:6], TABLE["y"][2:6], **{name: TABLE[:2]})
        assert model.predict(TABLE[7:], **{name: TABLE[:7]}).item() == pytest.approx(128)
