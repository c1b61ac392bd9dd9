"""The tasks on which the blend was developed, and those that were held out from that."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from tfs_core.catalogue import datasets
from tfs_core.catalogue.planted import make_planted
from tfs_core.domains.domains import Domains
from tfs_core.problem.folds import stratified_share
from tfs_core.problem.problem import Problem, Rows
from tfs_core.randomness import stream

Draws = Callable[[range], Iterator[tuple[Problem, Rows]]]
"""For each seed, what may be learned from, and the other target rows."""


def draws_of(d: Domains, labels: int, seeds: range) -> Iterator[tuple[Problem, Rows]]:
    target = d.problem.target
    for seed in seeds:
        rng = stream(seed, "labelled rows")
        labelled = stratified_share(target.y, target.groups, labels / len(target), rng)
        yield d.problem.hold_out(~labelled)


def landmine(target: int, source: int, seeds: range) -> Iterator[tuple[Problem, Rows]]:
    d = Domains(datasets.landmine_field(source), datasets.landmine_field(target), label="mine")
    return draws_of(d, 150, seeds)


def wine(target: str, source: str, seeds: range) -> Iterator[tuple[Problem, Rows]]:
    sizes = {"red": 700, "white": 600}
    tables = [datasets.wines(c).sample(sizes[c], random_state=0) for c in (source, target)]
    return draws_of(Domains(tables[0], tables[1], label="quality"), 60, seeds)


def heart(target: str, seeds: range) -> Iterator[tuple[Problem, Rows]]:
    tables = {name: datasets.heart_hospital(name) for name in datasets.HOSPITALS}
    table = tables.pop(target)
    d = Domains(tables, table, label="disease", categorical=datasets.HEART_CATEGORIES)
    return draws_of(d, 40, seeds)


def students(
    target: tuple[str, str], source: tuple[str, str], seeds: range
) -> Iterator[tuple[Problem, Rows]]:
    d = Domains(datasets.students(*source), datasets.students(*target), label="passed")
    return draws_of(d, 46, seeds)


def gas(batch: int, seeds: range) -> Iterator[tuple[Problem, Rows]]:
    d = Domains(datasets.gas_batch(1), datasets.gas_batch(batch), label="gas")
    return draws_of(d, 40, seeds)


def planted(dials: dict[str, Any], seeds: range) -> Iterator[tuple[Problem, Rows]]:
    """New rows for every seed: 400 of the source, 60 target labels and 600 to test on."""
    for seed in seeds:
        problem = make_planted(400, 660, seed=seed, **dials).domains.problem
        yield problem.hold_out(np.arange(660) >= 60)


def _landmines(*pairs: tuple[int, int]) -> dict[str, Draws]:
    return {f"landmine {t} ← {s}": partial(landmine, t, s) for t, s in pairs}


REAL: dict[str, Draws] = {
    **_landmines((29, 1), (2, 1), (20, 24), (5, 22)),
    "red ← white wine": partial(wine, "red", "white"),
    "white ← red wine": partial(wine, "white", "red"),
    **{f"heart, {name}": partial(heart, name) for name in ("cleveland", "hungarian", "va")},
    "maths ← Portuguese": partial(students, ("mat", "GP"), ("por", "MS")),
    "Portuguese ← maths": partial(students, ("por", "MS"), ("mat", "GP")),
}
PLANTED: dict[str, Draws] = {
    "same": partial(planted, {}),
    "half flipped": partial(planted, {"flipped_labels": 0.5}),
    "all flipped": partial(planted, {"flipped_labels": 1.0}),
    "shuffled labels": partial(planted, {"shuffled_labels": 1.0}),
    "two mirrored": partial(planted, {"mirrored_features": 2}),
    "two shifted": partial(planted, {"shifted_features": 2}),
}
HELD_OUT: dict[str, Draws] = {
    **_landmines((3, 10), (8, 18), (17, 26), (27, 12)),
    **{f"gas {batch} ← 1": partial(gas, batch) for batch in (4, 5, 8, 9)},
}
