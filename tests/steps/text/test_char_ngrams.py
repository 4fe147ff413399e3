from collections import Counter

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import hitherto as ht
from hitherto.steps.text import char_ngrams, spellings


def runs_of(text, shortest, longest):
    """The slow twin, for lower-case words between spaces."""
    for word in (text or "").split():
        padded = f" {word} "
        if len(padded) < shortest:
            yield padded
        for n in range(shortest, longest + 1):
            yield from (padded[at : at + n] for at in range(len(padded) - n + 1))


def random_texts(seed, n=120):
    """Of characters that take one to four bytes, with a few very long words."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([0, 1, 5, 30, 400], n)
    alphabets = [list("ab7éж猫狗𠮷" + " " * rng.integers(4)) for _ in sizes]
    texts = ["".join(rng.choice(*pair)) for pair in zip(alphabets, sizes, strict=True)]
    return [*texts, None, *texts[:20]]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
@pytest.mark.parametrize("chars", [(1, 1), (1, 3), (3, 5), (10, 10)])
def test_counts_equal_the_slow_twins_however_the_work_is_cut(chars, dtype, monkeypatch):
    monkeypatch.setattr(char_ngrams, "_WORD_BYTES", 200)
    monkeypatch.setattr(spellings, "PIECE_CAPACITY", 1000)
    texts = random_texts(sum(chars))
    plan = ht.Plan([ht.Words("x", chars=chars, stop_words=False)], output="sparse")
    found = plan.fit_transform(pl.DataFrame({"x": pl.Series(texts, dtype=dtype)}))
    names = plan.get_feature_names_out()
    for row, text in enumerate(texts):
        own = slice(*found.indptr[row : row + 2])
        wanted = Counter(f"x_chars_{run}".replace(" ", "_") for run in runs_of(text, *chars))
        assert dict(zip(names[found.indices[own]], found.data[own], strict=True)) == wanted


def test_tfidf_equals_scikit_learns_char_wb():
    train, test = ([text or "" for text in random_texts(seed)] for seed in (0, 1))
    plan = ht.Plan([ht.TfIdf("x", chars=(2, 5), stop_words=False, min_docs=2)], output="sparse")
    peer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2)
    found = plan.fit_transform(pl.DataFrame({"x": train}))
    assert abs(found - peer.fit_transform(train)).max() < 1e-12
    assert abs(plan.transform(pl.DataFrame({"x": test})) - peer.transform(test)).max() < 1e-12


@pytest.mark.parametrize(
    ("text", "options", "runs"),
    [
        ("The RAINS!", {}, " ra|rai|ain|ins|ns "),
        ("the ﬁn", {"stop_words": False}, " th|the|he | fi|fin|in "),
        ("rain ain 我爱猫", {"stop_words": ["Rain", "我爱猫"]}, " ai|ain|in "),
        ("我爱猫。狗", {}, " 我爱|我爱猫|爱猫 | 狗 "),
    ],
)
def test_runs_come_from_folded_unstemmed_words(text, options, runs):
    assert ht.Words("x", chars=3, **options).tokens(text) == runs.split("|")


def test_names_keep_runs_words_and_underscores_apart():
    plan = ht.Plan([ht.Words("x"), ht.Words("x", chars=2)])
    found = plan.fit_transform(pl.DataFrame({"x": ["b_b"]}))
    assert found.columns == ["x_b_b", "x_chars__b", "x_chars_-b", "x_chars_b_", "x_chars_b-"]


def test_texts_without_words_are_zeros():
    plan = ht.Plan([ht.TfIdf("x", chars=3)], output="numpy").fit(pl.DataFrame({"x": ["rain"]}))
    assert plan.transform(pl.DataFrame({"x": ["?", None]})).tolist() == [[0] * 4] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chars": 0}, "from 1 to 10, not 0"),
        ({"chars": True}, "from 1 to 10, not True"),
        ({"chars": (5, 3)}, "the shortest and the longest"),
        ({"chars": [2, 3, 4]}, "the shortest and the longest"),
        ({"chars": 3, "ngrams": 2}, "put two steps in the plan"),
    ],
)
def test_bad_lengths_are_refused(options, message):
    with pytest.raises(ht.PlanError, match=message):
        ht.TfIdf("x", **options)
