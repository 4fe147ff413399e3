"""TF-IDF, topics and embeddings, on news and tweets. Fitting is part of every job."""

import re
import unicodedata
import warnings
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

import hitherto as ht
from benchmarks.harness import Race, job, rows

DATA = Path(__file__).parents[3] / "shared" / "data"
# Our words and sentences, for text with no combining marks.
WORD = re.compile(r"[^\W_]+(?:(?:['_]|(?<=\d)\.(?=\d))[^\W_]+)*")
STOP = re.compile(r"[!?\n\r]|(?<!\d)\.|\.(?!\d)")


def column(file, name):
    with (DATA / file).open("rb") as source:
        return pl.read_csv(source, columns=[name])[name]


def news():
    return column("bbc_news_train.csv", "Text")


def tweets():
    return column("airline_tweets.csv", "text")


def mixed(copies):
    """About 4.9 MB a copy."""
    texts = pl.concat([news(), tweets()] * copies).sample(fraction=1, shuffle=True, seed=0)
    return pl.Series(texts.to_list())


def cyrillic():
    """The news, letter by letter."""
    letters = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")
    return pl.Series([text.translate(letters) for text in news()])


def chinese():
    """The news without spaces, and with two of 3,000 characters for each word."""
    rng, words = np.random.default_rng(0), {}

    def spell(match):
        if match[1] not in words:
            words[match[1]] = "".join(map(chr, 0x4E00 + rng.integers(3000, size=2)))
        return words[match[1]]

    return pl.Series([re.sub(r"(\w+) *", spell, text) for text in news()])


def analyser(language, ngrams, same_tokens):
    """scikit-learn's own words with stop words and stems, or a slower copy of our pipeline."""
    import Stemmer

    from hitherto.steps.text.languages import usual_stop_words

    stopped = frozenset(usual_stop_words(language))
    if language == "chinese":
        stem, quick = list, re.compile(r"(?=(\w\w))").findall
    else:
        # With its default cache of 10,000 words, the stemmer would be slower.
        stem, quick = Stemmer.Stemmer(language, 10**6).stemWords, re.compile(r"\b\w\w+\b").findall

    def terms(words):
        stems = stem([word for word in words if word not in stopped])
        return stems if ngrams == 1 else stems + list(map(" ".join, pairwise(stems)))

    def ours(text):
        text = re.sub("[™℠½\ufe0f\u20e3]", " ", text).replace("’", "'")
        sentences = STOP.split(unicodedata.normalize("NFKC", text).lower())
        return [term for sentence in sentences for term in terms(WORD.findall(sentence))]

    if same_tokens and language != "chinese":
        return ours
    return lambda text: terms(quick(text.lower()))


def tfidf(texts, language="english", ngrams=1):
    from sklearn.feature_extraction.text import TfidfVectorizer

    frame, strings = pl.DataFrame({"text": texts}), texts.to_list()
    step = ht.TfIdf("text", language=language, ngrams=ngrams)

    def peer(same_tokens=False):
        analyze = analyser(language, ngrams, same_tokens)
        return TfidfVectorizer(analyzer=analyze).fit_transform(strings)

    def check(ours, _):
        assert abs(ours - peer(same_tokens=True)).max() < 1e-12

    return Race(
        lambda: ht.Plan([step], output="sparse").fit_transform(frame),
        {"scikit-learn": peer},
        check,
        runs=2,
    )


@job("Text: TF-IDF with stems, 25 MB", goal=15)
def _():
    return tfidf(mixed(5))


@job("Text: TF-IDF with stems, 5 MB", goal=15)
def _():
    return tfidf(mixed(1))


@job("Text: TF-IDF of bigrams, 25 MB", goal=5)
def _():
    return tfidf(mixed(5), ngrams=2)


@job("Text: TF-IDF of bigrams, 5 MB", goal=5)
def _():
    return tfidf(mixed(1), ngrams=2)


@job("Text: TF-IDF of short texts", goal=5)
def _():
    return tfidf(tweets())


@job("Text: TF-IDF of Cyrillic", goal=5)
def _():
    return tfidf(cyrillic(), "russian")


@job("Text: TF-IDF of Chinese", goal=5)
def _():
    return tfidf(chinese().str.replace_all(r"\b\w\b", ""), "chinese")


def char_tfidf(texts):
    """Both sides get plain words, since scikit-learn would keep punctuation in them."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    plain = texts.str.replace_all("[^A-Za-z0-9]+", " ")
    frame, strings = pl.DataFrame({"text": plain}), plain.to_list()
    step = ht.TfIdf("text", chars=(3, 5), stop_words=False)
    peer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5))

    def check(ours, theirs):
        assert abs(ours - theirs).max() < 1e-12

    return Race(
        lambda: ht.Plan([step], output="sparse").fit_transform(frame),
        {"scikit-learn": lambda: peer.fit_transform(strings)},
        check,
        runs=2,
    )


@job("Text: character n-grams of tweets", goal=5)
def _():
    return char_tfidf(tweets())


@job("Text: character n-grams of news", goal=5)
def _():
    return char_tfidf(news())


@job("Text: embeddings of tweets", goal=1.5)
def _():
    """The peers' models are loaded beforehand; ours is found, hashed and loaded in each run.

    sentence-transformers takes part where it is installed: it needs PyTorch.
    """
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    texts, step = tweets().head(rows(14_640)), ht.Embed("text")
    frame, strings = pl.DataFrame({"text": texts}), texts.to_list()
    TextEmbedding.add_custom_model(
        step.model, PoolingType.MEAN, True, ModelSource(hf=step.model), dim=384
    )
    fast = TextEmbedding(step.model)
    peers = {"fastembed": lambda: np.array(list(fast.embed(strings)))}
    if find_spec("sentence_transformers"):
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
        peers = {"sentence-transformers": lambda: model.encode(strings), **peers}

    def check(ours, theirs):
        least = np.einsum("ij,ij->i", ours, theirs).min()
        race.notes.append(f"least cosine {least:.6f}")
        assert least > 0.999

    race = Race(lambda: ht.Plan([step], output="numpy").fit_transform(frame), peers, check, runs=1)
    return race


def log_likelihood(counts, shares, topics):
    """The mean log chance of a token, given each text's shares and each topic's word chances."""
    found = counts.tocoo()
    chances = np.einsum("ij,ij->i", shares[found.row], topics.T[found.col])
    return np.average(np.log(chances), weights=found.data)


def topics(k):
    """tomotopy is handed our tokens ready-made, and keeps its priors fixed, as we do."""
    import tomotopy
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score

    frame, step = pl.DataFrame({"text": news()}), ht.Topics("text", k)
    documents = [step.tokens(text) for text in frame["text"]]

    def ours():
        plan = ht.Plan([step], output="numpy")
        return plan, plan.fit_transform(frame)

    def peer(workers):
        model = tomotopy.LDAModel(k=k, alpha=step.alpha, eta=step.beta, seed=0)
        model.optim_interval = 0
        for document in documents:
            model.add_doc(document)
        with warnings.catch_warnings(action="ignore"):  # Several workers are not repeatable.
            model.train(step.sweeps, workers=workers)
        return model, np.array([document.get_topic_dist() for document in model.docs])

    def check(ours, theirs):
        (plan, our_shares), (model, their_shares) = ours, theirs
        counts = ht.Plan([ht.Words("text")], output="sparse").fit_transform(frame)
        (learned,) = plan._fitted.graph.outputs[0].state
        our_topics = np.full((k, counts.shape[1]), step.beta)
        for topic, steps, held in zip(our_topics, learned["steps"], learned["counts"], strict=True):
            topic[np.cumsum(steps)] += held
        our_topics /= our_topics.sum(axis=1, keepdims=True)
        their_topics = np.array([model.get_topic_word_dist(topic) for topic in range(k)])
        their_topics = their_topics[:, np.argsort(list(model.used_vocabs))]

        fits = (
            log_likelihood(counts, our_shares, our_topics),
            log_likelihood(counts, their_shares, their_topics),
        )
        labels = column("bbc_news_train.csv", "Category").to_numpy()
        scores = [
            cross_val_score(LogisticRegression(max_iter=1000), shares, labels).mean()
            for shares in (our_shares, their_shares)
        ]
        race.notes += [
            "log-likelihood {:.3f} against {:.3f}".format(*fits),
            "accuracy {:.3f} against {:.3f}".format(*scores),
        ]
        # From seed to seed, either side's accuracy moves by a point or two.
        assert fits[0] > fits[1] * 1.01
        assert scores[0] > scores[1] - 0.02

    peers = {"tomotopy, 2 workers": lambda: peer(2), "tomotopy, 1 worker": lambda: peer(1)}
    race = Race(ours, peers, check, runs=1)
    return race


for count in (10, 20, 50):
    job(f"Text: {count} topics of the news", goal=3)(lambda k=count: topics(k))
