"""python -m benchmarks [NAME...] [--files FILE...]"""

import argparse
from importlib import import_module
from pathlib import Path

import benchmarks
from benchmarks.harness import MAX_RUNS, describe_hardware, run_benchmarks


def main() -> None:
    # Read, not imported, so that one suite runs without the peers of the others.
    paths = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    names = [path.stem for path in paths if "\ndef iter_benchmarks(" in path.read_text("utf-8")]
    parser = argparse.ArgumentParser("python -m benchmarks", description=benchmarks.__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(names)}")
    parser.add_argument("--files", nargs="+", type=Path, default=[], help="inputs of your own")
    arguments = parser.parse_args()
    if unknown_names := set(arguments.names) - set(names):
        parser.error(f"unknown benchmark '{min(unknown_names)}'; choose from {', '.join(names)}")
    if missing_files := [file for file in arguments.files if not file.is_file()]:
        parser.error(f"--files: '{missing_files[0]}' is not a file")
    modules = (import_module(f"benchmarks.{name}") for name in arguments.names or names)
    suites = (module.iter_benchmarks(arguments.files) for module in modules)
    for line in run_benchmarks(benchmark for suite in suites for benchmark in suite):
        print(line, flush=True)
    print(f"\n{describe_hardware()} Each time is the best of up to {MAX_RUNS} runs.")


if __name__ == "__main__":
    main()
