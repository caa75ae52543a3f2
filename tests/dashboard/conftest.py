import pytest

from support.dashboard import dashboard, fast_app_test, job_names  # noqa: F401


@pytest.fixture(autouse=True)
def use_fast_app_test(fast_app_test):  # noqa: F811
    """Apply `fast_app_test` to the tests that create their own AppTest."""
