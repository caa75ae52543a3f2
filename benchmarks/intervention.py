"""python -m benchmarks.intervention [--runs N] [--files FILE[@WINDOW]...]

Backtest the projections on real and synthetic data, and recover planted effects.
"""

import argparse
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from tests.support.planted_effects import SCENARIOS, generate_planted_history

import kinfold
from kinfold.intervention.outcomes import NO_RECOMMENDATION

_METHODS = ("multislice", "cpm")
_TARGETS = ("density", "size", "cohesion", "leadership")
_EFFECTS = (0.0, 0.03, 0.06, -0.06)


def iter_backtest_rows(files: Sequence[str], method: str) -> Iterator[dict[str, object]]:
    for file in files:
        path, _, window = file.partition("@")
        evolution = kinfold.evolve(kinfold.read_temporal(path), method, window=window or None)
        for target in _TARGETS:
            row = {"input": file.rpartition("/")[2], "method": method, "target": target}
            try:
                backtest = kinfold.intervene(evolution, target=target).table("backtest")
            except kinfold.InputError as error:
                print(f"{row}: {error}")
                continue
            for score in backtest.to_dict("records"):
                yield row | {
                    "projection": score["projection"],
                    "cases": score["cases"],
                    "MAE / no change": score["error"] / (score["no change error"] or np.nan),
                    "RMSE / no change": score["rms error"]
                    / (score["no change rms error"] or np.nan),
                    "coverage": score["coverage"],
                }


def measure_recovery(method: str, scenario: str, effect: float, runs: int) -> dict[str, object]:
    """Seek the direction of `effect` in `runs` histories, and summarize the effect of growing."""
    advice, effect_tables = [], []
    for seed in range(runs):
        intervention = kinfold.intervene(
            generate_planted_history(seed, effect, scenario),
            method=method,
            window="1",
            target="density",
            direction="down" if effect < 0 else "up",
        )
        advice.append(set(intervention.advice.values()) - {NO_RECOMMENDATION})
        effect_tables.append(intervention.table("effects"))
    estimates = pd.concat(effect_tables).query("action == 'growing'").dropna(subset="effect")
    is_covered = (estimates["effect low"] <= effect) & (effect <= estimates["effect high"])
    return {
        "method": method,
        "scenario": scenario,
        "planted": effect,
        "runs": runs,
        "any advice": np.mean([bool(actions) for actions in advice]),
        "advises growing": np.mean(["growing" in actions for actions in advice]),
        "mean estimate": estimates["effect"].mean(),
        "coverage": is_covered.mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--files", nargs="+", default=[], help="inputs of your own")
    parser.add_argument("--methods", nargs="+", default=_METHODS)
    parser.add_argument("--runs", type=int, default=100, help="per setting without an effect")
    arguments = parser.parse_args()
    files = ("organisation", "college-messages", *arguments.files)
    for method in arguments.methods:
        print(pd.DataFrame(iter_backtest_rows(files, method)).round(3).to_string(index=False))
        if arguments.runs > 0:
            rows = [
                measure_recovery(
                    method, scenario, effect, -(-arguments.runs // (5 if effect else 1))
                )
                for scenario in SCENARIOS
                for effect in _EFFECTS
            ]
            print(pd.DataFrame(rows).round(3).to_string(index=False), flush=True)


if __name__ == "__main__":
    main()
