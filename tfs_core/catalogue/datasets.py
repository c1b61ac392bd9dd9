"""The papers' public datasets as plain DataFrames, from which any pair of domains can be made."""

import re
from io import BytesIO

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats
from tfs_core.catalogue.downloads import find_file, read_file
from tfs_core.errors import InputError, check_choice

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


def gas_batches_at_hand() -> list[int]:
    return [batch for batch in GAS_BATCHES if find_file(GAS_FILE.format(batch))]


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
