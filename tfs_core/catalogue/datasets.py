"""The papers' public datasets, and their seven pairs of domains, with how we read each paper."""

import re
from io import BytesIO

import numpy as np
import pandas as pd
from scipy.special import entr

from tfs_core.arrays import Floats, Ints
from tfs_core.catalogue.downloads import is_original, read_file
from tfs_core.domains.domains import Domains
from tfs_core.domains.recipe import random_share
from tfs_core.errors import InputError, check_choice
from tfs_core.randomness import stream

LANDMINE_FIELDS = tuple(range(1, 30))
GAS_BATCHES = tuple(range(1, 11))
WINE_COLOURS = ("red", "white")
HOSPITALS = ("cleveland", "hungarian", "switzerland", "va")
HEART_CATEGORIES = ("cp", "restecg", "slope", "thal")
SUBJECTS = ("mat", "por")
SCHOOLS = ("GP", "MS")

LANDMINE_FILE = "landmine/LandmineData.mat"
TOX171_FILE = "tox171/TOX-171.mat"
WINE_FILE = "wine_quality/winequality-{}.csv"
HEART_FILE = "heart_disease/processed.{}.data"
STUDENT_FILE = "student_performance/student-{}.csv"
GAS_FILE = "gas_drift/batch{}.dat"

_HEART_COLUMNS = (
    *("age", "sex", "cp", "trestbps", "chol", "fbs", "restecg"),
    *("thalach", "exang", "oldpeak", "slope", "ca", "thal", "disease"),
)
# The columns by which the dataset's authors recognise a student in both subjects, school aside.
_STUDENT_IDENTITY = [
    *("sex", "age", "address", "famsize", "Pstatus", "Medu", "Fedu"),
    *("Mjob", "Fjob", "reason", "nursery", "internet"),
]
_STUDENT_READING = (
    "Our reading: a pass is a final grade of at least 10; the earlier grades, which nearly give it "
    "away, and the school are left out."
)
_GAS_FEATURES = 128
_GAS_ROWS = {
    GAS_FILE.format(batch): rows
    for batch, rows in enumerate((445, 1244, 1586, 161, 197, 2300, 3613, 294, 470, 3600), start=1)
}


def landmine_field(number: int) -> pd.DataFrame:
    """One of the 29 fields: `f1` to `f9`, and the label `mine` (0 or 1)."""
    from scipy.io import loadmat

    check_choice("landmine field", str(number), [str(field) for field in LANDMINE_FIELDS])
    cells = loadmat(_open(LANDMINE_FILE))
    X, y = (cells[name].ravel()[int(number) - 1] for name in ("feature", "label"))
    return pd.DataFrame(X, columns=_numbered("f", X.shape[1])).assign(mine=y.ravel().astype(int))


def wines(colour: str) -> pd.DataFrame:
    """The `red` or `white` wines, with the label `quality` cut into `≤ 5`, `6` and `≥ 7`."""
    check_choice("wine colour", colour, WINE_COLOURS)
    frame = pd.read_csv(_open(WINE_FILE.format(colour)), sep=";")
    return frame.assign(quality=frame["quality"].clip(5, 7).map({5: "≤ 5", 6: "6", 7: "≥ 7"}))


def heart_hospital(name: str) -> pd.DataFrame:
    """One hospital's patients, with the label `disease` (0 or 1).

    A cholesterol or blood pressure of 0 is a gap. `HEART_CATEGORIES` hold codes, not amounts.
    """
    check_choice("hospital", name, HOSPITALS)
    frame = pd.read_csv(_open(HEART_FILE.format(name)), names=_HEART_COLUMNS, na_values="?")
    return frame.assign(
        chol=frame["chol"].where(frame["chol"] != 0),
        trestbps=frame["trestbps"].where(frame["trestbps"] != 0),
        disease=(frame["disease"] > 0).astype(int),
    )


def students(subject: str, school: str) -> pd.DataFrame:
    """The `mat` or `por` records of school `GP` or `MS`, without the grades.

    The label `passed` is 1 for a final grade of at least 10.
    """
    check_choice("subject", subject, SUBJECTS)
    check_choice("school", school, SCHOOLS)
    frame = pd.read_csv(_open(STUDENT_FILE.format(subject)), sep=";")
    frame = frame[frame["school"] == school].reset_index(drop=True)
    passed = (frame["G3"] >= 10).astype(int)
    return frame.drop(columns=["school", "G1", "G2", "G3"]).assign(passed=passed)


def gas_batch(number: int) -> pd.DataFrame:
    """One of the ten batches: `f1` to `f128`, and the label `gas` (1 to 6)."""
    check_choice("Gas batch", str(number), [str(batch) for batch in GAS_BATCHES])
    name = GAS_FILE.format(number)
    values = _gas_values(name, read_file(name, check_hash=False))
    if values is None:
        raise InputError(
            f"{name} should hold {_GAS_ROWS[name]:,} rows of a label and {_GAS_FEATURES} features, "
            "and does not: replace it with the published file."
        )
    features = pd.DataFrame(values[:, 1:], columns=_numbered("f", _GAS_FEATURES))
    return features.assign(gas=values[:, 0].astype(int))


def has_gas_shape(name: str, content: bytes) -> bool:
    return _gas_values(name, content) is not None


def _gas_values(name: str, content: bytes) -> Floats | None:
    # Every line lists all features. The sister dataset adds ";concentration" to the label.
    lines = re.sub(rb";\S*|\s\d+:", b" ", content).strip().splitlines()
    try:
        values = np.array([line.split() for line in lines], dtype=np.float64)
    except ValueError:
        return None
    return values if values.shape == (_GAS_ROWS[name], 1 + _GAS_FEATURES) else None


def tox171() -> pd.DataFrame:
    """171 rows: `gene1` to `gene5748`, and the label `class` (1 to 4)."""
    from scipy.io import loadmat

    variables = loadmat(_open(TOX171_FILE))
    frame = pd.DataFrame(variables["X"], columns=_numbered("gene", variables["X"].shape[1]))
    return frame.assign(**{"class": variables["Y"].ravel().astype(int)})


def _open(name: str) -> BytesIO:
    return BytesIO(read_file(name))


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{number}" for number in range(1, count + 1)]


def landmine_task(field: str, seed: int) -> Domains:
    source, noisy = add_noise(landmine_field(1), "mine", 1, seed)
    return Domains(
        {"field 1": source},
        landmine_field(int(field)),
        label="mine",
        target_name=f"field {field}",
        notes=[_noise_note(noisy)],
    )


def wine_task(colour: str, seed: int) -> Domains:
    other = "white" if colour == "red" else "red"
    source, noisy = add_noise(_sample(wines(other), 1499, seed), "quality", 2, seed)
    reading = (
        f"Our reading: seeded samples of 159 {colour} and 1,499 {other} wines, with quality cut "
        "into ≤ 5, 6 and ≥ 7. The paper gives the sizes and the number of classes only."
    )
    return Domains(
        {f"{other} wines": source},
        _sample(wines(colour), 159, seed),
        label="quality",
        target_name=f"{colour} wines",
        notes=[reading, _noise_note(noisy)],
    )


def heart_task(hospital: str, seed: int) -> Domains:
    reading = (
        "This task stands in for the paper's TIME-CHF, which is private, so its figures cannot be "
        "set beside the paper's. The target is 81 seeded patients of one hospital; disease is any "
        "diagnosis above 0; a cholesterol or blood pressure of 0 counts as missing."
    )
    return Domains(
        {name: heart_hospital(name) for name in HOSPITALS if name != hospital},
        _sample(heart_hospital(hospital), 81, seed),
        label="disease",
        categorical=HEART_CATEGORIES,
        target_name=hospital,
        notes=[reading],
    )


def student1_task(school: str, seed: int) -> Domains:
    target, portuguese = students("mat", school), students("por", school)
    source = portuguese.merge(target[_STUDENT_IDENTITY].drop_duplicates())
    same_people = (
        f"The source is the {len(source)} Portuguese records that match a target student on the 13 "
        "identifying columns (the paper has 46). They are the same people as the target, which "
        "flatters the source."
    )
    return Domains(
        {f"Portuguese at {school}": source},
        target,
        label="passed",
        target_name=f"maths at {school}",
        notes=[_STUDENT_READING, same_people],
    )


def student2_task(school: str, seed: int) -> Domains:
    other = "GP" if school == "MS" else "MS"
    return Domains(
        {f"maths at {other}": students("mat", other)},
        students("mat", school),
        label="passed",
        target_name=f"maths at {school}",
        notes=[_STUDENT_READING],
    )


def gas_task(batch: str, seed: int) -> Domains:
    reading = (
        f"Batch 1 is the source and batch {batch} the target; the paper reports the mean over "
        "batches 2 to 10. It counts 127 features where the files have 128, all of which are used."
    )
    checks = [
        f"{name} was checked by its shape only, not against a known hash."
        for name in map(GAS_FILE.format, (1, batch))
        if not is_original(name, read_file(name, check_hash=False))
    ]
    return Domains(
        {"batch 1": gas_batch(1)},
        gas_batch(int(batch)),
        label="gas",
        target_name=f"batch {batch}",
        notes=[reading, *checks],
    )


def tox171_task(_: str, seed: int) -> Domains:
    frame = tox171()
    in_target = random_share(len(frame), 0.5, seed, strata=frame["class"])
    reading = (
        "Our reading: seeded halves with the same class balance. The paper does not say how it "
        "splits the rows. Both halves come from one population, so there is no true shift."
    )
    return Domains(
        {"one half": frame[~in_target]},
        frame[in_target],
        label="class",
        target_name="the other half",
        notes=[reading],
    )


def add_noise(
    frame: pd.DataFrame, label: str, n_features: int, seed: int
) -> tuple[pd.DataFrame, list[str]]:
    """Add U(0, 1) noise to the features of highest gain ratio, and name them."""
    y = pd.factorize(frame[label])[0]
    ratios = frame.drop(columns=label).apply(lambda column: gain_ratio(column.to_numpy(), y))
    noisy = list(ratios.nlargest(n_features).index)
    rng = stream(seed, "task noise")
    return frame.assign(**{name: frame[name] + rng.random(len(frame)) for name in noisy}), noisy


def gain_ratio(values: Floats, y: Ints) -> float:
    """Information gain over split information, at the threshold of highest gain."""
    order = np.argsort(values)
    counts = np.cumsum(np.eye(y.max() + 1)[y[order]], axis=0)
    below = counts[:-1][np.diff(values[order]) > 0]
    if not len(below):
        return 0.0
    above = counts[-1] - below
    share = below.sum(axis=1) / len(y)
    gain = _entropy(counts[-1:]) - share * _entropy(below) - (1 - share) * _entropy(above)
    best = gain.argmax()
    return float(gain[best] / (entr(share[best]) + entr(1 - share[best])))


def _entropy(counts: Floats) -> Floats:
    return entr(counts / counts.sum(axis=1, keepdims=True)).sum(axis=1)


def _noise_note(noisy: list[str]) -> str:
    return (
        f"As in the paper, U(0, 1) noise is added to the source's {' and '.join(noisy)}, first by "
        "gain ratio. Our reading: the ratio is that of the best single threshold, on the source."
    )


def _sample(frame: pd.DataFrame, n_rows: int, seed: int) -> pd.DataFrame:
    rows = stream(seed, "task sample", len(frame)).choice(len(frame), n_rows, replace=False)
    return frame.iloc[np.sort(rows)].reset_index(drop=True)
