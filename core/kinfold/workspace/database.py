"""The SQLite index of the project store."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from kinfold.errors import InputError

_LOCK_TIMEOUT = 30  # seconds to wait for another process
_SCHEMA = """
CREATE TABLE IF NOT EXISTS projects (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,  -- 'project', or a 'publication' or 'ticket' of the project `source_id`
    source_id TEXT REFERENCES projects ON DELETE CASCADE,
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    page TEXT NOT NULL,
    revision INTEGER NOT NULL,
    updated REAL NOT NULL,
    expires REAL,
    manifest BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS blobs (
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    digest TEXT NOT NULL,
    size INTEGER NOT NULL,
    PRIMARY KEY (project_id, digest)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS results (  -- a cache of the dashboard's jobs
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    key TEXT NOT NULL,
    used REAL NOT NULL,
    checksum BLOB NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (project_id, key)
);
CREATE INDEX IF NOT EXISTS projects_by_owner ON projects (owner);
CREATE INDEX IF NOT EXISTS blobs_by_digest ON blobs (digest);
"""
_write_lock = threading.Lock()  # queues this process's writers; SQLite would make them poll


class StorageError(InputError):
    """The store cannot be read or written. What it held before is unchanged."""


@contextmanager
def convert_storage_errors() -> Iterator[None]:
    """The message omits the path, since visitors of a server see it."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        reason = getattr(error, "strerror", None) or error
        raise StorageError(f"The data directory cannot be used: {reason}.") from error


@contextmanager
def open_transaction(path: Path, is_write: bool = False) -> Iterator[sqlite3.Connection]:
    """Use the rollback journal: unlike WAL, it works on a full disk and on a network drive."""
    if not path.exists():
        path.touch(0o600)  # SQLite gives its journal the same permissions
    with (
        _write_lock if is_write else nullcontext(),
        closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT, autocommit=True)) as connection,
    ):
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        if not connection.execute("PRAGMA user_version").fetchone()[0]:
            connection.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} PRAGMA user_version = 1; COMMIT;")
        connection.execute("BEGIN IMMEDIATE" if is_write else "BEGIN")
        yield connection
        connection.execute("COMMIT")  # after an exception, closing rolls back
