"""Open workspaces with one changed byte: python -m benchmarks.corruption [CASES]

Each case runs in a forked process, so that an abort is counted. POSIX only. A byte changes either
in the file, or in a table before it is zipped, where the zip's CRC does not reveal it.
"""

import os
import random
import sys
from collections import Counter
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from kinfold.errors import InputError
from kinfold.io.files import Upload
from kinfold.workspace.archive import open_workspace, serialize_workspace

VERSION_1_PATH = Path(__file__).parents[1] / "tests/core/workspace/version-1.kinfold"
_OUTCOMES = {0: "opened", 2: "refused", 3: "traceback"}


def corrupt_bytes(content: bytes, rng: random.Random) -> bytes:
    corrupted = bytearray(content)
    corrupted[rng.randrange(len(content))] ^= rng.randrange(1, 256)
    return bytes(corrupted)


def corrupt_table(content: bytes, rng: random.Random) -> bytes:
    buffer = BytesIO()
    with ZipFile(BytesIO(content)) as source, ZipFile(buffer, "w") as target:
        table_name = rng.choice([name for name in source.namelist() if name.endswith(".parquet")])
        for name in source.namelist():
            member = source.read(name)
            target.writestr(name, corrupt_bytes(member, rng) if name == table_name else member)
    return buffer.getvalue()


def open_in_subprocess(content: bytes) -> str:
    if not (process_id := os.fork()):
        exit_code = 3
        try:
            open_workspace(Upload("w.kinfold", content))
            exit_code = 0
        except InputError:
            exit_code = 2
        finally:
            os._exit(exit_code)
    return _OUTCOMES.get(os.waitstatus_to_exitcode(os.waitpid(process_id, 0)[1]), "aborted")


def main(case_count: str = "300") -> None:
    version_1 = VERSION_1_PATH.read_bytes()
    version_2 = serialize_workspace(open_workspace(VERSION_1_PATH))
    for version, content in enumerate((version_1, version_2), 1):
        for corrupt in (corrupt_bytes, corrupt_table):
            outcomes = Counter(
                open_in_subprocess(corrupt(content, random.Random(seed)))
                for seed in range(int(case_count))
            )
            print(f"Version {version}, {corrupt.__name__}: {dict(outcomes)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
