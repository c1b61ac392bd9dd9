"""The papers' published values, and our own results as they are stored in the package."""

import json
import os
import platform
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from tfs_core.errors import check_choice
from tfs_core.result import Result
from tfs_core.version import __version__
from tfs_core.writing import write_atomically

CELL = ["task", "classifier", "method"]
"""The columns that name a cell, in the published values and in ours."""
CLOSE = 0.05
"""A score that is this near the published one counts as reproduced."""
_FOLDER = Path(__file__).parent
_FORMAT = 1


def published(paper: str) -> pd.DataFrame:
    """The tables of the "conformal" or the "swarm" paper: `CELL`, value and significance."""
    values = pd.read_csv(_FOLDER / "published.csv", keep_default_na=False)
    return values[values["paper"] == paper].drop(columns="paper").reset_index(drop=True)


def is_score(cells: pd.DataFrame) -> pd.Series:
    """Marks the AUCs and accuracies, as against times and shares of features."""
    return ~cells["classifier"].astype(str).str.startswith(("percent", "seconds"))


def current_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "numba")}
    return {"tfs": __version__, "python": platform.python_version(), **libraries}


@dataclass(frozen=True, kw_only=True, eq=False)
class Reproduction(Result):
    """A paper's experiments, run again."""

    kind = "reproduction"

    paper: str
    table: pd.DataFrame
    """A row for each cell. It has at least `CELL`, value, low and high (its 95% interval), repeats,
    seconds (of work, resumed work included) and note."""
    versions: dict[str, str] = field(default_factory=current_versions)

    @property
    def beside_published(self) -> pd.DataFrame:
        """`table` with the paper's value and mark, where it has that cell, and the difference."""
        theirs = published(self.paper).rename(columns={"value": "published"})
        table = self.table.merge(theirs, on=CELL, how="left").fillna({"significance": ""})
        return table.assign(difference=table["value"] - table["published"])

    @property
    def summary(self) -> str:
        table = self.beside_published.dropna(subset="difference")
        scores = table[is_score(table)]
        if scores.empty:
            return "The paper has no score for what was run."
        close = int((scores["difference"].abs() <= CLOSE).sum())
        return f"{close} of {len(scores)} published scores are reproduced to within {CLOSE}."

    def save(self, path: str | os.PathLike[str]) -> None:
        """JSON with a cell on each line, so that a rerun makes a readable diff."""
        head = {"format": _FORMAT, "paper": self.paper, "settings": self.settings}
        head |= {"versions": self.versions, "seconds": round(self.seconds, 1)}
        head |= {"finished": self.finished, "notes": self.notes}
        cells = self.table.to_json(orient="records", lines=True, double_precision=6).splitlines()
        lines = [f"{json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
        text = "\n".join(["{", *lines, '"table": [', ",\n".join(cells), "]}\n"])
        write_atomically(path, text.encode())

    def overview(self) -> list[pd.DataFrame]:
        shown = [*CELL, "published", "value", "low", "high", "t_test", "our_test", "repeats"]
        return [self.beside_published.filter(shown)]


def stored_path(name: str) -> Path:
    return _FOLDER / "results" / f"{name}.json"


def stored(name: str) -> Reproduction:
    """The results that come with the package, such as "conformal" or "swarm"."""
    fields = json.loads(stored_path(name).read_text(encoding="utf-8"))
    del fields["format"]
    return Reproduction(**fields | {"table": pd.DataFrame(fields["table"])})


def filtered(name: str, wanted: str | Sequence[str] | None, choices: Collection[str]) -> list[str]:
    """Those `choices` that a filter asks for, in their own order. None or nothing means all."""
    wanted = [wanted] if isinstance(wanted, str) else list(wanted or choices)
    for value in wanted:
        check_choice(name, value, choices)
    return [choice for choice in choices if choice in wanted]
