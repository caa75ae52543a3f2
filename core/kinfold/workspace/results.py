"""The store's cache of job results: opaque bytes, evicted least recently used first."""

import hashlib
import sqlite3
import time
from collections.abc import Mapping

MAX_RESULT_BYTES = 20_000_000
_MAX_OWNER_BYTES = 100_000_000
_MAX_OWNER_RESULTS = 1000


def write_results(
    connection: sqlite3.Connection, project_id: str, owner: str, results: Mapping[str, bytes]
) -> None:
    connection.executemany(
        "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?)",
        [
            (project_id, key, time.time(), hashlib.sha256(content).digest(), content)
            for key, content in results.items()
        ],
    )
    query = """DELETE FROM results WHERE rowid IN (SELECT row_id FROM (
        SELECT results.rowid AS row_id, sum(length(content)) OVER recent AS size,
            row_number() OVER recent AS rank
        FROM results JOIN projects ON id = project_id WHERE owner = ?
        WINDOW recent AS (ORDER BY used DESC)) WHERE size > ? OR rank > ?)"""
    connection.execute(query, (owner, _MAX_OWNER_BYTES, _MAX_OWNER_RESULTS))


def read_result(connection: sqlite3.Connection, owner: str, key: str) -> bytes | None:
    query = """SELECT checksum, content FROM projects JOIN results ON id = project_id
        WHERE owner = ? AND key = ?"""
    row = connection.execute(query, (owner, key)).fetchone()
    return row[1] if row and hashlib.sha256(row[1]).digest() == row[0] else None
