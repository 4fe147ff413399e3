import numpy as np
import polars as pl
import pytest

import hitherto as ht


def ranks(step, values):
    return ht.Plan([step], output="numpy").fit_transform({"x": values})[:, 0]


def test_buckets_hold_their_lower_edge_and_are_open_at_both_ends(features):
    table = {"x": [-np.inf, 0, 4.99, 5, np.inf, None]}
    assert features(ht.Bucket("x", [0, 5]), table) == {
        "x_bucket": ["<0", "[0, 5)", "[0, 5)", ">=5", ">=5", None]
    }
    assert features(ht.Bucket("x", [5], labels=["low", "high"]), table) == {
        "x_bucket": ["low", "low", "low", "high", "high", None]
    }


def test_one_hots_follow_the_buckets_order(features):
    assert list(features(ht.OneHot(ht.Bucket("x", [-2.5, 9, 10])), {"x": [0]})) == [
        "x_bucket_lt_minus_2_5",
        "x_bucket_minus_2_5_to_9",
        "x_bucket_9_to_10",
        "x_bucket_ge_10",
    ]


def test_close_edges_are_told_apart(features):
    found = features(ht.Bucket("x", [1.00000001, 1.00000002]), {"x": [1.000000015]})
    assert found == {"x_bucket": ["[1.00000001, 1.00000002)"]}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 0, 0, 0, 0, 0, 0, 5], [0, 0, 0, 0, 0, 0, 0, 1]),
        ([0, 5, 5, 5, 5, 5, 5, 5], [0, 1, 1, 1, 1, 1, 1, 1]),
        ([1, 3, 3, 3, 3, 3, 3, 9], [0, 1, 1, 1, 1, 1, 1, 2]),
        ([0, 0, 0, 1, 2, 3, 4, 5], [0, 0, 0, 1, 2, 2, 3, 3]),
        ([7, 7, 7], [0, 0, 0]),
        ([-np.inf, 1, 2, np.inf], [0, 1, 2, 3]),
    ],
)
def test_a_value_that_fills_a_quantile_has_its_own_bucket(values, expected):
    assert ranks(ht.Bucket("x", quantiles=4), np.array(values, float)).tolist() == expected


@pytest.mark.parametrize("n", [5000, 300_000])
@pytest.mark.parametrize("buckets", [2, 10, 50, 333])
def test_quantiles_match_numpy(buckets, n):
    values = np.random.default_rng(buckets).lognormal(size=n)
    values[::9] = np.nan
    edges = np.nanquantile(values, np.arange(1, buckets) / buckets)
    expected = np.where(np.isnan(values), np.nan, edges.searchsorted(values, "right"))
    np.testing.assert_array_equal(ranks(ht.Bucket("x", quantiles=buckets), values), expected)


def test_edges_are_described():
    plan = ht.Plan([ht.Bucket("x", quantiles=[0, 0.1, 0.5, 1])]).fit(pl.DataFrame({"x": range(11)}))
    assert plan.describe()["learned"].to_list() == ["edges 1, 5"]


def test_labels_for_merged_quantiles_are_refused():
    with pytest.raises(ht.ColumnError, match="leave the buckets '<5', '>=5', but there are 3"):
        ranks(ht.Bucket("x", quantiles=3, labels=["a", "b", "c"]), [0] * 7 + [5])


@pytest.mark.parametrize("edges", [3, 300])
def test_a_large_frame_holds_the_same_buckets(edges):
    values = np.tile([np.nan, -1, 0.5, 2, 1000], 30_000)
    plan = ht.Plan([ht.Bucket("x", range(edges))])
    large, small = plan.fit_transform({"x": values}), plan.transform({"x": values[:5]})
    assert large.schema == small.schema
    assert large.equals(small[np.arange(len(values)) % 5])


def test_given_edges_are_spelled_in_full_and_may_end_in_infinities(features):
    found = features(ht.Bucket("x", [-np.inf, 0, 1234567.25, np.inf]), {"x": [5]})
    assert found == {"x_bucket": ["[0, 1234567.25)"]}
