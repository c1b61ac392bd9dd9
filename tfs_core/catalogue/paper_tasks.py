"""The papers' seven pairs of domains. Each says in its notes how we read the paper."""

import numpy as np
import pandas as pd
from scipy.special import entr

from tfs_core.arrays import Floats, Ints
from tfs_core.catalogue import datasets
from tfs_core.catalogue.downloads import is_original, read_file
from tfs_core.domains.domains import Domains
from tfs_core.domains.recipe import random_share
from tfs_core.randomness import stream

# The columns by which the dataset's authors recognise a student in both subjects, school aside.
_STUDENT_IDENTITY = [
    *("sex", "age", "address", "famsize", "Pstatus", "Medu", "Fedu"),
    *("Mjob", "Fjob", "reason", "nursery", "internet"),
]
_STUDENT_READING = (
    "Our reading: a pass is a final grade of at least 10; the earlier grades, which nearly give it "
    "away, and the school are left out."
)


def landmine(field: str, seed: int) -> Domains:
    source, noisy = add_noise(datasets.landmine_field(1), "mine", 1, seed)
    return Domains(
        {"field 1": source},
        datasets.landmine_field(int(field)),
        label="mine",
        target_name=f"field {field}",
        notes=[_noise_note(noisy)],
    )


def wine(colour: str, seed: int) -> Domains:
    other = "white" if colour == "red" else "red"
    source, noisy = add_noise(_sample(datasets.wines(other), 1499, seed), "quality", 2, seed)
    reading = (
        f"Our reading: seeded samples of 159 {colour} and 1,499 {other} wines, with quality cut "
        "into ≤ 5, 6 and ≥ 7. The paper gives the sizes and the number of classes only."
    )
    return Domains(
        {f"{other} wines": source},
        _sample(datasets.wines(colour), 159, seed),
        label="quality",
        target_name=f"{colour} wines",
        notes=[reading, _noise_note(noisy)],
    )


def heart(hospital: str, seed: int) -> Domains:
    reading = (
        "This task stands in for the paper's TIME-CHF, which is private, so its figures cannot be "
        "set beside the paper's. The target is 81 seeded patients of one hospital; disease is any "
        "diagnosis above 0; a cholesterol or blood pressure of 0 counts as missing."
    )
    return Domains(
        {name: datasets.heart_hospital(name) for name in datasets.HOSPITALS if name != hospital},
        _sample(datasets.heart_hospital(hospital), 81, seed),
        label="disease",
        categorical=datasets.HEART_CATEGORIES,
        target_name=hospital,
        notes=[reading],
    )


def student1(school: str, seed: int) -> Domains:
    target, portuguese = datasets.students("mat", school), datasets.students("por", school)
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


def student2(school: str, seed: int) -> Domains:
    other = "GP" if school == "MS" else "MS"
    return Domains(
        {f"maths at {other}": datasets.students("mat", other)},
        datasets.students("mat", school),
        label="passed",
        target_name=f"maths at {school}",
        notes=[_STUDENT_READING],
    )


def gas(batch: str, seed: int) -> Domains:
    reading = (
        f"Batch 1 is the source and batch {batch} the target; the paper reports the mean over "
        "batches 2 to 10. It counts 127 features where the files have 128, all of which are used."
    )
    checks = [
        f"{name} was checked by its shape only, not against a known hash."
        for name in map(datasets.GAS_FILE.format, (1, batch))
        if not is_original(name, read_file(name, check_hash=False))
    ]
    return Domains(
        {"batch 1": datasets.gas_batch(1)},
        datasets.gas_batch(int(batch)),
        label="gas",
        target_name=f"batch {batch}",
        notes=[reading, *checks],
    )


def tox171(_: str, seed: int) -> Domains:
    frame = datasets.tox171()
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
