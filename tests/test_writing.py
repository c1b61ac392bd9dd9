"""A file is whole or as it was, and no draft stays behind."""

import signal
import subprocess
import sys

import pytest

from tfs_core.locations import APP_ROOT
from tfs_core.writing import write_atomically


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_in_mid_write_ends_the_process_and_leaves_no_draft(tmp_path, name):
    code = f"""
import os, signal, sys
from tfs_core.writing import write_atomically
signal.signal(signal.{name}, signal.SIG_DFL)
os.fsync = lambda _: signal.raise_signal(signal.{name})
write_atomically(sys.argv[1], b"whole")
"""
    ended = subprocess.run([sys.executable, "-c", code, tmp_path / "out"], cwd=APP_ROOT)
    assert ended.returncode == -getattr(signal, name)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"out": b"whole"}


def test_the_programs_own_handler_stays(tmp_path):
    earlier = signal.signal(signal.SIGTERM, print)
    write_atomically(tmp_path / "out", b"whole")
    assert signal.signal(signal.SIGTERM, earlier) is print
