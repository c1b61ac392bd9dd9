"""Run a reader over files in a process whose memory and time are capped."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

_CHILD = """
import json, resource, sys
import tfs_core
read = getattr(tfs_core, sys.argv[1])
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
outcomes = []
for path in sys.argv[2:]:
    try:
        read(path)
        outcomes.append("read")
    except tfs_core.InputError as error:
        outcomes.append(str(error))
print(json.dumps(outcomes))
"""


def outcomes_under_caps(reader, files, folder):
    """For each of `{name: content}`, "read" or the refusal, within 2 GiB and 30 s for them all."""
    pytest.importorskip("resource")
    for name, content in files.items():
        (folder / name).write_bytes(content)
    command = [sys.executable, "-c", _CHILD, reader, *(str(folder / name) for name in files)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    return dict(zip(files, json.loads(done.stdout), strict=True))
