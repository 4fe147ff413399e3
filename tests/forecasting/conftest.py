import pytest

from hitherto.forecasting import default_model


@pytest.fixture(scope="module", autouse=True)
def few_trees_on_one_thread():
    """Trees of a few rows gain nothing from threads, which wait long on a busy machine."""
    from threadpoolctl import threadpool_limits

    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        patch.setenv("HITHERTO_THREADS", "1")
        patch.setattr(default_model, "TREES", 40)
        yield
