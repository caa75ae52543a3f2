"""Load test: python -m benchmarks.classroom [SESSIONS] [SECONDS BETWEEN CLICKS]

Each session uploads a distinct network, opens Explore, selects LPA and runs five seeds. Its results
must equal the library's, and it must receive no data from another session. Then every visitor
returns with their cookie, and must get their own project back, but none from another's address.
"""

import random
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import NamedTuple

import networkx as nx
import numpy as np

import kinfold
from benchmarks.client import StreamlitClient
from kinfold.io.files import Upload
from kinfold_dashboard.components.forms import format_method_label


class Visit(NamedTuple):
    session_index: int
    owner_token: str
    query: str  # of the address bar, which names the project
    labels: list[int]  # the last that were rendered
    latencies: list[float]


def simulate_session(url: str, session_index: int, think_time: float = 0) -> Visit:
    """Run a first visit, with a mean delay of `think_time` seconds between interactions."""
    graph = nx.planted_partition_graph(5, 40, 0.15, 0.02, seed=session_index)
    rows = "".join(
        f"user{session_index}_{source},user{session_index}_{target}\n"
        for source, target in graph.edges
    )
    upload = Upload(f"user{session_index}_.csv", f"source,target\n{rows}".encode())
    seeds = range(100 * session_index + 1, 100 * session_index + 6)
    client, rng, rendered_labels = StreamlitClient(url), random.Random(session_index), []

    def sleep_randomly() -> None:
        time.sleep(rng.uniform(0, 2 * think_time))

    with client.socket:
        sleep_randomly()
        client.open_page("data")
        sleep_randomly()
        client.upload_file(upload.name, upload.data)
        sleep_randomly()
        client.open_page("")
        sleep_randomly()
        client.set_widget(
            "explore.method", string_value=format_method_label(kinfold.methods()["lpa"])
        )
        for seed in seeds:
            sleep_randomly()
            client.set_widget("explore.lpa.seed", double_value=seed)
            rendered_labels.append(client.get_rendered_labels())
    network = kinfold.read_network(upload)
    expected = [
        kinfold.detect(network, "lpa", seed=seed).grouping.labels.tolist() for seed in seeds
    ]
    if rendered_labels != expected:
        raise RuntimeError(
            f"Session {session_index} rendered labels that differ from kinfold.detect."
        )
    _check_isolation(client, {session_index})
    token = client.get_owner_token()
    return Visit(session_index, token, client.query, rendered_labels[-1], client.latencies)


def simulate_return(url: str, visit: Visit, other_visit: Visit, think_time: float) -> list[float]:
    """Open the root, the Projects menu and the other visitor's address. Return the latencies."""
    time.sleep(random.Random(visit.session_index).uniform(0, 4 * think_time))
    client = StreamlitClient(url, visit.owner_token)
    with client.socket:
        client.open_page("")
        if client.get_rendered_labels() != visit.labels:
            raise RuntimeError(f"Session {visit.session_index} did not get its project back.")
        client.set_widget("project-menu", bool_value=True)
    if sum(element.text_input.label == "Project name" for element in client.elements) != 1:
        raise RuntimeError(f"Session {visit.session_index} does not list exactly one project.")
    _check_isolation(client, {visit.session_index})
    if "project=" not in other_visit.query:
        raise RuntimeError(f"The address of session {other_visit.session_index} has no project.")
    other_client = StreamlitClient(url, visit.owner_token)
    with other_client.socket:
        other_client.open_page("", other_visit.query)
    _check_isolation(other_client, set())
    return client.latencies + other_client.latencies


def _check_isolation(client: StreamlitClient, expected_indices: set[int]) -> None:
    indices = set(map(int, re.findall(rb"user(\d+)_", client.received)))
    if indices != expected_indices:
        raise RuntimeError(f"Expected the data of sessions {expected_indices}, got {indices}.")


def simulate_concurrent_sessions(
    url: str, session_count: int, think_time: float = 0
) -> tuple[list[float], list[float]]:
    """Return the latencies of the first visits, and those of the returns."""
    with ThreadPoolExecutor(session_count) as executor:
        simulate_visit = partial(simulate_session, url, think_time=think_time)
        visits = list(executor.map(simulate_visit, range(session_count)))
        returns = executor.map(
            partial(simulate_return, url, think_time=think_time), visits, [*visits[1:], visits[0]]
        )
        return [*chain(*(visit.latencies for visit in visits))], [*chain(*returns)]


def main(session_count: str = "30", think_time: str = "3") -> None:
    from tests.browser.driver import run_server

    with run_server() as url:
        simulate_session(url, int(session_count), think_time=1)  # warm up the server
        phases = simulate_concurrent_sessions(url, int(session_count), float(think_time))
    for title, latencies in zip(("First visits", "Returns"), phases, strict=True):
        median, percentile_95 = np.percentile(latencies, [50, 95])
        summary = f"median {median:.2f} s, 95th percentile {percentile_95:.2f} s"
        print(f"{title}: {len(latencies)} answers, all right: {summary}")


if __name__ == "__main__":
    main(*sys.argv[1:])
