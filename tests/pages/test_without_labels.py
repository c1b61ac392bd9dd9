"""Every page on a target without labels, and on data without any label."""

from itertools import product

import pytest

import tfs_core as tfs
from tests.pages.harness import open_page, settle, words, workspace_of
from tfs_core.export import csv_bytes

WHOLE = tfs.make_planted(120, 80, n_features=3, separation=2.0).domains
UNLABELLED = WHOLE.replace(target=WHOLE.given_target.drop(columns="y"))
NO_LABEL = tfs.Domains(WHOLE.source.drop(columns="y"), UNLABELLED.given_target, label=None)


@pytest.mark.parametrize(
    ("page", "d"),
    [*product(["pass", "wrapper", "compare"], [UNLABELLED, NO_LABEL]), ("swarm", NO_LABEL)],
)
def test_a_page_that_needs_labels_says_so_and_leads_on(page, d):
    app = open_page(page, own=d)
    assert "label" in words(app)
    assert not app.error
    assert any("label" in link.proto.label for link in app.main.get("page_link"))


def test_without_any_label_relevance_gives_the_overlap_and_no_score():
    app = open_page("relevance", own=NO_LABEL)
    assert [metric.label for metric in app.metric][-1] == "Effective source rows"
    assert len(app.dataframe[0].value) == 50
    assert not app.main.get("file_uploader")


def test_a_filled_in_sheet_joins_the_target_and_moves_the_answer():
    app = open_page("relevance", own=UNLABELLED, label_count=30)
    assert "Only labels can test" in words(app)
    sheet = app.dataframe[0].value

    def upload(labels):
        content = csv_bytes(sheet.assign(y=labels))
        return settle(app.file_uploader[0].upload("sheet.csv", content).run())

    assert "the target has 'maybe'" in words(upload("maybe"))
    assert "The source is related" in words(upload(WHOLE.target["y"].to_numpy()[sheet["tfs_row"]]))
    assert len(workspace_of(app).own.problem.target) == 30
    (second,) = (table.value for table in app.dataframe if "tfs_row" in table.value)
    assert not {*second["tfs_row"]} & {*sheet["tfs_row"]}
