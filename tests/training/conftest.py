import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def _use_one_thread():
    """Rounding depends on the thread count, and spinning threads are slow on a busy machine."""
    with threadpool_limits(1):
        yield
