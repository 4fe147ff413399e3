"""Files of format 1 that need more than new keys."""

import json
from pathlib import Path

import polars as pl
import pytest

import hitherto as ht
from hitherto.io.saved.document import checksum
from tests.helpers import daily
from tests.run.scenarios import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::hitherto.HithertoWarning")

FOLDER = Path(__file__).with_name("fixtures") / "format-1-logs"
LOG, INPUT = (pl.read_parquet(FOLDER / f"{name}.parquet") for name in ("log", "input"))


@pytest.mark.parametrize(
    "name", ["nested", "horizon", "horizon-and-counts", "horizon-of-rows", "no-time"]
)
def test_a_log_becomes_the_source_history(name, tmp_path):
    expected, plan = pl.read_parquet(FOLDER / f"{name}.parquet"), ht.load(FOLDER / f"{name}.json")
    assert list(plan.sources) == ["history"]
    assert_same(plan.transform(INPUT), expected)
    plan.save(tmp_path / "again.json", history=True)
    assert_same(ht.load(tmp_path / "again.json").transform(INPUT), expected)

    bare = ht.load(FOLDER / f"{name}-without-rows.json")
    found = bare.transform(INPUT, history=None, sources={"history": LOG})
    of_log = [column for column in expected.columns if not column.startswith("y_")]
    assert_same(found[of_log], expected[of_log])
    with pytest.raises(ht.ColumnError, match=r"sources=\{'history': log\}"):
        bare.transform(INPUT, history=LOG)
    assert plan.fit_transform(INPUT, sources={"history": LOG}).height == len(INPUT)


def test_rows_stay_known_where_the_horizon_did_not_delay_them(tmp_path):
    steps = [ht.Since(), ht.Lag("y", "2d")]
    plan = ht.Plan(steps, time="day", target="y", horizon="2d", known=["day"], freq=None)
    plan.fit(daily([1, 2, 3], y=[1, 2, 3])).save(path := tmp_path / "plan.json", history=True)
    body = json.loads(path.read_text())
    for key in ("format", "version", "checksum", "grid"):
        del body[key]
    del body["plan"]["freq"]
    body["plan"]["known"], body["on_cutoffs"] = [], False
    body["history"]["marks"] = body["history"].pop("ends")
    path.write_text(
        json.dumps({"format": "hitherto", "version": 1, "checksum": checksum(body), **body})
    )
    loaded = ht.load(path)
    assert loaded.known == ["day"]
    assert loaded.transform(daily([4])).rows() == [(1, 2)]


def test_a_horizon_stays_unless_it_would_change_the_numbers():
    assert ht.load(FOLDER / "horizon.json").horizon == "6h"
    with pytest.warns(ht.HithertoWarning, match="could see events within it"):
        assert ht.load(FOLDER / "horizon-and-counts.json").delay["history.x"] == "6h"
