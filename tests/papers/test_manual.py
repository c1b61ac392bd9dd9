"""docs/reproduction.md says what the stored results say."""

from tests.papers import manual
from tfs_core.papers.findings import PAPERS, findings_of


def test_the_generated_parts_are_up_to_date():
    text = manual.PAGE.read_text(encoding="utf-8")
    assert text == manual.refreshed(text), "run: python -m tests.papers.manual"
    for paper in PAPERS:
        for claim in findings_of(paper).claims:
            assert f"{claim.statement} | **{claim.verdict}** | {claim.evidence}" in text
    for cell in findings_of("conformal").cells.dropna(subset="published").itertuples():
        assert manual.auc(cell) in text
