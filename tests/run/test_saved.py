import copy
import json
import math
import pickle
import random
import resource
import signal
import time
import tracemalloc
from dataclasses import fields

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import hitherto as ht
from hitherto.columns.fields import Field, Kind
from hitherto.io.saved.document import checksum, decode, encode
from hitherto.io.saved.tables import decode_field, encode_field
from tests.run.scenarios import SCENARIOS, churn, payments, plan_of

pytestmark = pytest.mark.filterwarnings("ignore:.*a longer pause than any in training")

TABLE = payments(120)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "plan.json"


def strict(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def signed(document):
    """As someone who knows the format could forge it."""
    envelope = ("format", "version", "checksum")
    body = {key: value for key, value in document.items() if key not in envelope}
    return json.dumps(document | {"checksum": checksum(body)})


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_plan_comes_back_with_its_history(name, path):
    plan = plan_of(name).fit(TABLE[:80])
    plan.save(path, history=True)
    loaded, text = ht.load(path), path.read_text()
    for table in (TABLE[80:], TABLE):
        assert_frame_equal(loaded.transform(table), plan.transform(table), check_exact=True)
    assert_frame_equal(loaded.describe(), plan.describe())
    loaded.save(path, history=True)
    assert path.read_text() == text
    assert_frame_equal(pickle.loads(pickle.dumps(loaded)).table(TABLE), plan.table(TABLE))


def test_a_log_is_saved_only_when_asked(path):
    plan, _, cutoffs = churn()
    plan.save(path, history=True)
    assert_frame_equal(ht.load(path).transform(cutoffs[30:]), plan.transform(cutoffs[30:]))
    plan.save(path)
    with pytest.raises(ht.ColumnError, match="not given its table"):
        ht.load(path).transform(cutoffs[30:], history=None)


def test_no_rows_times_or_keys_are_saved_unless_asked(path):
    table = TABLE.with_columns(pl.col("card").cast(pl.Enum(["ann", "bob"])), x=1234.5)
    plan = plan_of("target with ties").fit(table)
    plan.save(path)
    text = path.read_text()
    ticks = table["time"].to_physical()
    for secret in ("ann", "food", "1234.5", "2024-0", str(ticks[0])[:8], str(ticks[-1])[:8]):
        assert secret not in text.replace(strict(text)["checksum"], "")
    loaded = ht.load(path)
    with pytest.raises(ht.HistoryError, match=r"'x' over 4 rows and 1d.*history="):
        loaded.transform(table)
    with pytest.raises(ht.HistoryError, match="none to save"):
        loaded.save(path, history=True)
    assert_frame_equal(loaded.transform(table[80:], history=table[:80]), plan.transform(table)[80:])


def test_infinities_and_odd_names_are_strict_json(path):
    odd = "Lag('x', 1) \"é\""
    table = pl.DataFrame({"t": [1, 2, 3], "x": [-math.inf, math.inf, None], odd: 1})
    plan = ht.Plan(
        [odd, ht.Rolling("x", "max", "all"), ht.Lag("x", 3), ht.Fill("x", value=math.inf)], time="t"
    )
    plan.fit(table).save(path, history=True)
    strict(path.read_text("utf-8"))
    later = table.with_columns(t=pl.col("t") + 3)
    assert_frame_equal(ht.load(path).transform(later), plan.transform(later))


def test_any_learned_value_survives():
    state = {"$float": [math.inf, -math.inf, "inf"], "by": {1: 2, None: 3, (4, "a"): [{"$": 5}]}}
    assert decode(strict(json.dumps(encode(state)))) == state


def test_arguments_and_reading_options_are_kept(path):
    features = [ht.Lag("x", "2h", ties="last")]
    plan = ht.Plan(
        features, "time", ["card"], "y", "1h", ["kind"], {"x": "1h"}, "numpy", np.float32
    )
    plan.reading = {"missing": {"x": ["-200"]}}
    plan.fit(TABLE)
    features.clear()
    plan.save(path)
    loaded = ht.load(path)
    assert loaded.reading == plan.reading
    assert repr(loaded) == (
        "Plan([Lag('x', '2h', ties='last')], time='time', by='card', target='y', horizon='1h', "
        "known=['kind'], delay={'x': '1h'}, output='numpy', dtype='float32', freq=None)"
    )


def test_a_file_does_not_depend_on_how_steps_are_keyed(path, monkeypatch):
    plan = ht.Plan([ht.Scale(ht.Ewm("x", 3))], time="time").fit(TABLE[:80])
    plan.save(path, history=True)
    construct = ht.Step._construct

    def respelled(step, *arguments):
        construct(step, *arguments)
        vars(step)["key"] += " with a new default"

    expected = plan.transform(TABLE[80:])
    monkeypatch.setattr(ht.Step, "_construct", respelled)
    assert_frame_equal(ht.load(path).transform(TABLE[80:]), expected)


@pytest.mark.parametrize("live", [False, True])
def test_a_file_does_not_depend_on_how_steps_are_spelled(live, path, monkeypatch):
    """Python's own `repr` of a rare character changes with its version of Unicode."""
    plan = ht.Plan([ht.Scale(ht.Ewm("x", 3))], time="time").fit(TABLE[:80])
    ht.Live(plan).save(path) if live else plan.save(path, history=True)
    spell = ht.Step.__repr__
    monkeypatch.setattr(ht.Step, "__repr__", lambda step: spell(step).replace("'", '"'))
    loaded, row = ht.load(path), TABLE.row(80, named=True)
    assert (loaded if live else ht.Live(loaded)).features(row) == ht.Live(plan).features(row)


def test_a_column_stays_one_when_a_step_takes_its_name(path, monkeypatch):
    table = pl.DataFrame({"Price(eur)": [2.5]})
    ht.Plan(["Price(eur)"]).fit(table).save(path)
    monkeypatch.setitem(ht.Step.classes, "Price", type("Price", (), {}))
    assert ht.load(path).features == ["Price(eur)"]


def test_all_that_is_known_of_a_column_is_kept():
    field = Field("x", Kind.TIME, (1, 2), ("a", "b"), "Asia/Tokyo", True, bits=32)
    unset = [each.name for each in fields(field) if getattr(field, each.name) == each.default]
    assert unset == ["note"], "Teach decode_field and the docs the new attribute."
    assert decode_field(strict(json.dumps(encode_field(field)))) == field


def test_a_failure_names_the_release_that_saved_the_file(path):
    ht.Plan([ht.Since()], time="time").fit(TABLE).save(path)
    document = json.loads(path.read_text().replace("Since(", "Hence("))
    path.write_text(signed(document | {"release": "9.0"}))
    with pytest.raises(ht.FileError, match=r"no step 'Hence'.*saved by hitherto 9\.0, and this is"):
        ht.load(path)


def test_idf_is_kept(path):
    notes = pl.DataFrame({"note": ["rain wind", "rain"]})
    ht.Plan([ht.TfIdf("note", norm=None)]).fit(notes).save(path)
    assert ht.load(path).transform(notes).row(0) == pytest.approx((1, 1.4055), abs=1e-4)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "is empty"),
        (lambda text: text.replace("'5h'", "'6h'"), "was edited"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "version 3, from a newer"),
        (lambda text: 'features = ["x"]', "not a saved plan"),
        (lambda text: '{"features": ["x"]}', "not a saved plan"),
        (lambda text: '{"a":' + "[" * 100_000, "not valid JSON"),
        (lambda text: signed(json.loads(text.replace("Since(", "Sins("))), "Sins"),
        (lambda text: signed(json.loads(text) | {"columns": []}), "do not fit together"),
        (lambda text: signed(json.loads(text) | {"outputs": ["z"]}), "with the column 'z'"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(damage, message, path):
    plan_of("target with ties").fit(TABLE).save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(ht.FileError, match=message):
        ht.load(path)


def test_spacing_and_line_ends_may_change(path):
    plan_of("one series").fit(TABLE).save(path)
    text = json.dumps(json.loads(path.read_text()), indent=7).replace("\n", "\r\n")
    path.write_text(text, encoding="utf-8-sig", newline="")
    assert isinstance(ht.load(path), ht.Plan)


def test_nothing_in_a_file_is_executed(path, tmp_path):
    ht.Plan(["x"]).fit(TABLE).save(path)
    document = json.loads(path.read_text())
    document["plan"]["features"] = [f"Col(open({str(tmp_path / 'ran')!r}, 'w').name)"]
    path.write_text(signed(document))
    with pytest.raises(ht.FileError, match="only steps, literals"):
        ht.load(path)
    assert not (tmp_path / "ran").exists()


def test_a_write_that_runs_out_of_room_leaves_the_old_file(path):
    path.write_text("old")
    plan = plan_of("target with ties").fit(TABLE)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        with pytest.raises(ht.FileError, match="Nothing was changed"):
            plan.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def _slots(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict) and (isinstance(value, dict) or key < 8):
            yield from _slots(value[key])


ODD = [None, True, -1, 0, 10**9, 10**30, 0.5, "", "all", "\ud800", [], [[]], {}, {"$float": "nan"}]


@pytest.mark.parametrize("live", [False, True])
def test_fuzzed_files_load_or_are_refused(live, path):
    features = [ht.OneHot("kind"), ht.Bucket("x", quantiles=3), ht.Ewm("x", 2), ht.Lag("kind", 1)]
    plan = ht.Plan(features, time="time", by="card").fit(TABLE[:20])
    ht.Live(plan).save(path) if live else plan.save(path, history=True)
    content, rng, refused = path.read_bytes(), random.Random(0), 0
    original, start = json.loads(content), time.process_time()
    tracemalloc.start()
    try:
        for attempt in range(200):
            if attempt % 4 == 0:
                at = rng.randrange(len(content))
                path.write_bytes(content[:at] + rng.randbytes(2) + content[at + rng.randrange(9) :])
            else:
                document = copy.deepcopy(original)
                holder, key = rng.choice(list(_slots(document)))
                holder.pop(key) if rng.random() < 0.2 else holder.__setitem__(key, rng.choice(ODD))
                path.write_text(signed(document))
            try:
                ht.load(path)
            except ht.HithertoError:
                refused += 1
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert refused > 100
    assert peak < 50e6
    assert time.process_time() - start < 60
