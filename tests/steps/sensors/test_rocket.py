import json

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import RidgeClassifier

import hitherto as ht


def shares(window, filters):
    """The slow twin, for a window of `[channel, sample]`."""
    found = []
    for each in filters:
        dilation, n = each["dilation"], window.shape[1]
        weights = np.zeros(8 * dilation + 1)
        weights[::dilation] = [2 if tap in each["taps"] else -1 for tap in range(9)]
        margin = 4 * dilation * (each["padded"] or n < len(weights))
        responses = sum(np.correlate(np.pad(window[k], margin), weights) for k in each["channels"])
        found += [np.mean(responses > bias) for bias in each["biases"]]
    return found


def filters_of(plan):
    return plan._fitted.graph.outputs[0].state


def recordings(lengths, offset=0, seed=0):
    """Whole numbers, so that no rounding decides a response that equals its bias."""
    rng, n = np.random.default_rng(seed), sum(lengths)
    values = {name: offset + rng.normal(0, 50, n).round() for name in "xyz"}
    return pl.DataFrame({"id": np.arange(len(lengths)).repeat(lengths), **values})


@pytest.mark.parametrize("offset", [0, 1e12])
@pytest.mark.parametrize("over", [9, 40, "all"])
def test_matches_its_twin(over, offset):
    table = recordings([70, 3, 45, 61], offset)
    table[20, "x"], table[50, "y"], table[100, "z"], table[170, "x"] = 1e14, None, np.inf, None
    if over == "all":
        table[50, "y"] = 0
    plan = ht.Plan([ht.Rocket(list("xyz"), over, features=400)], by="id", output="numpy")
    found, values = plan.fit_transform(table), table.drop("id").to_numpy().T
    assert found.shape == (len(table), 400)
    firsts = table.with_row_index().select(pl.col("index").min().over("id")).to_series()
    compared = 0
    for row, first in enumerate(firsts):
        window = values[:, first if over == "all" else max(first, row + 1 - over) : row + 1]
        if window.shape[1] < (9 if over == "all" else over) or not np.isfinite(window).all():
            assert np.isnan(found[row]).all()
        elif row % 4 == 0:
            np.testing.assert_array_equal(found[row], shares(window, filters_of(plan)))
            compared += 1
    assert compared >= 3


def test_filters_follow_the_paper():
    plan = ht.Plan([ht.Rocket(list("xyz"), 129, features=84 * 40)], by="id")
    filters = filters_of(plan.fit(recordings([400, 300])))
    assert len({tuple(each["taps"]) for each in filters}) == 84
    assert (filters[0]["dilation"], filters[-1]["dilation"]) == (1, 16)
    assert len(filters[0]["biases"]) > len(filters[-1]["biases"])
    assert np.mean([each["padded"] for each in filters]) == 0.5
    assert {len(each["channels"]) for each in filters} == {1, 2, 3}


def test_what_is_learned_depends_on_the_seed_but_not_on_the_order_of_entities():
    def learned(table, seed):
        return filters_of(ht.Plan([ht.Rocket("x", 20, 84, seed)], by="id").fit(table))

    table = recordings([500, 400, 300])
    assert learned(table, 0) == learned(table.sort("id", descending=True, maintain_order=True), 0)
    assert learned(table, 0) != learned(table, 1)


def test_tells_apart_shapes_that_have_the_same_values_and_spectrum():
    rng, rises = np.random.default_rng(0), np.arange(120) % 2 == 0
    saws = (np.arange(60) + rng.integers(0, 15, (120, 1))) % 15 + rng.normal(0, 2, (120, 60))
    saws[~rises] = saws[~rises, ::-1]
    table = pl.DataFrame({"id": np.arange(120).repeat(60), "x": saws.ravel()})
    found = ht.Plan([ht.Rocket("x", 60, 500)], by="id", output="numpy").fit_transform(table)[59::60]
    assert RidgeClassifier().fit(found[:40], rises[:40]).score(found[40:], rises[40:]) > 0.95


def test_every_row_of_a_long_recording_is_refused():
    table = recordings([7000])
    plan = ht.Plan([ht.Rocket("x", "all", 10)]).fit(table)
    with pytest.raises(ht.PlanError, match=r"each of 7,000 rows reads its whole past.*rows='last'"):
        plan.transform(table, history=None)


def test_bad_input(tmp_path):
    with pytest.raises(ht.PlanError, match="over= is a whole number from 9"):
        ht.Rocket("x", 8)
    with pytest.raises(ht.ColumnError, match="No training window holds 20 rows"):
        ht.Plan([ht.Rocket("x", 20)], by="id").fit(recordings([19, 19]))
    ht.Plan([ht.Rocket("x", 9, 1)]).fit(recordings([19])).save(path := tmp_path / "plan.json")
    text = json.dumps(json.loads(path.read_text()))
    path.write_text(text.replace('"channels": [0]', '"channels": [7]'))
    with pytest.raises(ht.HithertoError, match="damaged"):
        ht.load(path)
