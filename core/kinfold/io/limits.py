"""Size limits for input data."""

from kinfold.errors import InputError

MAX_BYTES = 500_000_000  # after decompression
MAX_ROWS = 20_000_000
MAX_CELLS = 120_000_000
MAX_COLUMNS = 20_000
MAX_NODES = 10_000_000
MAX_FILES = 2_000


def check_size(byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise InputError(
            f"The uncompressed data is larger than the limit of {MAX_BYTES // 10**6} MB. "
            "Remove unused rows and columns."
        )


def check_count(count: int, limit: int, description: str) -> None:
    if count > limit:
        raise InputError(f"The input has {count:,} {description}; the limit is {limit:,}.")
