"""A dashboard server in a child process, which ends when its parent does."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path

from kinfold.errors import InputError
from kinfold.notebook import ports
from kinfold.progress import report
from kinfold.progress_bars import is_notebook
from kinfold.runtime import environment

_START_TIMEOUT_SECONDS = 120
_servers: dict[Path, tuple[subprocess.Popen[bytes], str]] = {}  # by data directory


def start_server() -> str:
    """Return the address of this process's server, starting one if none is running."""
    directory = environment.get_data_directory()
    if directory in _servers and _servers[directory][0].poll() is None:
        return _servers[directory][1]
    port = ports.find_free_port()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(port)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=os.environ | {environment.DATA_DIRECTORY_VARIABLE: str(directory)},
            start_new_session=True,  # interrupting a notebook cell must not stop the server
        )
        try:
            is_ready = _wait_until_listening(process, port)
        except BaseException:
            process.terminate()
            raise
        if not is_ready:
            process.terminate()
            log.seek(0)
            output = log.read().decode(errors="replace")[-500:]
            raise InputError(f"The dashboard did not start on port {port}. {output}")
    _servers[directory] = process, f"http://{ports.LOOPBACK_HOST}:{port}"
    return _servers[directory][1]


def stop_servers() -> None:
    while _servers:
        process, _ = _servers.popitem()[1]
        process.communicate()  # closes its standard input, and waits


def show_url(url: str, browser: bool, block: bool | None) -> None:
    if browser:
        webbrowser.open(url)
    is_interactive = is_notebook() or hasattr(sys, "ps1") or sys.flags.interactive
    if block or (block is None and browser and not is_interactive):
        print(f"Serving {url} until Ctrl-C.", file=sys.stderr, flush=True)
        with suppress(KeyboardInterrupt):
            _servers[environment.get_data_directory()][0].wait()


def _wait_until_listening(process: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + _START_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if ports.is_listening(port):
            return True
        report(0, "Starting the dashboard")
        time.sleep(0.1)
    return False


def _terminate_with_parent() -> None:
    """The pipe closes however the parent ends, even if it is killed."""
    while os.read(0, 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_terminate_with_parent, daemon=True).start()
    ports.run_dashboard(ports.LOOPBACK_HOST, int(sys.argv[1]), False)
