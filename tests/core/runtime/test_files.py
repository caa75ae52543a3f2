import errno
import os
import sys

import pytest

from kinfold.errors import InputError
from kinfold.runtime.files import write_file


def test_failed_write_keeps_previous_file(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_file(b"old", path := tmp_path / "out.csv")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(InputError, match="No space left"):
        write_file(b"new", path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links and permission bits")
def test_write_keeps_symbolic_link_and_permissions(tmp_path):
    (target := tmp_path / "target.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(target)
    write_file(b"new", link)
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)
