"""Run `nogil` kernels on a thread pool.

Numba's `parallel=True` aborts the process when two sessions' threads enter it concurrently.
"""

import os
import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from kinfold.progress import report


def read_thread_count() -> int:
    """Return `KINFOLD_THREADS`, or the core count. This runs at import, so it only warns."""
    setting, core_count = os.environ.get("KINFOLD_THREADS", "").strip(), os.cpu_count() or 1
    if setting.isdecimal():
        return max(int(setting), 1)
    if setting:
        message = f"KINFOLD_THREADS must be a whole number, not '{setting}'. Using every core."
        warnings.warn(message, stacklevel=1)
    return core_count


THREAD_COUNT = read_thread_count()


def map_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """Return `function(item)` for each item, in order.

    Split work by input size, never by `THREAD_COUNT`: floating-point sums must not depend on it.
    """
    items = list(items)
    if len(items) < 2 or THREAD_COUNT < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(min(THREAD_COUNT, len(items))) as pool:
        return list(pool.map(function, items))


def run_interruptibly[Result](function: Callable[[], Result], description: str) -> Result:
    """Run one long `nogil` kernel so that Ctrl-C and Cancel return at once.

    A kernel cannot be stopped, so after an interrupt it finishes in the background.
    """
    future: Future[Result] = Future()

    def set_result() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=set_result, daemon=True).start()
    while not wait([future], timeout=0.1).done:
        report(0, description)
    return future.result()
