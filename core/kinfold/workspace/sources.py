"""The source files and reading options of a study in a workspace."""

from typing import Any

from kinfold.datasets.samples import SAMPLES
from kinfold.io.files import Upload
from kinfold.io.options import FILE_OPTIONS
from kinfold.model.dataset import Dataset
from kinfold.workspace.contents import Sources
from kinfold.workspace.data import read_data, write_data
from kinfold.workspace.integrity import check_integrity
from kinfold.workspace.manifest import FileEntry, SourcesEntry
from kinfold.workspace.tables import ArchiveDirectory


def write_sources(directory: ArchiveDirectory, sources: Sources) -> dict[str, Any]:
    uploads: list[Upload] = []

    def encode_value(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(encode_value, value))
        if not isinstance(value, Upload):
            return value
        uploads.append(value)
        (directory / f"file-{len(uploads) - 1}").write_cached(value, _write_upload)
        return {"name": value.name, "index": len(uploads) - 1}

    return {
        "files": encode_value(sources.files),
        "options": {name: encode_value(value) for name, value in sources.options.items()},
        "unfiltered": sources.unfiltered and directory.write_cached(sources.unfiltered, write_data),
        "generator": sources.generator,
    }


def read_sources(directory: ArchiveDirectory, entry: SourcesEntry) -> Sources:
    def decode_value(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(decode_value, value))
        if isinstance(value, FileEntry):
            return Upload(value.name, (directory / f"file-{value.index}").read_bytes("content"))
        return value

    # The readers open a string as a path, and a workspace must not name the server's files.
    sample_names = {file for file in entry.files if isinstance(file, str)}
    is_sample = sample_names <= SAMPLES.keys() and len(entry.files) == 1
    check_integrity(is_sample or not sample_names, "a source is neither a file nor a sample")
    for name in entry.options.keys() & FILE_OPTIONS:
        files = value if isinstance(value := entry.options[name], list) else [value]
        is_valid = all(isinstance(file, FileEntry | None) for file in files)
        check_integrity(is_valid, f"the option {name} is not a stored file")
    unfiltered = read_data(directory, entry.unfiltered) if entry.unfiltered else None
    return Sources(
        tuple(map(decode_value, entry.files)),
        {name: decode_value(value) for name, value in entry.options.items()},
        unfiltered if isinstance(unfiltered, Dataset) else None,
        entry.generator,
    )


def _write_upload(directory: ArchiveDirectory, upload: Upload) -> None:
    directory.write_bytes("content", upload.data)
