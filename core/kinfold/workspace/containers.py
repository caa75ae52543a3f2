"""The two containers of a workspace's members: a zip file, and a directory of blobs."""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from kinfold.runtime.files import replace_file
from kinfold.workspace.integrity import check_integrity

_MIN_ORPHAN_AGE = 3600  # seconds; a younger blob may belong to a save in progress


class Container(Protocol):
    """Stores members by path or by SHA-256 digest. Format 1 has no digests, so they are ""."""

    def write_member(self, path: str, digest: str, content: bytes) -> None: ...
    def read_member(self, path: str, digest: str) -> bytes: ...
    def get_size(self, path: str, digest: str) -> int: ...
    def has_digest(self, digest: str) -> bool: ...


@dataclass(frozen=True)
class ZipContainer:
    archive: ZipFile

    def write_member(self, path: str, digest: str, content: bytes) -> None:
        member = ZipInfo(path)  # undated, so that equal contents give equal bytes
        self.archive.writestr(member, content, ZIP_DEFLATED, compresslevel=1)

    def read_member(self, path: str, digest: str) -> bytes:
        member = self.archive.getinfo(path)
        # Other compression methods decompress a whole block at once, whatever size is requested.
        is_supported = member.compress_type in (ZIP_STORED, ZIP_DEFLATED)
        check_integrity(is_supported, f"{path} has an unsupported compression method")
        with self.archive.open(member) as stream:
            return stream.read(member.file_size)

    def get_size(self, path: str, digest: str) -> int:
        check_integrity(path in self.archive.NameToInfo, f"{path} is missing")
        return self.archive.getinfo(path).file_size

    def has_digest(self, digest: str) -> bool:
        return False


@dataclass(frozen=True)
class BlobContainer:
    """Immutable files named by their digest, so that each content is written once."""

    directory: Path

    def write_member(self, path: str, digest: str, content: bytes) -> None:
        if not self.has_digest(digest):
            replace_file(content, self.directory / digest, 0o600)

    def read_member(self, path: str, digest: str) -> bytes:
        return (self.directory / digest).read_bytes()

    def get_size(self, path: str, digest: str) -> int:
        return (self.directory / digest).stat().st_size

    def has_digest(self, digest: str) -> bool:
        return (self.directory / digest).is_file()

    def delete_blob(self, digest: str) -> None:
        with suppress(OSError):  # Windows cannot delete an open file; `delete_orphans` does later
            (self.directory / digest).unlink()

    def delete_orphans(self, referenced_digests: Collection[str]) -> None:
        """Delete the files that interrupted saves have left."""
        for path in self.directory.iterdir():
            with suppress(OSError):
                is_old = time.time() - path.stat().st_mtime > _MIN_ORPHAN_AGE
                if is_old and path.name not in referenced_digests:
                    path.unlink()
