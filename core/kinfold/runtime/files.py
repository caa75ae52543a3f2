"""Atomic file output."""

import errno
import os
import secrets
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from kinfold.errors import InputError


def write_file(content: bytes, path: Path) -> None:
    """Write `content` to `path`. After a failure, a previous file at `path` is unchanged."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            path.write_bytes(content)
        elif path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        else:
            replace_file(content, path.resolve())  # resolved, so that a symbolic link survives
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def replace_file(content: bytes, path: Path, mode: int = 0o666) -> None:
    """Write a temporary file and rename it to `path`. An existing file keeps its permissions."""
    temporary_path = path.with_name(f".kinfold-{secrets.token_hex(8)}.tmp")
    try:
        with open(temporary_path, "xb", opener=partial(os.open, mode=mode)) as stream:
            with suppress(OSError):  # `path` is new, or the file system has no permissions
                shutil.copymode(path, temporary_path)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        temporary_path.replace(path)  # after closing: Windows cannot rename an open file
    finally:
        temporary_path.unlink(missing_ok=True)
