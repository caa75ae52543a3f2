"""Path expansion, and the locations of bundled files."""

import os
from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# A wheel has sample_data inside the package; a clone has it at the top level.
_ROOT_DIRECTORY = (
    _PACKAGE_DIRECTORY
    if (_PACKAGE_DIRECTORY / "sample_data").is_dir()
    else _PACKAGE_DIRECTORY.parent.parent
)

SAMPLE_DIRECTORY = _ROOT_DIRECTORY / "sample_data"
LOGO_PATH = _PACKAGE_DIRECTORY / "visualization" / "logo.svg"


def expand_path(path: str | os.PathLike[str]) -> Path:
    """Expand a leading ~. `Path.expanduser` raises on a file name such as ~edges.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
