import io
import itertools
import sys
from collections import Counter

import numpy as np
import polars as pl
import pytest
import tqdm
from scipy.special import gammaln

import hitherto as ht
from hitherto.kernels.gibbs import BATCH, drawing_order, pack, resampler
from hitherto.kernels.shares import infer_shares
from hitherto.steps.text import pipeline


def planted(k, n, length):
    """Texts that mix topics of 12 words each, and each text's true shares."""
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([0.1] * k, n)
    topics = [rng.choice(k, length, p=own) for own in shares]
    texts = [" ".join(map("t{}w{}".format, own, rng.integers(12, size=length))) for own in topics]
    return pl.DataFrame({"note": texts}), shares


@pytest.fixture(scope="module")
def large():
    """Enough tokens to be sampled in several blocks."""
    return planted(5, 1100, 100)


def test_planted_topics_are_recovered(large):
    frame, truth = large
    plan = ht.Plan([ht.Topics("note", 5, sweeps=60)], output="numpy")
    shares = plan.fit_transform(frame)
    tops = [{word[1] for word in note.split(", ")} for note in plan.describe()["learned"]]
    assert sorted(map(sorted, tops)) == [[topic] for topic in "01234"]
    assert abs(shares - truth[:, [int(top.pop()) for top in tops]]).mean() < 0.015
    assert (np.diff(shares.sum(axis=0)) < 1).all()


def test_the_seed_alone_decides_the_result(large, monkeypatch):
    def shares(frame, threads, seed=0):
        monkeypatch.setenv("HITHERTO_THREADS", str(threads))
        return ht.Plan([ht.Topics("note", 5, 5, seed)]).fit_transform(frame)

    frame = large[0]
    first = shares(frame, 1)
    assert first.equals(shares(frame, 3))
    assert first.equals(shares(frame.reverse(), 2).reverse())
    assert not first.equals(shares(frame, 1, seed=1))


def test_texts_that_are_read_again_give_the_same_topics(large, monkeypatch):
    def shares():
        return ht.Plan([ht.Topics("note", 5, 2, ngrams=2)]).fit_transform(large[0])

    held = shares()
    monkeypatch.setattr(pipeline, "_MOST_SMALL", 0)
    assert shares().equals(held)


def test_the_sampler_keeps_every_token_with_its_word(large):
    plan = ht.Plan([ht.Topics("note", 3, 2), ht.Words("note")], output="numpy")
    wanted = plan.fit_transform(large[0])[:, 3:].sum(axis=0)
    (learned,), found = plan._fitted.graph.outputs[0].state, np.zeros(60)
    for steps, counts in zip(learned["steps"], learned["counts"], strict=True):
        assert min(counts) > 0
        found[np.cumsum(steps)] += counts
    np.testing.assert_array_equal(found, wanted)


def test_shares_depend_on_their_own_text_alone(tmp_path):
    frame = pl.DataFrame({"note": ["rain wind storm", "goal team", "rain wind", "team wind"] * 5})
    plan = ht.Plan([ht.Topics("note", 3)])
    batch, alone = plan.fit_transform(frame).row(2), frame[2]
    plan.save(tmp_path / "plan.json")
    assert plan.transform(alone).row(0) == plan.transform(alone).row(0) == batch
    assert ht.load(tmp_path / "plan.json").transform(alone).row(0) == batch
    assert tuple(ht.Live(plan).features({"note": "rain wind"}).values()) == batch
    assert sum(batch) == pytest.approx(1, abs=1e-12)


def test_topics_nest_in_a_window():
    frame = pl.DataFrame({"note": ["rain wind", "goal team", None, "rain"]})
    topics = ht.Topics("note", 2)
    found = ht.Plan([topics, ht.Rolling(topics, "mean", 2)], output="numpy").fit_transform(frame)
    np.testing.assert_allclose(found[1:, 2:], (found[1:, :2] + found[:-1, :2]) / 2)


def sampler(texts, words, topics, k, alpha, beta):
    """A function that sweeps once, and the counts that it keeps."""
    width, rng = k + -k % 16, np.random.default_rng(0)
    tables = [np.zeros((owners.max() + 1, width), np.int32) for owners in (texts, words)]
    for table, owners in zip(tables, (texts, words), strict=True):
        np.add.at(table, (owners, topics), 1)
    sizes = np.bincount(topics, minlength=k)
    settings = drawing_order(k, width), np.float32(alpha), np.float32(beta)

    counts = tables[0].reshape(-1), width, tables[1], sizes
    tokens, listed = pack(texts, words, topics, width, np.empty(len(words), np.int32))

    def sweep(own=slice(None)):
        seeds = rng.integers(2**64, size=BATCH, dtype=np.uint64)
        sizes[:] += resampler(width)(tokens[own], listed, *counts, *settings, seeds)
        topics[own] = (tokens[own] >> 1) % 2 ** (width - 1).bit_length()

    return sweep, (*tables, sizes)


def test_the_sampler_visits_states_as_often_as_the_exact_posterior_says():
    texts, words, topics = np.array([[0, 0, 0, 1], [0, 0, 1, 1], [0, 0, 0, 0]], np.int32)
    alpha, beta, states = 0.7, 0.4, list(itertools.product(range(2), repeat=4))

    def chance(state):
        in_text, in_word, sizes = sampler(texts, words, np.array(state), 2, alpha, beta)[1]
        counts = gammaln(in_text[:, :2] + alpha).sum() + gammaln(in_word[:, :2] + beta).sum()
        return np.exp(counts - gammaln(sizes + 2 * beta).sum())

    exact = np.array(list(map(chance, states)))
    sweep, _ = sampler(texts, words, topics, 2, alpha, beta)
    visits = Counter(sweep() or tuple(topics.tolist()) for _ in range(20_000))
    np.testing.assert_allclose([visits[s] / 20_000 for s in states], exact / exact.sum(), atol=0.01)


def test_a_draw_among_many_topics_follows_the_formula():
    k, rng = 21, np.random.default_rng(1)
    texts, words, topics = rng.integers([[3], [4], [k]], size=(3, 5000), dtype=np.int32)
    topics[texts == texts[0]] //= rng.integers(1, 3, (texts == texts[0]).sum(), np.int32)
    sweep, (in_text, in_word, sizes) = sampler(texts, words, topics, k, 2, 0.5)
    own = np.arange(k) == topics[0]
    chances = (in_text[texts[0], :k] - own + 2) * (in_word[words[0], :k] - own + 0.5)
    chances /= sizes - own + 4 * 0.5
    draws = [sweep(slice(1)) or topics[0] for _ in range(20_000)]
    np.testing.assert_allclose(np.bincount(draws) / 20_000, chances / chances.sum(), atol=0.007)

    sweep()
    for kept, recounted in zip(
        (in_text, in_word, sizes), sampler(texts, words, topics, k, 2, 0.5)[1], strict=True
    ):
        np.testing.assert_array_equal(kept, recounted)


def test_shares_are_near_the_exact_posterior_mean():
    k, alpha, counts = 9, 0.5, np.array([2.0, 1, 1])
    chances = np.zeros((3, 16))
    chances[:, :k] = np.random.default_rng(0).dirichlet([0.3] * k, 3)
    states = np.array(list(itertools.product(range(k), repeat=4)))
    held = np.eye(k)[states].sum(axis=1) + alpha
    weights = chances[[0, 0, 1, 2], states].prod(axis=1) * np.exp(gammaln(held).sum(axis=1))
    exact = np.average(held, axis=0, weights=weights) / (4 + k * alpha)
    found = np.empty((k, 1))
    infer_shares(np.array([0, 3]), np.arange(3, dtype=np.int32), counts, chances, alpha, 0, found)
    np.testing.assert_allclose(found[:, 0], exact, atol=0.01)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_a_terminal_only(terminal, monkeypatch):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", screen)
    bar = tqdm.tqdm
    monkeypatch.setattr(tqdm, "tqdm", lambda *args, **options: bar(*args, **options | {"delay": 0}))
    ht.Plan([ht.Topics("note", 2)]).fit(pl.DataFrame({"note": ["rain wind"]}))
    assert ("Fitting topics" in screen.getvalue()) == terminal


def test_a_table_too_large_is_refused():
    frame = pl.DataFrame({"note": ["rain"] * 60_000})
    with pytest.raises(ht.PlanError, match=r"10,000 topics of 1 words in 60,000 texts.*Lower k"):
        ht.Plan([ht.Topics("note", 10_000)]).fit(frame)


@pytest.mark.parametrize(
    "wrong", [{"k": 0}, {"k": True}, {"sweeps": 1.5}, {"seed": -1}, {"alpha": 0}, {"beta": "low"}]
)
def test_wrong_arguments_are_refused(wrong):
    with pytest.raises(ht.PlanError, match=f"Topics: {next(iter(wrong))}= is a"):
        ht.Topics("note", **{"k": 2} | wrong)
