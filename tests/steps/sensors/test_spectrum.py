import numpy as np
import polars as pl
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import hitherto as ht
from tests.helpers import with_peak

ALL = ["peak", "centroid", "entropy", "power", "amplitudes"]
START = np.datetime64("2024-01-01", "us")


def features(x, over, give=ALL[:3], **options):
    plan = ht.Plan([ht.Spectrum("x", over, give, **options)])
    return plan.fit_transform(pl.DataFrame({"x": x}, strict=False))


def reference(x, n, rate, taper):
    windows = sliding_window_view(x, n)
    windows = windows - windows[:, :1]
    weights = 1 - np.cos(2 * np.pi * np.arange(n) / n) if taper else np.ones(n)
    centred = (windows - windows.mean(axis=1, keepdims=True)) * weights
    heights, f = np.abs(np.fft.rfft(centred))[:, 1:], np.fft.rfftfreq(n, 1 / rate)[1:]
    shares = heights**2 / (heights**2).sum(axis=1, keepdims=True)
    tied = heights >= heights.max(axis=1, keepdims=True) * (1 - 5e-14)
    columns = [
        np.where(np.isnan(shares[:, 0]), np.nan, f[tied.argmax(axis=1)]),
        heights @ f / heights.sum(axis=1),
        -(shares * np.log(shares + 1e-300)).sum(axis=1),
        centred.var(axis=1) / np.mean(weights**2),
    ]
    return np.column_stack([*columns, heights * np.where(f == rate / 2, 1, 2) / n])


@pytest.mark.parametrize("taper", [None, "hann"])
@pytest.mark.parametrize("n", [4, 5, 6, 7, 16, 45, 97, 104, 130, 243, 512, 1031])
def test_spectra_match_rfft_also_after_a_spike_or_a_hole(n, taper):
    x = np.random.default_rng(n).normal(1e6, 1, 6 * n + 400)
    x[[n + 30, 2 * n + 100, 3 * n + 150, 4 * n + 190]] = 1e9, np.nan, -1e8, np.inf
    x[-n - 9 : -5] = 0.1
    found = features(x, n, ALL, rate=n, taper=taper).to_numpy()
    with np.errstate(invalid="ignore"):
        expected = reference(x, n, n, taper)
    assert np.isnan(found[: n - 1]).all()
    np.testing.assert_allclose(found[n - 1 :, :4], expected[:, :4], rtol=1e-9, atol=1e-10)
    scale = np.sqrt(expected[:, 3:4]) + 1e-300
    np.testing.assert_allclose(found[n - 1 :, 4:] / scale, expected[:, 4:] / scale, atol=1e-10)


def test_every_way_of_splitting_a_window_matches_rfft():
    for n in [*range(4, 200), 625, 787, 1000, 1155, 2 * 509, 4096, 32_768, 32_770]:
        x = np.random.default_rng(n).normal(size=n + 9)
        plan = ht.Plan([ht.Spectrum("x", n, ALL[:4], rate=n)], output="numpy")
        found = plan.fit_transform(pl.DataFrame({"x": x}))[n - 1 :]
        np.testing.assert_allclose(found, reference(x, n, n, None)[:, :4], rtol=1e-9, atol=1e-10)


@pytest.mark.parametrize("size", [1e-200, 1e17, 1e200])
def test_a_departed_value_of_any_size_leaves_no_trace(size):
    x = np.random.default_rng(0).normal(size=300) * min(size, 1)
    spiked = np.where(np.arange(300) == 50, max(size, 1), x)
    found, expected = (
        features(values, 20)[70:].to_numpy() for values in (spiked, x / min(size, 1))
    )
    np.testing.assert_allclose(found, expected, rtol=1e-10)


def test_the_frequency_axis_is_not_stretched():
    assert features([1, 0, -1, 0, 1, 0, -1, 0], 8).row(-1) == pytest.approx((0.25, 0.25, 0))


@pytest.mark.parametrize("value", [0.1, 0.0])
def test_a_flat_window_has_no_peak_and_no_power(value):
    found = features([3.0, 9.0, *[value] * 9], 7, ALL)
    assert found[-3:].rows() == [(None, None, None, 0, 0, 0, 0)] * 3


@pytest.mark.parametrize("size", [1e-100, 1, 1e100])
def test_a_signal_that_starts_flat_is_measured_once_it_moves(size):
    x = np.append(np.zeros(20), np.random.default_rng(0).normal(size=20)) * size
    found = features(x, 8, ALL, rate=8).to_numpy()
    np.testing.assert_allclose(found[20:], reference(x[13:], 8, 8, None), rtol=1e-9)


@pytest.mark.parametrize("n", [12, 31, 512])
def test_the_lowest_of_tied_peaks_wins(n):
    impulse = np.where(np.arange(3 * n) == n + 3, 7.3, 0.1)
    assert features(impulse, n, "peak", rate=n).to_series().drop_nulls().to_list() == [1] * n
    turns = 2 * np.pi * (np.arange(4 * n) % n) / n
    tones = np.sin(2 * turns) + np.cos(5 * turns)
    assert set(features(tones, n, "peak", rate=n).to_series()[n:]) == {2}


def test_sliding_picks_the_same_peak_as_a_fresh_transform_near_a_tie():
    x = np.random.default_rng(0).normal(0, 1e-13, 4000) + (np.arange(4000) % 40 == 0)
    table = pl.DataFrame({"x": x})
    plan = ht.Plan([ht.Spectrum("x", 32, "peak")]).fit(table)
    fresh = plan.table(table, max_overlap=30 / 32)
    assert fresh.to_series().n_unique() > 5
    assert fresh.equals(plan.table(table)[31::2])


def test_threads_change_no_bit(monkeypatch):
    x = np.random.default_rng(0).normal(size=100_000)
    monkeypatch.setenv("HITHERTO_THREADS", "1")
    alone = features(x, 100)
    monkeypatch.setenv("HITHERTO_THREADS", "3")
    assert features(x, 100).equals(alone)
    np.testing.assert_allclose(alone[39_900:40_100], features(x[39_801:40_100], 100)[99:])


def test_windows_are_never_all_copied():
    x = np.random.default_rng(0).normal(size=100_000)
    features(x[:2000], 1000, "peak")
    _, peak = with_peak(lambda: features(x, 1000, "peak"))
    assert peak < 25 * x.nbytes


@pytest.mark.parametrize("taper", [None, "hann"])
def test_bands_split_the_power(taper):
    seconds = np.arange(100) / 50
    x = 9 + np.sin(2 * np.pi * 2 * seconds) + 3 * np.cos(2 * np.pi * 10 * seconds)
    bands = {"slow": (0, 5), "fast": (5, 25)}
    found = features(x, 100, "power", rate=50, bands=bands, taper=taper).row(-1, named=True)
    assert found == pytest.approx(
        {"x_power_100": 5, "x_power_slow_100": 0.5, "x_power_fast_100": 4.5}
    )


def test_a_band_holds_its_low_edge_and_its_high_one_only_at_nyquist():
    x = np.array([1, 0, -1, 0] * 2) + np.array([2, -2] * 4)
    found = features(x, 8, [], rate=8, bands=[(1, 2), (2, 3), (3, 4)])
    assert found.columns == ["x_power_1_to_2_8", "x_power_2_to_3_8", "x_power_3_to_4_8"]
    assert found.row(-1) == pytest.approx((0, 0.5, 4))


@pytest.mark.parametrize("tick", [1, 1000, 1_000_000], ids=["us", "ms", "whole seconds"])
def test_the_rate_is_learned_from_rounded_times_with_a_pause(tick, flavour):
    rows = np.arange(52 * 200)
    micros = (rows * 1e6 / 52 + 60e6 * (rows >= 5200)).astype(int) // tick * tick
    table = pl.DataFrame({"time": START + micros, "x": np.sin(2 * np.pi * 3 * rows / 52)})
    plan = ht.Plan([ht.Spectrum("x", 104, "peak")], time="time", output="numpy")
    peaks = plan.fit_transform(flavour(table))[:, 0]
    assert np.flatnonzero(np.isnan(peaks)).tolist() == [*range(103), *range(5200, 5303)]
    np.testing.assert_allclose(peaks[~np.isnan(peaks)], 3, rtol=max(tick * 2e-8, 1e-7))


def test_the_rate_comes_from_fit_alone():
    def table(step):
        return pl.DataFrame({"time": START + np.arange(8) * step, "x": [1, 0, -1, 0] * 2})

    plan = ht.Plan([ht.Spectrum("x", 8, "peak")], time="time").fit(table(10_000))
    assert plan.describe()["learned"].item() == "sampled at 100 Hz"
    assert plan.transform(table(15_000), history=None).row(-1) == (25,)
    assert plan.transform(table(15_001), history=None).row(-1) == (None,)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"over": bad}, "window of 4 to") for bad in (3, 2.5, 10**7, 8.0, True)),
        ({"give": "peek"}, "Did you mean 'peak'"),
        ({"give": []}, "at least one"),
        ({"rate": 0}, "samples per second"),
        ({"taper": "hamming"}, "'hann' or None"),
        ({"rate": 50, "bands": [(20, 30)]}, "Nyquist frequency, 25 Hz"),
        ({"bands": [(1, 3)]}, "0.5 cycles per row.*give rate="),
        ({"rate": 8, "bands": [(1.2, 1.8)]}, "holds none"),
        *(({"bands": bad}, "lower first") for bad in ([(3, 1)], [1, 2, 3], "low", {"a": 1})),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ht.PlanError, match=message):
        features([1.0] * 9, **{"over": 8, **options})


def test_a_rate_cannot_be_learned_from_one_time():
    table = pl.DataFrame({"time": START + np.zeros(5, int), "x": range(5)})
    with pytest.raises(ht.ColumnError, match="Give it as rate="):
        ht.Plan([ht.Spectrum("x", 4)], time="time").fit(table)


def at_50_hz(n):
    x = np.random.default_rng(n).normal(size=n)
    return pl.DataFrame({"time": START + np.arange(n) * 20_000, "x": x})


def test_clock_time_on_a_series_is_so_many_steps():
    table = at_50_hz(500).filter(pl.int_range(pl.len()) != 300)
    rows, clock = (
        ht.Plan([ht.Spectrum("x", over, ALL)], time="time").fit_transform(table)
        for over in (128, "2.56s")
    )
    assert clock.columns[0] == "x_peak_2.56s"
    complete = np.r_[127:300, 427:499]
    np.testing.assert_allclose(clock[complete], rows[complete], atol=1e-9)
    assert clock.to_series().count() == len(complete)


@pytest.mark.parametrize(
    ("over", "freq", "message"),
    [
        ("1010ms", "auto", "step is 20ms. In place of '1010ms', give over='1s'"),
        ("40ms", "auto", "give over='80ms'"),
        ("1s", None, "not a series. Put them on a grid with ht.resample"),
    ],
)
def test_clock_time_needs_whole_steps(over, freq, message):
    with pytest.raises(ht.PlanError, match=message):
        ht.Plan([ht.Spectrum("x", over)], time="time", freq=freq).fit(at_50_hz(200))


def test_all_is_each_rows_whole_past():
    x, ids = np.random.default_rng(0).normal(1e6, 1, 100), np.repeat([0, 1, 2], [45, 3, 52])
    x[90] = np.nan
    step = ht.Spectrum("x", "all", ALL[:4], rate=10, bands=[(1, 2)])
    found = ht.Plan([step], by="id", output="numpy").fit_transform({"id": ids, "x": x})
    for row, own in enumerate(found):
        past = x[: row + 1][ids[: row + 1] == ids[row]]
        if (n := len(past)) < 4 or row >= 90:
            assert np.isnan(own).all()
            continue
        (expected,), f = reference(past, n, 10, None), np.arange(1, n // 2 + 1) * 10 / n
        band = expected[4:][(f >= 1) & (f < 2)]
        power = (band**2).sum() / 2 if len(band) else np.nan
        np.testing.assert_allclose(own, [*expected[:4], power], rtol=1e-9)


def test_what_all_refuses():
    with pytest.raises(ht.PlanError, match="Ask for bands="):
        ht.Spectrum("x", "all", "amplitudes")
    with pytest.raises(ht.PlanError, match=r"limit is 20,000,000.*rows='last'"):
        features(np.zeros(7000), "all")
    with pytest.raises(ht.PlanError, match="would hold 1,000,001 rows"):
        features(np.zeros(1_000_001), "all")
