"""Scores on the bank marketing data (Moro, Cortez and Rita, 2014), as pandas features give them."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline

import hitherto as ht

EXTRAS = [ht.OneHot(ht.Bucket("age", [25, 35, 45, 55, 65])), ht.Interact("contact", "month")]


@pytest.mark.parametrize(
    ("extras", "columns", "auc", "loss"), [([], 61, 0.7611, 0.2884), (EXTRAS, 87, 0.7604, 0.2887)]
)
@pytest.mark.filterwarnings("ignore:'default' holds 'yes'")
def test_scores(data, extras, columns, auc, loss):
    calls = pl.read_csv(data / "bank-additional.csv", separator=";", infer_schema_length=None)
    calls = calls[np.random.default_rng(0).permutation(len(calls))]
    subscribed, calls = calls["y"] == "yes", calls.drop("y", "duration")
    texts = calls.select(pl.col(pl.String)).columns
    plan = ht.Plan([ht.Scale(calls.drop(texts).columns), ht.OneHot(*texts), *extras])

    model = make_pipeline(plan, LogisticRegression(max_iter=1000))
    chances = model.fit(calls[:2883], subscribed[:2883]).predict_proba(calls[2883:])[:, 1]

    assert len(plan.get_feature_names_out()) == columns
    assert roc_auc_score(subscribed[2883:], chances) == pytest.approx(auc, abs=1e-4)
    assert log_loss(subscribed[2883:], chances) == pytest.approx(loss, abs=1e-4)
