"""The workspace file: a zip with a manifest, and a directory of tables for each study."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa
from pydantic import ValidationError

from kinfold.errors import InputError
from kinfold.io import limits
from kinfold.io.errors import prefix_errors
from kinfold.io.files import Source, Upload, get_source_name
from kinfold.messages import format_quoted
from kinfold.runtime.files import write_file
from kinfold.runtime.paths import expand_path
from kinfold.workspace.containers import Container, ZipContainer
from kinfold.workspace.contents import Workspace, get_version
from kinfold.workspace.integrity import CorruptWorkspaceError, check_integrity
from kinfold.workspace.manifest import Manifest, ManifestHeader
from kinfold.workspace.migrations import migrate_version_1
from kinfold.workspace.studies import read_study, write_study
from kinfold.workspace.tables import ArchiveDirectory

FORMAT_VERSION = 2
SUFFIX = ".kinfold"
_MANIFEST = "kinfold-workspace.json"
_MAX_MANIFEST_BYTES = 20_000_000
_MAX_STUDIES = 20
_MAX_MEMBERS = 2 * limits.MAX_FILES  # source files and tables
_CORRUPTION_ERRORS = (
    *(BadZipFile, zlib.error, pa.ArrowException, OSError, EOFError, RuntimeError),
    *(ValueError, TypeError, LookupError, OverflowError),
)


def save_workspace(workspace: Workspace, path: str | PathLike[str]) -> None:
    """Write a workspace to one file that every later release opens.

    Parameters
    ----------
    workspace : Workspace
        The studies and settings to save.
    path : str or path-like
        The file to write. Its name should end in ``.kinfold``.

    Raises
    ------
    InputError
        If a result does not belong to its study's data, a size limit is exceeded, or `path`
        cannot be written.

    Examples
    --------
    >>> import kinfold
    >>> study = kinfold.Study(kinfold.read_dataset("karate"))
    >>> kinfold.save_workspace(kinfold.Workspace({"data": study}), "karate.kinfold")
    """
    write_file(serialize_workspace(workspace), expand_path(path))


def serialize_workspace(workspace: Workspace) -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        container = ZipContainer(archive)
        container.write_member(_MANIFEST, "", write_members(ArchiveDirectory(container), workspace))
    return buffer.getvalue()


def write_members(root: ArchiveDirectory, workspace: Workspace) -> bytes:
    """Write the tables and source files of `workspace`, and return its manifest."""
    limits.check_count(len(workspace.studies), _MAX_STUDIES, "studies")
    studies = {
        name: write_study(root / f"study-{index}", study)
        for index, (name, study) in enumerate(workspace.studies.items())
    }
    limits.check_count(len(root.checksums), _MAX_MEMBERS, "files")
    manifest = {
        "version": FORMAT_VERSION,
        "settings": dict(workspace.settings),
        "studies": studies,
        "checksums": root.checksums,
    }
    text = json.dumps(manifest, indent=1, ensure_ascii=False, default=np.generic.item)
    return text.encode(errors="replace")


def read_members(container: Container, manifest_json: bytes) -> Workspace:
    if (version := ManifestHeader.model_validate_json(manifest_json).version) > FORMAT_VERSION:
        raise InputError(
            f"A newer Kinfold saved this workspace, in format {version}. Kinfold {get_version()} "
            f"opens formats up to {FORMAT_VERSION}: update it."
        )
    manifest = Manifest.model_validate_json(manifest_json)
    limits.check_count(len(manifest.studies), _MAX_STUDIES, "studies")
    check_integrity(version == 1 or manifest.checksums, "the manifest has no checksums")
    root = ArchiveDirectory(container, manifest.checksums)
    studies = {
        name: read_study(root / f"study-{index}", entry)
        for index, (name, entry) in enumerate(manifest.studies.items())
    }
    workspace = Workspace(studies, manifest.settings)
    return migrate_version_1(workspace) if version == 1 else workspace


@contextmanager
def convert_corruption_errors(advice: str) -> Iterator[None]:
    """Raise the parsers' errors as an InputError that ends with `advice`."""
    try:
        yield
    except InputError:
        raise
    except _CORRUPTION_ERRORS as error:
        message = f"The workspace is damaged{_describe_corruption(error)}. {advice}"
        raise InputError(message) from error


def is_workspace(source: Source) -> bool:
    """Recognize a workspace by its suffix or, if it was renamed, by its manifest."""
    name = get_source_name(source)
    with suppress(*_CORRUPTION_ERRORS), _open_zip(source) as archive:
        return _MANIFEST in archive.namelist() or name.lower().endswith(SUFFIX)
    return name.lower().endswith(SUFFIX)


def open_workspace(source: Source, /) -> Workspace:
    """Read a workspace file. The results are the saved ones: no method runs again.

    Parameters
    ----------
    source : str, path-like or Upload
        The workspace file.

    Returns
    -------
    Workspace

    Raises
    ------
    InputError
        If the file is missing, corrupt, too large, or in a format newer than this release.

    Examples
    --------
    >>> import kinfold
    >>> study = kinfold.Study(kinfold.read_dataset("karate"))
    >>> kinfold.save_workspace(kinfold.Workspace({"data": study}), "karate.kinfold")
    >>> kinfold.open_workspace("karate.kinfold").studies["data"].data.network.n_nodes
    34
    """
    with (
        prefix_errors(source.name if isinstance(source, Upload) else Path(source).name),
        convert_corruption_errors("Save it again."),
    ):
        try:
            with _open_zip(source) as archive:
                return _read_workspace(archive)
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise InputError(f"Cannot open '{source}': {error.strerror}.") from error


def _open_zip(source: Source) -> ZipFile:
    return ZipFile(BytesIO(source.data) if isinstance(source, Upload) else expand_path(source))


def _read_workspace(archive: ZipFile) -> Workspace:
    limits.check_count(len(archive.filelist) - 1, _MAX_MEMBERS, "files")
    if _MANIFEST not in archive.namelist():
        raise InputError("This is not a workspace that Kinfold saved.")
    container = ZipContainer(archive)
    size = container.get_size(_MANIFEST, "")
    limits.check_count(size, _MAX_MANIFEST_BYTES, "bytes in the manifest")
    return read_members(container, container.read_member(_MANIFEST, ""))


def _describe_corruption(error: Exception) -> str:
    if isinstance(error, ValidationError):
        detail = error.errors()[0]
        location = ".".join(map(str, detail["loc"]))
        return f": the manifest is invalid at {format_quoted(location)} ({detail['msg']})"
    return f": {error}" if isinstance(error, CorruptWorkspaceError) else " or truncated"
