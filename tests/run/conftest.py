import pytest

from hitherto.run.live import entities, trimming, writing


@pytest.fixture
def trims_often(monkeypatch):
    """A `Live` then trims after a few rows, so that short tables test it."""
    monkeypatch.setattr(entities, "SLACK_ROWS", 3)
    monkeypatch.setattr(trimming, "LEAST_LATENESS", 2)
    monkeypatch.setattr(writing, "RETRIED_ROWS", 0)
