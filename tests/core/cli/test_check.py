import gzip
import io
import json
import shlex
import sys

import pandas as pd
import pytest

import kinfold
from kinfold.cli.main import main

TRIANGLES = b"source,target\na,b\nb,c\nc,a\nd,e\ne,f\nf,d\nc,d\n"


@pytest.fixture
def run_json(monkeypatch, capsys, tmp_path):
    def run_command(command_line, content=b""):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["kinfold", *shlex.split(command_line), "--json"])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code or json.loads(capsys.readouterr().out)

    return run_command


def test_check_tests_significance_by_default(run_json):
    result = run_json("check football --runs 19")
    assert (result["verdict"], result["p_value"], len(result["rows"])) == ("clear", 0.05, 19)


def test_check_writes_confidence_of_each_node(run_json):
    run_json("check karate --test confidence --method lpa --runs 5 --seed 3 -o nodes.csv")
    detection = kinfold.detect("karate", "lpa", seed=3)
    expected = kinfold.confidence(detection, runs=5, seed=3).node_scores
    assert pd.read_csv("nodes.csv").sort_values("node")["confidence"].tolist() == expected.tolist()


def test_check_sweeps_ranks_and_resamples(run_json):
    assert run_json("check - --test sweep --method cpm", TRIANGLES)["parameter"] == "k"
    rows = run_json("check - --test leaderboard", TRIANGLES)["rows"]
    assert max(row["modularity"] for row in rows if row["modularity"]) == pytest.approx(5 / 14)
    result = run_json("check organisation --test survival --method cpm --window 1y --runs 1")
    assert (result["method"], result["runs"]) == ("cpm", 1)


def test_check_rejects_options_of_other_tests(run_json):
    assert run_json("check karate --noise 0.1") == "--noise does not apply to --test significance."
    assert run_json("check karate --k 3") == "--k does not apply to --test significance."


def test_dash_reads_standard_input(run_json):
    result = run_json("detect - --method greedy", gzip.compress(TRIANGLES))
    assert result["communities"] == [list("abc"), list("def")]
    assert run_json("info -", TRIANGLES)["edges"] == 7
    assert run_json("evolve - --method cpm", b"from,to,year\na,b,2020\na,b,2021")["snapshots"] == 2
    assert run_json("info -") == "stdin: The file is empty."
    assert "read once" in run_json("info - --attributes -", TRIANGLES)
