import threading

import pytest

from kinfold import progress
from kinfold.runtime.threads import run_interruptibly


def test_run_interruptibly_returns_result_or_raises_error():
    assert run_interruptibly(lambda: 6 * 7, "Multiplying") == 42
    with pytest.raises(ZeroDivisionError):
        run_interruptibly(lambda: 1 / 0, "Dividing")


def test_run_interruptibly_is_interrupted_while_function_runs():
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    is_released = threading.Event()
    with progress.use_listener(raise_interrupt), pytest.raises(KeyboardInterrupt):
        run_interruptibly(is_released.wait, "Waiting")
    is_released.set()
