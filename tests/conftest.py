import gc
import os

import pytest
from hypothesis import HealthCheck, settings

# Idle BLAS and OpenMP threads sleep: spinning would take a core from the other test process.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

# A full collection traverses every imported module and collected test.
gc.set_threshold(50_000)

# Seeded and quick; no deadline, since a first call may compile a kernel.
settings.register_profile(
    "kinfold",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("kinfold")


@pytest.fixture(scope="session", autouse=True)
def isolate_data_directory(tmp_path_factory):
    """No test, and no server that a test starts, may touch the user's projects."""
    os.environ["KINFOLD_DATA_DIR"] = str(tmp_path_factory.mktemp("data"))
