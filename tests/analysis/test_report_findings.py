"""What a report says: its verdict, what to distrust, the classes, the errors and the words."""

import warnings
from datetime import date

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import precision_recall_fscore_support
from sklearn.tree import DecisionTreeClassifier

import hitherto as ht
from hitherto.analysis.report.comparison import Comparison
from hitherto.analysis.report.evaluation import report
from hitherto.analysis.report.summary import summarise
from hitherto.analysis.report.view import View
from tests.analysis import reports
from tests.analysis.reports import PLANTED, REASONS

PARTS = ("hour", "weekday", "month")


def drawn(result, name):
    return report(result).panels[name].draw()[0]


def words(result, name):
    return {k: [bar.label.text for bar in own.bars] for k, own in drawn(result, name).lists}


def cautions(result):
    return dict(summarise(View(result)).cautions)


@pytest.mark.parametrize("model", [None, DecisionTreeClassifier(random_state=0)])
@pytest.mark.parametrize("topics", [[], [ht.Topics("text", 3, sweeps=20)]])
def test_planted_words_are_listed_with_and_without_topics(topics, model):
    plan = ht.Plan([ht.TfIdf("text"), *topics], target="kind")
    found = words(ht.evaluate(plan, reports.articles(), model=model), "terms text")
    assert {kind: set(own[:3]) for kind, own in found.items()} == {
        kind: set(own) for kind, own in PLANTED.items()
    }


def test_topics_and_phrases_are_spelled_as_words():
    texts = ["Rising prices", "rising prices", "rises price", "injuries happening"] * 30
    frame = pl.DataFrame({"text": texts, "y": [5, 6, 7, 1] * 30})
    plan = ht.Plan([ht.Words("text", ngrams=2), ht.Topics("text", 2, sweeps=20)], target="y")
    result = ht.evaluate(plan, frame)
    assert words(result, "terms text") == {
        "Higher y": ["prices", "rising", "rising prices"],
        "Lower y": ["happening", "injuries", "injuries happening"],
    }
    assert [bar.note for bar in drawn(result, "terms text").lists[1][1].bars] == ["1"] * 3
    topics = {bar.label.text for bar in drawn(result, "topics text").bars}
    assert topics == {"prices, rising", "happening, injuries"}


def test_runs_of_characters_show_where_a_word_ends():
    frame = pl.DataFrame({"text": ["ab", "cd"] * 30, "y": ["x", "z"] * 30})
    result = ht.evaluate(ht.Plan([ht.Words("text", chars=3)], target="y"), frame)
    assert words(result, "terms text") == {"x": ["_ab", "ab_"], "z": ["_cd", "cd_"]}


def test_the_words_of_business_news(data):
    plan = ht.Plan([ht.TfIdf("Text"), ht.Topics("Text", 5, sweeps=5)], target="Category")
    result = ht.evaluate(plan, pl.read_csv(data / "bbc_news_train.csv"))
    assert {"market", "bank", "growth"} <= set(words(result, "terms Text")["business"])
    assert any("test texts are repeats" in point for point in cautions(result))


def test_every_class_has_its_scores_and_its_words():
    result = reports.ten_classes()
    actual, predicted = result.predictions.select("actual", "predicted")
    scores = precision_recall_fscore_support(actual, predicted, labels=REASONS)
    rows = {row.label.text: row.cells[:4] for row in drawn(result, "classes").rows}
    assert rows == {
        name: [str(size), f"{recall:.0%}", f"{precision:.0%}", f"{f1:.2f}"]
        for name, precision, recall, f1, size in zip(REASONS, *scores, strict=True)
    }
    found = words(result, "terms text")
    assert [found[name][0] for name in REASONS] == [f"word{k}" for k in range(10)]
    for name in ("confusion", "profile airline", "profile size"):
        assert {row.label.text for row in drawn(result, name).rows} == set(REASONS)


def test_errors_are_found_at_their_local_hour_weekday_month_and_day():
    at = pl.datetime_range(
        date(2024, 1, 1), date(2024, 6, 30), "1h", time_zone="Asia/Tokyo", eager=True
    )
    x = np.random.default_rng(0).normal(size=len(at))
    odd = np.where(at.dt.date() == date(2024, 6, 14), np.where(at.dt.hour() == 5, 110, 10), 0)
    frame = pl.DataFrame({"at": at, "x": x, "y": odd + x})
    result = ht.evaluate(ht.Plan(["x"], "at", target="y"), frame)
    captions = [result.plot(f"error by {part}").layout.title.subtitle.text for part in PARTS]
    assert [caption.split(":")[0][12:] for caption in captions] == ["hour 5", "Fri", "Jun"]
    label, cells, _ = drawn(result, "worst periods").rows[0]
    assert (label.text, *cells[:2]) == ("Fri 14 Jun 2024", "24", "14.2")


def test_monthly_rows_have_no_hour_or_weekday_and_the_worst_entity_is_named():
    months = pl.date_range(date(2020, 1, 1), date(2023, 12, 1), "1mo", eager=True)
    frame = pl.DataFrame({"month": months}).join(pl.DataFrame({"shop": [7, 8, 9]}), how="cross")
    frame = frame.with_columns(x=pl.int_range(pl.len()) % 5)
    frame = frame.with_columns(y=pl.col("x") + 9 * (pl.col("shop") == 8))
    result = ht.evaluate(ht.Plan(["x"], "month", "shop", "y"), frame)
    assert [part for part in PARTS if f"error by {part}" in result.plots] == ["month"]
    assert drawn(result, "worst entities").rows[0].label.text == "8"


@pytest.mark.parametrize("unit", ["h", None])
def test_a_time_that_is_no_date_is_drawn_as_it_was_given(unit):
    frame = pl.DataFrame({"t": np.arange(200) / 2, "y": np.arange(200) + np.arange(200) % 3})
    result = ht.evaluate(ht.Plan([ht.Trend()], "t", target="y", unit=unit), frame)
    assert list(result.plot("predictions").data[0].x) == frame["t"][160:].to_list()
    assert result.plot("trend").data[0].x[-1] == pytest.approx(79.5, abs=0.5)
    assert not {"error by hour", "worst periods"} & set(result.plots)


def test_the_interval_covers_the_truth_when_neighbours_are_alike():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        own, naive = (random.gamma(4, scale, 100).repeat(10) for scale in (0.7, 1))
        low, high = Comparison.of(own, naive, np.arange(1000)).interval
        covered += low < 0.3 < high
    assert 0.92 < covered / 400 < 0.98


@pytest.mark.parametrize(
    ("own", "naive", "verdict"),
    [
        ([1] * 6, [2] * 6, "Better than the baseline: 50% less error."),
        ([3] * 6, [2] * 6, "Worse than the baseline: 50% more error."),
        ([2] * 6, [2] * 6, "No better than the baseline: the same error."),
        ([0, 3] * 3, [2] * 6, "Not clearly better than the baseline: 25% less error."),
        ([1, 1], [2, 2], "Not clearly better than the baseline: 50% less error."),
        ([1] * 6, [0] * 6, "Worse than the baseline: more error."),
    ],
)
def test_verdicts(own, naive, verdict):
    found = Comparison.of(np.array(own, float), np.array(naive, float), np.arange(len(own)))
    assert found.verdict("error") == verdict


def test_a_sound_test_has_no_cautions_and_each_flaw_has_its_own():
    random, t = np.random.default_rng(0), np.arange(1000)
    x, noise = random.normal(size=(2, 1000))
    frame = pl.DataFrame({"t": t, "x": x, "y": x + noise / 2})
    plan = ht.Plan(["x"], "t", target="y")

    def points(plan=plan, **columns):
        return list(cautions(ht.evaluate(plan, frame.with_columns(**columns))))

    assert points() == []
    assert points(y=pl.col("x")) == ["Almost too good."]
    assert points(y=pl.col("y") + pl.col("t") / 1000) == ["Predictions run low."]
    assert points(ht.Plan(["x"], target="y")) == ["The split is random."]
    assert "predictions are negative" in points(y=pl.col("y").clip(0))[0]
    spikes = pl.col("y") + 8 * (pl.col("t") % 40 == 0).cast(int)
    assert points(y=spikes) == ["Some misses are far larger than the rest."]
    turned = pl.when(pl.col("t") < 800).then("x").otherwise(-pl.col("x"))
    assert points(x=turned) == ["1 feature did harm."]


def test_a_class_that_the_model_misses_is_named():
    frame = pl.DataFrame({"t": range(1000), "x": [0, 1] * 500, "y": list("ababababac") * 100})
    assert list(cautions(ht.evaluate(ht.Plan(["x"], "t", target="y"), frame))) == [
        "Mostly missed: 'c'."
    ]


def test_times_at_which_the_baseline_wins_are_named():
    at = pl.datetime_range(date(2024, 1, 1), date(2024, 8, 1), "1h", eager=True)
    x = np.random.default_rng(0).normal(size=len(at))
    frame = pl.DataFrame({"at": at, "x": x, "y": np.where(at.dt.hour() == 3, 0, x)})
    found = cautions(ht.evaluate(ht.Plan(["x"], "at", target="y"), frame))
    assert found["At some times the baseline is better."] == "It is well ahead for hour 3."


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ([1, 2, 4, 3, 5], ["Only 1 test row.", "to rule out chance", "no line to draw"]),
        ([1, 2, 3, 4, 5, 6, 7, 8, 8, 8], ["one value only", "R² cannot be shown"]),
        (list("abababaaaa"), ["one class only", "AUC cannot be shown", "takes 20 test rows"]),
        (list("ababababcc"), ["Not in training: &#39;c&#39;", "No word goes with the target"]),
    ],
)
def test_a_poor_test_says_what_it_cannot_show(target, said, tmp_path):
    frame = pl.DataFrame({"y": target, "text": "some words"}).with_row_index("x")
    frame = frame.with_columns(day=pl.col("x").cast(pl.Date))
    plan = ht.Plan(["x", ht.Words("text"), ht.OneHot(ht.Calendar("weekday"))], "day", target="y")
    with warnings.catch_warnings(action="ignore", category=ht.HithertoWarning):
        ht.evaluate(plan, frame).to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8").partition("</main>")[0]
    assert [words for words in said if words not in page] == []
    assert "nan" not in page
