import gc
import os
import time
import warnings

import pytest

from kinfold import progress
from kinfold.runtime import batches, threads


class Cancelled(Exception):
    pass


def double_slowly(number):
    time.sleep(0.002)
    return 2 * number


def run_doubling_batch(edge_count):
    return batches.run_batch(
        double_slowly, [(number,) for number in range(40)], "Doubling", edge_count
    )


@pytest.mark.parametrize("edge_count", [0, 10**6])
def test_run_batch_keeps_order_and_stops_without_warning(edge_count, monkeypatch):
    def cancel_early(fraction, _):
        if fraction > 0.1:
            raise Cancelled

    monkeypatch.setattr(threads, "THREAD_COUNT", 2)
    assert list(run_doubling_batch(edge_count)) == list(range(0, 80, 2))
    with warnings.catch_warnings(record=True, action="always") as caught:
        with pytest.raises(Cancelled), progress.use_listener(cancel_early):
            list(run_doubling_batch(edge_count))
        next(run_doubling_batch(edge_count))
        gc.collect()
    assert caught == []


def test_read_thread_count_warns_on_invalid_value(monkeypatch):
    monkeypatch.setenv("KINFOLD_THREADS", " 3 ")
    assert threads.read_thread_count() == 3
    monkeypatch.setenv("KINFOLD_THREADS", "many")
    with pytest.warns(UserWarning, match="whole number"):
        assert threads.read_thread_count() == os.cpu_count()
