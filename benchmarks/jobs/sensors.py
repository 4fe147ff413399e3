"""Spectra, temporal patterns, correlations and Rocket."""

import errno
from functools import partial
from importlib.util import find_spec
from itertools import combinations, product

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

import hitherto as ht
from benchmarks.harness import Race, job, same_numbers

RATE = 50


def signal(n):
    rng = np.random.default_rng(n)
    pace = 1.8 + 0.6 * np.sin(np.arange(n) / 3000)
    return 2000 + 40 * np.sin(pace.cumsum() * (2 * np.pi / RATE)) + rng.normal(0, 15, n)


def scipy_spectra(frame, over, stride):
    """Peak, centroid and entropy, in batches small enough for the cache."""
    from scipy import fft

    windows = sliding_window_view(frame["x"].to_numpy(), over)[::stride]
    frequencies = fft.rfftfreq(over, 1 / RATE)[1:]
    out = np.empty((len(windows), 3))
    batch = max(2**18 // over, 8)
    for first in range(0, len(windows), batch):
        rows = slice(first, first + batch)
        heights = np.abs(fft.rfft(windows[rows], workers=2)[:, 1:])
        shares = heights**2
        shares /= shares.sum(axis=1, keepdims=True)
        out[rows, 0] = frequencies[heights.argmax(axis=1)]
        out[rows, 1] = np.einsum("ij,j", heights, frequencies) / heights.sum(axis=1)
        out[rows, 2] = -np.einsum("ij,ij->i", shares, np.log(shares + 1e-300))
    return out


def kymora_spectra(frame, over, stride):
    import kymora

    shared = ["dominant_frequency", "spectral_centroid", "spectral_entropy"]
    x = frame["x"].to_numpy()
    return kymora.sliding_features(x, over, stride, features=shared, n_jobs=2)


def tsfresh_centroids(frame, over, stride):
    """Its calculator alone, which spares it the windows' table that `extract_features` needs."""
    from tsfresh.feature_extraction.feature_calculators import fft_aggregated

    windows = sliding_window_view(frame["x"].to_numpy(), over)[::stride]
    centroid = [{"aggtype": "centroid"}]
    bins = [dict(fft_aggregated(window - window.mean(), centroid)) for window in windows]
    return np.array([list(found.values()) for found in bins]) * (RATE / over)


def spectra(n, over, stride, peers, give=("peak", "centroid", "entropy"), check=same_numbers):
    frame = pl.DataFrame({"x": signal(n)})

    def ours():
        plan = ht.Plan([ht.Spectrum("x", over, give, RATE)])
        if stride == 1:
            return plan.fit_transform(frame)[over - 1 :]
        return plan.fit(frame).table(frame, max_overlap=0.5)

    runners = {name: partial(peer, frame, over, stride) for name, peer in peers.items()}
    return Race(ours, runners, check, runs=3)


def same_as_kymora(ours, theirs):
    """kymora weights its centroid by power, and divides its entropy by the log of the bins."""
    same_numbers(ours[:, ::2], theirs[:, ::2] * [RATE, np.log(52)])


def numpy_patterns(frame, over, support):
    """Each pattern's latest start by running maxima, mined and written in one pass."""
    rows = np.arange(len(frame), dtype=np.int32)
    oldest, items = rows[: len(frame) - over + 1], {}
    for series in frame:
        flag = series.dtype == pl.Boolean
        for level in [True] if flag else series.unique().sort():
            items[series.name, "true" if flag else level] = (series == level).to_numpy()
    found, earlier = {}, {}

    def keep(name, holds, starts):
        latest = np.maximum.accumulate(np.where(holds, starts, -1))
        if np.count_nonzero(occurs := latest[over - 1 :] >= oldest) >= support * len(oldest):
            found[f"{name}_in_{over}"] = occurs.view(np.uint8)
            return latest
        return None

    for item, holds in items.items():
        if (latest := keep("_".join(item), holds, rows)) is not None:
            earlier[item] = np.append(np.int32(-1), latest[:-1])
    for a, b in combinations(earlier, 2):
        if a[0] != b[0]:
            keep(f"{'_'.join(a)}_with_{'_'.join(b)}", items[a] & items[b], rows)
    for a, b in product(earlier, repeat=2):
        keep(f"{'_'.join(a)}_then_{'_'.join(b)}", items[b], earlier[a])
    return found


def patterns(n, over):
    rng = np.random.default_rng(n)
    levels = pl.Series(["high", "low", "normal"])
    frame = pl.DataFrame({name: levels[rng.choice(3, n, p=[0.1, 0.2, 0.7])] for name in "abc"})
    frame = frame.with_columns(moving=rng.random(n) < 0.1)

    def check(ours, theirs):
        assert ours.columns == list(theirs)
        assert ours[over - 1 :].equals(pl.DataFrame(theirs))

    step = ht.Patterns(*frame.columns, over=over, support=0.03)
    return Race(
        lambda: ht.Plan([step]).fit_transform(frame),
        {"NumPy": lambda: numpy_patterns(frame, over, 0.03)},
        check,
        runs=3,
    )


def correlation(entities, days, over):
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, entities * days))
    ids, times = np.arange(entities).repeat(days), np.tile(np.arange(days), entities)
    frame = pl.DataFrame({"id": ids, "t": times, "x": x, "y": x + noise})
    plan = partial(ht.Plan, [ht.Correlation(["x", "y"], over)], time="t", by="id")
    theirs = pl.rolling_corr("x", "y", window_size=over).over("id")
    return Race(
        lambda: plan().fit_transform(frame), {"Polars": lambda: frame.select(theirs)}, same_numbers
    )


def ridge_accuracy(features, labels, train):
    """Of a ridge classifier that is fitted on the first `train` rows and tested on the rest."""
    from sklearn.linear_model import RidgeClassifierCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(-3, 3, 10)))
    return model.fit(features[:train], labels[:train]).score(features[train:], labels[train:])


def rocket(n, over, channels, features):
    """Both sides draw their biases at random, so a model's accuracy compares them."""
    if find_spec("aeon") is None:
        raise FileNotFoundError(errno.ENOENT, "", "the peer aeon (pip install aeon)")
    from aeon.transformations.collection.convolution_based import MiniRocket

    rng = np.random.default_rng(n)
    labels, phases = rng.integers(3, size=n), rng.uniform(0, 7, (n, channels, 1))
    waves = np.sin(np.arange(over) * (0.3 + 0.05 * labels[:, None, None]) + phases)
    windows = waves + rng.normal(0, 2.5, waves.shape)
    columns = {f"x{k}": windows[:, k].ravel() for k in range(channels)}
    frame = pl.DataFrame({"id": np.arange(n).repeat(over), **columns})

    def ours():
        plan = ht.Plan([ht.Rocket(list(columns), over, features)], by="id")
        return plan.fit(frame).table(frame, max_overlap=0)

    def check(ours, theirs):
        tables = (ours.drop("id").to_numpy(), theirs)
        scores = [ridge_accuracy(table, labels, min(n // 2, 1000)) for table in tables]
        race.notes.append("accuracy {:.1%} against {:.1%}".format(*scores))
        assert scores[0] > scores[1] - 0.02

    peer = MiniRocket(features, n_jobs=2, random_state=0)
    race = Race(ours, {"aeon": lambda: peer.fit_transform(windows)}, check, runs=3)
    return race


for entities, days, over in [(1250, 2800, 48), (20, 100_000, 1000)]:
    name = f"Rolling correlation: {entities * days:,} rows, {entities:,} entities, window {over}"
    job(name, 4)(partial(correlation, entities, days, over))
for n, over, channels, features, goal in [
    (5000, 128, 4, 10_000, 4),
    (3000, 200, 6, 10_000, 4),
    (2000, 500, 1, 2000, 1),
]:
    name = f"Rocket: {n:,} windows of {over} × {channels}, {features:,} features"
    job(name, goal)(partial(rocket, n, over, channels, features))

PEERS = {"SciPy": scipy_spectra, "kymora": kymora_spectra}
for n, over in [(600_000, 100), (600_000, 48), (200_000, 97), (150_000, 512)]:
    name = f"Spectrum, every row: {n:,} samples, window {over}"
    job(name, 10)(partial(spectra, n, over, 1, PEERS))
for n, over in [(12_000_000, 100), (12_000_000, 512), (3_000_000, 97), (6_000_000, 1000)]:
    name = f"Spectrum, half overlap: {n:,} samples, window {over}"
    job(name, 2)(partial(spectra, n, over, over - over // 2, PEERS))
job("Spectrum beside kymora: half overlap, 3,000,000 samples, window 104", 2)(
    partial(spectra, 3_000_000, 104, 52, {"kymora": kymora_spectra}, check=same_as_kymora)
)
job("Spectrum beside tsfresh: centroid, half overlap, 300,000 samples, window 104", 2)(
    partial(spectra, 300_000, 104, 52, {"tsfresh": tsfresh_centroids}, give="centroid")
)
for n, over in [(800_000, 20), (300_000, 250)]:
    job(f"Patterns: {n:,} rows, 10 items, size 2, window {over}", 10)(partial(patterns, n, over))
