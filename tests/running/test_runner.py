from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from tfs_core import InputError
from tfs_core.progress import should_stop
from tfs_core.running.runner import Runner
from tfs_core.running.threads import _pools, one_thread
from tfs_core.running.units import Unit


def scale(factor, shared, progress):
    return {"values": shared * factor, "about": {"factor": np.int64(factor)}}


def units(count=3, tag="a"):
    return [Unit([tag, factor], partial(scale, factor)) for factor in range(count)]


def resumed(folder, work):
    return [attempt.resumed for attempt in Runner(resume=folder).run(work, np.ones(2), "Test")]


def test_a_record_comes_back_as_it_was_saved(tmp_path):
    Runner(resume=tmp_path).run(units(), np.array([0.1, np.nan]), "Test")
    again = Runner(resume=tmp_path).run(units(), None, "Test")[2]
    np.testing.assert_array_equal(again.record["values"], [0.2, np.nan])
    assert again.record["about"] == {"factor": 2}


def test_only_the_same_key_and_version_are_reused(tmp_path, monkeypatch):
    assert resumed(tmp_path, units(2)) == [False, False]
    assert resumed(tmp_path, units(3)) == [True, True, False]
    assert resumed(tmp_path, units(2, tag="b")) == [False, False]
    monkeypatch.setattr("tfs_core.running.units.__version__", "99.0")
    assert resumed(tmp_path, units(2)) == [False, False]


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "swapped", "pickled"])
def test_a_damaged_record_is_done_again(tmp_path, damage):
    resumed(tmp_path / "other", units(1, tag="b"))
    resumed(tmp_path, units(1))
    (file,) = tmp_path.glob("*.npz")
    content = file.read_bytes()
    if damage == "pickled":
        np.savez(file, **{**np.load(file), "values": np.array([{}], dtype=object)})
    else:
        file.write_bytes(
            {
                "empty": b"",
                "cut": content[:-40],
                "flipped": content.replace(b'"factor": 0', b'"factor": 7'),
                "swapped": next((tmp_path / "other").iterdir()).read_bytes(),
            }[damage]
        )
    assert resumed(tmp_path, units(1)) == [False]
    assert resumed(tmp_path, units(1)) == [True]


def test_a_failure_ends_no_other_unit_and_is_not_kept(tmp_path):
    work = [Unit("bad", lambda shared, progress: 1 / 0), *units(1)]
    bad, good = Runner(resume=tmp_path).run(work, np.ones(2), "Test")
    assert bad.error == "ZeroDivisionError: division by zero"
    assert good.error is None
    assert resumed(tmp_path, work) == [False, True]


def test_a_unit_that_was_cut_short_is_thrown_away(tmp_path):
    inside = []

    def patient(shared, progress):
        inside.append(True)
        return {"stopped": should_stop(progress, "Inner", 0)}

    work = [*units(1), Unit("long", patient), *units(1, tag="b")]
    attempts = Runner(resume=tmp_path).run(work, np.ones(2), "Test", lambda _: bool(inside))
    assert [attempt is not None for attempt in attempts] == [True, False, False]
    assert resumed(tmp_path, work) == [True, False, False]


@pytest.mark.parametrize("bad", [{"n_jobs": 0}, {"n_jobs": 1.5}, {"scheduler": 8}, {"resume": 3}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Runner(**bad)


def test_a_file_is_no_resume_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="folder that you can write to"):
        resumed(tmp_path / "file", units())


def test_overlapping_jobs_keep_the_thread_limit_until_the_last_ends():
    def threads():
        return {pool.num_threads for pool in _pools("blas").lib_controllers}

    with threadpool_limits(2):
        before, first, second = threads(), one_thread(), one_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        during = threads()
        second.__exit__(None, None, None)
        assert (during, threads()) == ({1}, before)
