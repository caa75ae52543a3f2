"""Evict sessions past server.disconnectedSessionTTL, and delete expired projects."""

import contextlib
import functools
import gc
import threading
import time
from typing import Any

from streamlit import config, runtime

from kinfold.errors import InputError
from kinfold.workspace.store import ProjectStore


@functools.cache
def start_cleanup_thread() -> None:
    threading.Thread(target=_run_cleanup_loop, daemon=True).start()


def _run_cleanup_loop() -> None:
    while runtime.exists():
        time.sleep(config.get_option("server.disconnectedSessionTTL") / 4)
        evict_expired_sessions(runtime.get_instance())
        with contextlib.suppress(InputError):  # autosave reports an unusable store
            ProjectStore.from_environment().delete_expired()


def evict_expired_sessions(server: Any) -> None:
    """Expire sessions now: Streamlit does so only when another session disconnects.

    There is no public API for this, so pyproject.toml bounds Streamlit's version. Collecting
    garbage here, instead of after each run (runner.postScriptGC), saves 0.1 s on every rerun.
    """
    session_manager = server._session_mgr
    with session_manager._storage_lock:
        session_manager._session_storage._cache.expire()
    gc.collect()
