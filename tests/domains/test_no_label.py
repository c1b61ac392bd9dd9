"""Without any label the shift can be tested, and all else says what it needs."""

import numpy as np
import pytest

import tfs_core as tfs
from tfs_core.cli import main
from tfs_core.domains import column_table, describe
from tfs_core.evaluation import diagnose
from tfs_core.shift import project

LABELLED = tfs.make_planted(150, 60, n_features=4, shifted_features=1).domains
SOURCE, TARGET = (frame.drop(columns="y") for frame in (LABELLED.source, LABELLED.target))
D = tfs.Domains(SOURCE, TARGET, label=None)


def test_the_shift_is_that_of_the_same_rows_with_labels():
    ours, theirs = tfs.feature_shift(D), tfs.feature_shift(LABELLED)
    np.testing.assert_allclose(ours.table["mmd2"], theirs.table["mmd2"])
    assert ours.shifted == theirs.shifted == ["x1"]
    assert ours.by_class.empty


def test_the_overview_needs_none():
    assert (D.label, D.classes, D.notes) == (None, [], [])
    assert describe(D).endswith("with no label and 4 features.")
    assert column_table(D)["column"].tolist() == D.features
    assert len(project(D).table) == 210
    assert diagnose(D).table["topic"].tolist() == ["moved"]
    assert D.with_sources(["source"]).digest == D.digest


def test_a_blank_source_row_is_set_aside():
    d = D.replace(source=SOURCE.reindex(range(151)))
    assert d.notes == ["Set aside: 1 source row with no value for any feature."]


def test_it_can_be_saved(tmp_path):
    tfs.save_project(tmp_path / "p.tfs", D, tfs.feature_shift(D))
    assert tfs.open_project(tmp_path / "p.tfs").domains.digest == D.digest


@pytest.mark.parametrize(
    "name", ["select_source", "run_wrapper", "run_swarm", "compare", "rank_sources", "predict"]
)
def test_other_analyses_ask_for_a_label(name):
    with pytest.raises(tfs.InputError, match="needs a label"):
        getattr(tfs, name)(D)


def test_the_command_line_takes_no_label(tmp_path, capsys):
    SOURCE.to_csv(old := tmp_path / "old.csv", index=False)
    TARGET.to_csv(new := tmp_path / "new.csv", index=False)
    files = ["--source", str(old), "--target", str(new)]
    main(["shift", *files, "--no-label"])
    assert "1 of 4 features differs" in capsys.readouterr().out
    for command, words in ((["shift"], "plainly the label"), (["pass", "--no-label"], "needs a")):
        with pytest.raises(SystemExit, match="2"):
            main([*command, *files])
        assert words in capsys.readouterr().err
