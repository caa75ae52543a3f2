"""Kill a process at random moments during saves: python -m benchmarks.kills [KILLS]

After each kill the project must open whole, at the last acknowledged save or the one after it.
"""

import multiprocessing
import random
import sys
import tempfile
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from kinfold.model import Network
from kinfold.model.dataset import Dataset
from kinfold.workspace.contents import DATA, Study, Workspace
from kinfold.workspace.store import Project, ProjectStore


def build_workspace(number: int) -> Workspace:
    """Build a workspace whose tables all depend on `number`, so each save replaces its blobs."""
    endpoints = np.random.default_rng(number).integers(200, size=(2, 2000))
    network = Network.from_edges([f"{number}-{node}" for node in range(200)], *endpoints)
    return Workspace({DATA: Study(Dataset("synthetic", network))}, {"number": number})


def save_forever(directory: Path, acknowledgements: Connection) -> None:
    store = ProjectStore(directory)
    project = store.find_project() or Project.create("owner", "synthetic")
    while True:
        project = store.save_workspace(project, build_workspace(project.revision + 1))
        acknowledgements.send(project.revision)


def run_kills(directory: Path, kill_count: int) -> None:
    can_fork = "forkserver" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("forkserver" if can_fork else "spawn")
    context.set_forkserver_preload(["kinfold.workspace.store"])
    rng, store = random.Random(0), ProjectStore(directory)
    for _ in range(kill_count):
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=save_forever, args=(directory, sender))
        process.start()
        sender.close()
        acknowledged = receiver.recv()
        time.sleep(rng.uniform(0, 0.05))
        process.kill()
        process.join()
        with receiver, suppress(EOFError, OSError):
            while True:
                acknowledged = receiver.recv()
        (project,) = store.list_projects()
        workspace = store.load_workspace(project)[1]
        number = workspace.settings["number"]
        actual, expected = (
            w.studies[DATA].data.network for w in (workspace, build_workspace(number))
        )
        if number - acknowledged not in (0, 1) or actual.digest != expected.digest:
            raise RuntimeError(f"Save {acknowledged} was acknowledged, but {number} was read.")


def main(kill_count: str = "200") -> None:
    with tempfile.TemporaryDirectory() as directory:
        run_kills(Path(directory), int(kill_count))
    print(f"{kill_count} kills: the project always opened, with every acknowledged save")


if __name__ == "__main__":
    main(*sys.argv[1:])
