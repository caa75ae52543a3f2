"""Time and peak memory by network size: python -m benchmarks.scaling

Each size runs in a separate process that reads a CSV, runs auto and computes the layout.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

import kinfold
from benchmarks.graphs import generate_lfr


def run_pipeline(file: str) -> None:
    timestamps = [time.perf_counter()]
    network = kinfold.read_network(file)
    timestamps.append(time.perf_counter())
    kinfold.detect(network)
    timestamps.append(time.perf_counter())
    kinfold.layout(network)
    timestamps.append(time.perf_counter())
    print(" | ".join(f"{seconds:.2f} s" for seconds in pd.Series(timestamps).diff()[1:]))


def measure_pipeline(file: Path) -> str:
    command = [sys.executable, "-m", "benchmarks.scaling", str(file)]
    peak_rss = 0
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            peak_rss = max(peak_rss, process.memory_info().rss)
            time.sleep(0.01)
        return f"{process.stdout.read().strip()} | {peak_rss / 1e6:,.0f} MB"


def main() -> None:
    print("| Edges | Read | Auto | Layout | Peak memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        for edge_count in (10_000, 1_000_000, 3_000_000, 10_000_000):
            sources, targets, _ = generate_lfr(edge_count, seed=5).edges
            table = pd.DataFrame({"source": sources, "target": targets})
            table.sample(frac=1, random_state=0).to_csv(
                file := Path(directory, "e.csv"), index=False
            )
            print(f"| {edge_count:,} | {measure_pipeline(file)} |", flush=True)


if __name__ == "__main__":
    run_pipeline(sys.argv[1]) if sys.argv[1:] else main()
