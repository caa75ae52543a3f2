"""Run a documented example and reduce its outputs to JSON values that later releases must match."""

import ast
import contextlib
import gzip
import io
import json
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import kinfold
from kinfold.cli.main import main

RELEASE_DIRECTORY = Path(__file__).parent
SAMPLE_DIRECTORY = RELEASE_DIRECTORY.parents[1] / "sample_data"
MAX_ITEMS = 40
MAX_LABEL_LENGTH = 40


def summarize_value(value):
    """Keep the data. The wording of a sentence and elapsed times may change between releases."""
    match value:
        case np.generic():
            return summarize_value(value.item())
        case float():
            return float(f"{value:.9g}") if np.isfinite(value) else None
        case None | bool() | int():
            return value
        case str():
            return value if len(value) <= MAX_LABEL_LENGTH or " " not in value else "<sentence>"
        case kinfold.Network():
            return {"nodes": summarize_value(value.nodes), "edges": value.n_edges}
        case kinfold.Detection():
            return summarize_value([value.communities, value.modularity])
        case pd.DataFrame():
            return summarize_value(value.to_dict("list"))
        case np.ndarray() if value.ndim == 2:  # positions depend on the processor's instructions
            return list(value.shape)
        case set() | frozenset():
            return summarize_value(sorted(value))
        case Mapping():
            return {
                str(key): summarize_value(item)
                for key, item in value.items()
                if key not in ("seconds", "notes")
            }
        case list() | tuple() | np.ndarray() | pd.Series():
            items = [summarize_value(item) for item in list(value)[:MAX_ITEMS]]
            return items if len(value) <= MAX_ITEMS else {"length": len(value), "head": items}
    return "<object>"


def run_python(source):
    """Return the value of every top-level expression, assignment and `print` call, in order."""
    outputs = []
    namespace = {"print": lambda *values: outputs.append(summarize_value(values))}
    for statement in ast.parse(source).body:
        code = ast.unparse(statement)
        if isinstance(statement, ast.Expr):
            value = eval(code, namespace)
        else:
            exec(code, namespace)
            if not isinstance(statement, ast.Assign):
                continue
            value = eval(ast.unparse(statement.targets[0]), namespace)
        if not code.endswith(".notes"):
            outputs.append(summarize_value(value))
    return outputs


def write_input_files(command):
    """Create, in the working directory, the files that the shell examples name."""
    if not re.search(r"\.(csv|xlsx|kinfold)", command.partition(" -o ")[0]):
        return
    shutil.copy(SAMPLE_DIRECTORY / "les-miserables.csv", "ties.csv")
    shutil.copy(SAMPLE_DIRECTORY / "market-sectors.csv", "sectors.csv")
    shutil.copy(SAMPLE_DIRECTORY / "karate-nodes.csv", "staff.csv")
    shutil.copy(RELEASE_DIRECTORY / "workspace-0.1.0.kinfold", "workspace.kinfold")
    market = gzip.decompress((SAMPLE_DIRECTORY / "market.csv.gz").read_bytes())
    Path("prices.csv").write_bytes(market)
    karate = pd.read_csv(SAMPLE_DIRECTORY / "karate.csv").iloc[:, :2]
    karate.set_axis(["From", "To"], axis=1).to_excel("mail.xlsx", index=False)
    interactions = pd.read_csv(SAMPLE_DIRECTORY / "organisation.csv.gz")
    months = interactions.iloc[:, -1].str[:7]
    interactions.to_csv("messages.csv", index=False)
    weeks = pd.Timestamp("2022-01-03") + pd.to_timedelta(pd.factorize(months, sort=True)[0], "W")
    interactions.assign(date=weeks).to_csv("mail.csv", index=False)
    for month in sorted(set(months))[:4]:
        interactions[months == month].iloc[:, :2].to_csv(f"season-{month}.csv", index=False)


def run_command(command):
    """Return a command's `--json` output, where it has that option, and the files it writes."""
    words = shlex.split(command, comments=True)
    arguments = [name for word in words for name in (sorted(map(str, Path().glob(word))) or [word])]
    has_json = words[1] not in ("report", "methods")
    input_files = set(Path().rglob("*"))
    stdout = io.StringIO()
    argv = arguments + ["--json"] * has_json
    with mock.patch.object(sys, "argv", argv), contextlib.redirect_stdout(stdout):
        try:
            main()
        except SystemExit as error:
            assert error.code == 0, error.code
    text = stdout.getvalue()
    options = sorted(set(re.findall(r"--[a-z-]+", text)))
    output_files = sorted(path for path in set(Path().rglob("*")) - input_files if path.is_file())
    return {
        "stdout": summarize_value(json.loads(text)) if has_json else dict.fromkeys(options),
        "files": {
            path.as_posix(): summarize_value(pd.read_csv(path)) if path.suffix == ".csv" else None
            for path in output_files
        },
    }
