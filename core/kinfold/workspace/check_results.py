"""Results of the validation checks in a workspace."""

from typing import Any

from kinfold.workspace.contents import CheckResult
from kinfold.workspace.manifest import CheckEntry
from kinfold.workspace.tables import ArchiveDirectory


def write_check_result(
    directory: ArchiveDirectory, name: str, check_result: CheckResult
) -> dict[str, Any]:
    return {
        "finding": check_result.summary,
        "table": directory.write_frame(name, check_result.table),
        "methods": check_result.methods,
        "keywords": dict(check_result.keywords),
    }


def read_check_result(directory: ArchiveDirectory, name: str, entry: CheckEntry) -> CheckResult:
    table = directory.read_frame(name, entry.table)
    return CheckResult(entry.summary, table, entry.methods, entry.keywords)
