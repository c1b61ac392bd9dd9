"""Six public datasets, as they are published, from their files to a verdict."""

import pytest

from tfs_core import compare, read_table
from tfs_core.domains.recipe import Recipe, build_domains

HOSPITALS = ("cleveland", "hungarian", "switzerland", "va")
# Files, recipe, the guessed label, then source rows, target rows, features and classes.
UPLOADS = {
    "wine": (
        [f"wine_quality/winequality-{colour}.csv" for colour in ("white", "red")],
        Recipe(),
        ("quality", 4898, 1599, 11, 7),
    ),
    "student": (
        ["student_performance/student-mat.csv"],
        Recipe(split_by="school"),
        ("G3", 349, 46, 31, 0),
    ),
    "heart": (
        [f"heart_disease/processed.{name}.data" for name in HOSPITALS],
        Recipe(),
        ("column_14", 720, 200, 13, 5),
    ),
    "gas": (
        ["gas_drift/batch1.dat", "gas_drift/batch4.dat"],
        Recipe(),
        ("label", 445, 161, 128, 5),
    ),
    "landmine": (
        ["landmine/LandmineData.mat"],
        Recipe(split_by="cell", sources=[1]),
        ("label", 690, 449, 9, 2),
    ),
    "tox171": (["tox171/TOX-171.mat"], Recipe(), ("Y", 85, 86, 5748, 4)),
}


def upload(name, data_dir):
    files, recipe, _ = UPLOADS[name]
    return build_domains({file: read_table(data_dir / file) for file in files}, recipe)


def cured(d, *kinds):
    for kind in kinds:
        d = d.replace(**next(advice for advice in d.advice if advice.kind == kind).options)
    return d


@pytest.mark.parametrize("name", UPLOADS)
def test_files_as_they_are_reach_a_verdict(name, data_dir):
    d = upload(name, data_dir)
    found = d.label, len(d.source), len(d.target), len(d.features), len(d.classes)
    assert found == UPLOADS[name][2]
    table = compare(d, ["pooled"], folds=3).table
    assert table.loc["pooled", "verdict"] in ("helps", "hurts", "unclear")
    assert table[d.outcome.score_key].between(d.outcome.chance_score, 1).all()


def test_the_cures_offered_for_heart_are_those_that_its_publishers_describe(data_dir):
    d = cured(upload("heart", data_dir), "absent class", "possible code", "possible code")
    assert d.classes == ["≤ 0", "≥ 1"]
    assert d.options["missing"] == {"column_4": [0], "column_5": [0]}


def test_student_as_classes_is_warned_of_its_many_grades_and_of_the_earlier_ones(data_dir):
    d = cured(upload("student", data_dir).replace(outcome="class"), "many classes")
    assert len(d.classes) == 2
    assert "G2" in {advice.column for advice in d.advice if advice.kind == "gives the label away"}
