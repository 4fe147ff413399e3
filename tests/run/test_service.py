"""The real server, on loopback."""

import datetime as dt
import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from importlib import import_module

import polars as pl
import pytest

import hitherto as ht
from hitherto.run.service.access import check_address

pytest.importorskip("fastapi")
command = import_module("hitherto.cli.serve")

TOKEN = "a-token-for-this-test"
RUN = "import typer; from hitherto.cli.serve import serve; typer.run(serve)"
JSON = {"Content-Type": "application/json"}


def save_plan(folder):
    day = dt.datetime(2024, 1, 1, 9)
    visits = pl.DataFrame({"time": day, "user": "ann", "visit": [0], "x": 1.0, "note": "hi"})
    features = [
        ht.Rolling("x", "sum", "all", current=False, name="total"),
        ht.Rolling("orders.amount", "sum", "7d", name="<b>spent</b>"),
        ht.Lag("note", 1, name="said"),
        "time",
    ]
    sources = {"orders": ht.Source("placed", id="order")}
    plan = ht.Plan(features, time="time", by="user", id="visit", freq=None, sources=sources)
    orders = pl.DataFrame({"placed": day, "user": "ann", "order": [0], "amount": 5.0})
    plan.fit(visits, sources={"orders": orders}).save(folder / "plan.json")
    visits.write_csv(folder / "visits.csv")
    orders.write_csv(folder / "orders.csv")


@contextmanager
def serving(folder, *options, token=""):
    """Gives the process, and a function that calls it."""
    arguments = [sys.executable, "-c", RUN, "plan.json", "--store", "state.db", "--port", "0"]
    environment = os.environ | {"HITHERTO_TOKEN": token}
    with subprocess.Popen(
        [*arguments, *options], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            port = int(re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())[1])

            def call(path, body=None, headers=JSON):
                content = body if isinstance(body, bytes | None) else json.dumps(body)
                with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
                    connection.request("GET" if body is None else "POST", path, content, headers)
                    text = (response := connection.getresponse()).read().decode()
                return response.status, text if path == "/docs" else json.loads(text)

            yield process, call
        finally:
            process.kill()


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    save_plan(folder := tmp_path_factory.mktemp("service"))
    with serving(folder, "--history", "visits.csv", "--source", "orders=orders.csv") as (_, call):
        yield call


def visit(user, number=None, **values):
    return {"time": "2024-01-02T10:00", "user": user, "visit": number, "x": 1, "note": "a"} | values


def asked(user):
    return {"time": "2024-01-03T10:00", "user": user}


def test_the_three_calls(call):
    order = {"placed": "2024-01-02T08:00", "user": "bob", "order": 1, "amount": 20}
    assert call("/observe", visit("bob", 1, x=None)) == (200, {"rows": 1})
    assert call("/observe?source=orders", [order]) == (200, {"rows": 1})
    assert call("/update", {"visit": 1, "x": 7}) == (200, {"rows": 1})
    assert call("/update?source=orders", {"order": 1, "amount": 30}) == (200, {"rows": 1})
    bob = {"total": 7, "_b>spent_/b>": 30, "said": "a", "time": "2024-01-03T10:00:00"}
    status, (ann, found) = call("/features", [asked("ann"), asked("bob")])
    assert (status, list(ann.values())[:3]) == (200, [1, 5, "hi"])
    assert list(found.values()) == list(bob.values())
    assert call("/features", asked("bob")) == (200, found)
    assert call("/health") == (200, {"status": "ok"})


def test_concurrent_clients_that_retry_count_each_row_once(call):
    rows = [visit(f"user {n % 4}", 100 + n) for n in range(100)]

    def send(row):
        return call("/observe", row)[0], call("/features", asked(row["user"]))[0]

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(send, rows * 2)) == {(200, 200)}
    _, found = call("/features", [asked(f"user {n}") for n in range(4)])
    assert [row["total"] for row in found] == [25] * 4


GOOD = visit("ann", 2)
BAD = [
    ("/observe", b"{", 400, "not valid JSON"),
    ("/observe", b"[" * 100_000, 400, "not valid JSON"),
    ("/observe", [GOOD, 7], 422, "Row 1: A row is an object"),
    ("/observe", [GOOD, visit("ann", 3, x="7")], 422, "Row 1: 'x' is text"),
    ("/observe", GOOD | {"x": [1]}, 422, "'x' is of type list"),
    ("/observe", GOOD | {"x": 10**400}, 422, "'x'"),
    ("/observe", GOOD | {"note": {}}, 422, "'note' is of type dict"),
    ("/observe", GOOD | {"note": "\ud800"}, 422, "'note' holds half"),
    ("/observe", GOOD | {"time": "soon"}, 422, "'soon' in 'time'"),
    ("/observe", GOOD | {"time": None}, 422, "'time' is null"),
    ("/observe", GOOD | {"visit": None}, 422, "'visit' is missing"),
    ("/observe", {}, 422, "no 'time'"),
    ("/observe?source=order", GOOD, 404, "no source 'order'. Did you mean 'orders'"),
    ("/observe?sorce=orders", GOOD, 400, "given 'sorce'"),
    ("/update", {"visit": 99, "x": 1}, 409, "no row for visit 99"),
    ("/observe", GOOD | {"note": "a" * 2**20}, 413, "at most 1,048,576 bytes"),
    ("/observe", [{}] * 10_001, 413, "10,000 rows"),
    ("/predict", GOOD, 404, "POST to /features"),
]


@pytest.mark.parametrize(("path", "body", "status", "message"), BAD, ids=[bad[3] for bad in BAD])
def test_a_bad_request_is_explained_and_changes_nothing(call, path, body, status, message):
    found, answer = call(path, body)
    assert (found, message in answer["error"]) == (status, True), answer
    assert call("/features", asked("ann"))[1]["total"] == 1


def test_a_row_that_is_too_late_is_a_conflict(call):
    start = dt.datetime(2024, 2, 1)
    rows = [visit("busy", 1000 + n, time=str(start + dt.timedelta(n))) for n in range(140)]
    assert [call("/observe", some)[0] for some in (rows[:-1], rows[-1])] == [200, 200]
    status, answer = call("/observe", visit("busy", 999))
    assert (status, "older than what is kept" in answer["error"]) == (409, True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
        ({}, 415),
        (JSON | {"Origin": "https://shop.example"}, 403),
        (JSON | {"Origin": "null"}, 403),
        (JSON | {"Host": "shop.example:8000"}, 403),
        (JSON | {"Host": "127.0.0.1.example"}, 403),
    ],
    ids=repr,
)
def test_what_a_web_page_can_send_is_refused(call, headers, status):
    assert call("/observe", GOOD, headers)[0] == status
    assert call("/features", asked("ann"), JSON | {"Host": "[::1]:80"})[1]["total"] == 1


def test_the_schema_comes_from_the_plan_and_its_page_loads_nothing(call):
    _, document = call("/openapi.json")
    features = document["components"]["schemas"]["Features"]["properties"]
    assert list(features) == list(call("/features", asked("ann"))[1])
    assert features["total"]["type"] == ["number", "null"]
    body = document["paths"]["/observe"]["post"]["requestBody"]["content"]["application/json"]
    required = [row["required"] for row in body["schema"]["anyOf"][:2]]
    assert required == [["time", "user", "visit"], ["placed", "user", "order"]]
    status, page = call("/docs")
    assert (status, "/observe?source=orders" in page, "spent" in page) == (200, True, True)
    assert not re.search(r"<b>|<script|<link|src=|https?:", page)


def test_a_token_is_asked_for_and_rows_outlive_a_kill_and_a_stop(tmp_path):
    save_plan(tmp_path)
    signed = JSON | {"Authorization": f"Bearer {TOKEN}", "Host": "features.example"}
    with serving(tmp_path, "--no-history", token=TOKEN) as (_, call):
        for headers in (JSON, JSON | {"Authorization": "Bearer é"}):
            assert call("/observe", GOOD, headers)[0] == call("/docs", None, headers)[0] == 401
        assert call("/health")[0] == call("/observe", GOOD, signed)[0] == 200
    with serving(tmp_path) as (process, call):
        assert call("/features", asked("ann"))[1]["total"] == 1
        with pytest.raises(ht.FileError, match="open in another Live or program"):
            ht.Live(ht.load(tmp_path / "plan.json"), store=tmp_path / "state.db")
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
    assert not (tmp_path / "state.db-wal").exists()


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "features.example"])
def test_any_address_but_loopback_needs_a_good_token(host):
    with pytest.raises(ht.HithertoError, match="Set HITHERTO_TOKEN"):
        check_address(host, None)
    with pytest.raises(ht.HithertoError, match="at least 16"):
        check_address(host, "secret")
    check_address(host, TOKEN)


def test_the_command_checks_its_address_before_anything_else(tmp_path, monkeypatch):
    monkeypatch.delenv("HITHERTO_TOKEN", raising=False)
    with pytest.raises(ht.HithertoError, match="Set HITHERTO_TOKEN"):
        command.serve.__wrapped__(tmp_path / "absent.json", store=tmp_path, host="::", reading={})


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(command, "find_spec", lambda _: None)
    with pytest.raises(ht.HithertoError, match=r"pip install .*\[serve\]"):
        command.serve.__wrapped__(tmp_path / "absent.json", store=tmp_path, reading={})
