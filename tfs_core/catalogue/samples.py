"""The small pairs in `sample_data/`, which work offline."""

import json
from functools import cache

import numpy as np
import pandas as pd

from tfs_core.catalogue.planted import Truth
from tfs_core.domains.domains import Domains
from tfs_core.locations import SAMPLE_DATA

SPECIES = ("Chinstrap", "Adelie", "Gentoo")


def body_fat(miscoded: bool, _: str, seed: int) -> Domains:
    notes = ["An illustration, chosen as one. We kept the label for only 60 seeded target rows."]
    name, stem = "other adults", "body_fat_source"
    if miscoded:
        name, stem = "other adults, miscoded by us", "body_fat_miscoded_source"
        notes.append(
            "We swapped the source's yes and no for smokers. The survey has no such fault."
        )
    return Domains(
        {name: _read(stem)},
        _read("body_fat_target"),
        label="high_body_fat",
        target_name="Mexican American adults",
        notes=notes,
    )


def penguins(species: str, seed: int) -> Domains:
    return Domains(
        {name: _read(f"penguins_{name.lower()}") for name in SPECIES if name != species},
        _read(f"penguins_{species.lower()}"),
        label="sex",
        target_name=species,
    )


def diabetes(_: str, seed: int) -> Domains:
    return Domains(
        {"sex 1": _read("diabetes_source")},
        _read("diabetes_target"),
        label="progression",
        cuts=[141],
        target_name="sex 2",
        notes=["We cut the label at its median, and kept it for only 60 seeded target rows."],
    )


def progression(_: str, seed: int) -> Domains:
    note = "We kept the label for only 60 seeded target rows."
    return diabetes(_, seed).replace(outcome="number", cuts=(), notes=[note])


def planted(name: str, _: str, seed: int) -> Domains:
    return Domains(
        {"planted source": _read(f"{name}_source")},
        _read("planted_target"),
        label="y",
        target_name="planted target",
    )


def planted_truth(d: Domains) -> Truth | None:
    """What was planted, if these domains hold a planted sample."""
    if not d.target.equals(_read("planted_target")):
        return None
    for name, truth in json.loads((SAMPLE_DATA / "truth.json").read_text("utf-8")).items():
        if d.source.equals(_read(f"{name}_source")):
            conforming = np.ones(len(d.source), dtype=bool)
            conforming[truth.pop("wrong_rows")] = False
            return Truth(conforming, **{kind: tuple(names) for kind, names in truth.items()})
    return None


@cache
def _read(stem: str) -> pd.DataFrame:
    return pd.read_csv(SAMPLE_DATA / f"{stem}.csv")
