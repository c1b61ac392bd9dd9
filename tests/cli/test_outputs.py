"""Stopped work, links, devices, and a standard output that fails."""

import io
import os
import signal
import subprocess
import sys
import threading

import pandas as pd
import pytest

from tfs_core import open_project
from tfs_core.cli import main, progress

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's links and devices")
SHIFT = ["shift", "--task", "penguins"]


def status(*arguments):
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as end:
        return end.code
    return 0


@pytest.fixture
def ctrl_c(monkeypatch, tmp_path):
    """Pressed at the first step of the work."""
    monkeypatch.chdir(tmp_path)
    update, pressed = progress.tqdm.update, []

    def press(bar, steps):
        if not pressed:
            pressed.append(signal.raise_signal(signal.SIGINT))
        update(bar, steps)

    monkeypatch.setattr(progress.tqdm, "update", press)


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize(
    ("out", "earlier", "written"),
    [
        ("a.csv", "a.csv", "a.stopped.csv"),
        ("a.csv", "other.csv", "a.csv"),
        (".", "kept_rows.csv", "stopped/kept_rows.csv"),
    ],
)
def test_stopped_work_fails_and_replaces_nothing(tmp_path, capsys, out, earlier, written):
    (tmp_path / earlier).write_text("finished")
    assert status("wrapper", "--task", "penguins", "--out", out) == 130
    assert (tmp_path / earlier).read_text() == "finished"
    assert "status" in pd.read_csv(tmp_path / written)
    assert written in capsys.readouterr().err.replace(os.sep, "/")


@pytest.mark.usefixtures("ctrl_c")
def test_a_stopped_report_goes_beside_the_earlier_one_with_its_project(tmp_path, capsys):
    (tmp_path / "report.html").write_text("finished")
    files = "--project", "p.tfs", "--script", "s.py"
    assert status("report", "--task", "tour", "--drop", "x1", *files) == 130
    assert (tmp_path / "report.html").read_text() == "finished"
    assert (tmp_path / "report.stopped.html").exists()
    assert "p.stopped.tfs" in (tmp_path / "s.stopped.py").read_text(encoding="utf-8")
    assert "compare" not in open_project("p.stopped.tfs").results
    assert "pass and compare" in capsys.readouterr().err


@posix
@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_written_through(tmp_path, exists):
    real, link = tmp_path / "far" / "real.csv", tmp_path / "link.csv"
    real.parent.mkdir()
    link.symlink_to(real)
    if exists:
        real.write_text("old")
    assert status(*SHIFT, "--out", link) == 0
    assert link.is_symlink()
    assert len(pd.read_csv(real)) == 4


@posix
def test_a_named_pipe_gets_the_main_table(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    read = []
    reader = threading.Thread(target=lambda: read.append(pd.read_csv(pipe)), daemon=True)
    reader.start()
    assert status(*SHIFT, "--out", pipe) == 0
    reader.join(10)
    assert pipe.is_fifo()
    assert len(read[0]) == 4


@posix
def test_a_table_sent_to_standard_output_has_it_alone(tmp_path, capfd):
    (link := tmp_path / "out").symlink_to("/dev/stdout")
    assert status(*SHIFT, "--out", link) == 0
    assert len(pd.read_csv(io.StringIO(capfd.readouterr().out))) == 4


@posix
@pytest.mark.parametrize(
    ("line", "cause"),
    [("--help >/dev/full", "No space left"), ("shift --task penguins >&-", "standard output")],
)
def test_a_standard_output_that_fails_gives_a_sentence(line, cause):
    command = f"'{sys.executable}' -m tfs_core {line}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert done.returncode == 2
    assert cause in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


@posix
def test_tables_are_written_although_standard_output_is_full(tmp_path, monkeypatch, capsys):
    with open("/dev/full", "w") as full:
        monkeypatch.setattr(sys, "stdout", full)
        assert status(*SHIFT, "--out", tmp_path / "a.csv") == 2
    assert "standard output (No space left" in capsys.readouterr().err
    assert len(pd.read_csv(tmp_path / "a.csv")) == 4


def test_a_sign_that_the_encoding_lacks_is_escaped(tmp_path, monkeypatch):
    rows = pd.DataFrame({"é ≤ 5": range(40), "z": [0.5, 1.5, 7.5, 2] * 10, "y": [0, 1] * 20})
    rows.assign(**{"é ≤ 5": rows.index % 7}).to_csv(tmp_path / "a.csv", index=False)
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert status("shift", "--data", tmp_path / "a.csv", "--label", "y") == 0
    assert "é \\u2264 5" in out.buffer.getvalue().decode("cp1252")
