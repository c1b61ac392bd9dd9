"""Other ways to read what the conformal paper leaves open, each one change to ours."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from tfs_core.arrays import Floats
from tfs_core.catalogue.tasks import load_task
from tfs_core.conformal.wrapper import run_wrapper
from tfs_core.domains.domains import Domains
from tfs_core.learners.protocol import Learner
from tfs_core.methods.base import Fit, TransferMethod, fit_selection
from tfs_core.methods.cdtit import CDTIT
from tfs_core.methods.mmd import FMMD, MMDE, Map, variant_weights
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback

PAPER_CUT: dict[str, Any] = {"ties": "paper", "per_class": False}
ENSEMBLES = ("tradaboost", "dynamic_tradaboost", "trbagg", "double_bootstrap")


class _RangeFMMD(FMMD):
    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        X = prepared.target.joined(prepared.source).X
        spans = np.fmax.reduce(X) - np.fmin.reduce(X)
        weights = variant_weights(prepared)
        weights /= np.where((prepared.schema.levels == 0) & (spans > 0), spans, 1) ** 2
        weights /= np.linalg.norm(weights) or 1
        features = np.flatnonzero(weights <= max(self.threshold, weights.min()))
        return Fit(fit_selection(prepared, learner, features))


@dataclass(frozen=True, eq=False)
class _ScaledMap:
    inner: Map
    spans: Floats

    @property
    def coordinates(self) -> Floats:
        return self.inner.coordinates

    def place(self, X: Floats) -> Floats:
        return self.inner.place(X / self.spans)


class _RangeMMDE(MMDE):
    def _learn_map(
        self, X: Floats, contrast: Floats, progress: ProgressCallback | None
    ) -> tuple[Map, bool]:
        spans = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
        inner, finished = super()._learn_map(X / spans, contrast, progress)
        return _ScaledMap(inner, spans), finished


class _TargetLeaves(CDTIT):
    source_in_leaves = False


VARIANTS: dict[str, type[TransferMethod]] = {
    "fmmd": _RangeFMMD,
    "mmde": _RangeMMDE,
    "cdtit": _TargetLeaves,
}


@dataclass(frozen=True)
class Setup:
    """What `compare` is given for one task and classifier."""

    task: str
    seed: int
    domains: Domains
    classifier: Any
    methods: dict[str, Any]
    features: list[str] | None = None


@dataclass(frozen=True)
class Reading:
    """It bears on its `tasks`, `classifiers` and `methods`, or on all."""

    description: str
    change: Callable[[Setup], Setup]
    tasks: tuple[str, ...] = ()
    classifiers: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()


def paper_domains(task: str, seed: int) -> Domains:
    """The paper splits rows with no regard for copies."""
    return load_task(task, seed=seed).replace(group_duplicates=False)


def _use_variants(setup: Setup) -> Setup:
    variants = {}
    for name, own in setup.methods.items():
        options = {option: value for option, value in own.items() if option != "method"}
        variants[name] = VARIANTS[name](setup.classifier, setup.seed, **options)
    return replace(setup, methods=variants)


def _use_options(setup: Setup, **options: Any) -> Setup:
    return replace(setup, methods={name: own | options for name, own in setup.methods.items()})


def _draw_again(setup: Setup) -> Setup:
    return replace(setup, domains=paper_domains(setup.task, setup.seed + 1))


def _select_once(setup: Setup) -> Setup:
    found = run_wrapper(
        setup.domains, setup.classifier, patience=1, seed=setup.seed, exact=True, **PAPER_CUT
    )
    methods = {"cfswit": {"method": "pass", **PAPER_CUT}}
    return replace(setup, methods=methods, features=list(found.features))


READINGS = {
    "second_draw": Reading(
        "Another draw of the wines, and of the noise that is added to the source.",
        _draw_again,
        tasks=("landmine", "wine"),
    ),
    "score_on_target": Reading(
        "The wrapper's inner AUC counts target rows only.",
        partial(_use_options, score_on="target"),
        methods=("cfswit",),
    ),
    "select_once": Reading(
        "The wrapper picks its features once, on all target rows, so the AUC is optimistic.",
        _select_once,
        methods=("cfswit",),
    ),
    "half_ties": Reading(
        "A tied score counts half in a p-value, as it does by default here.",
        partial(_use_options, ties="mid"),
        methods=("cfswit", "cdtit"),
    ),
    "target_leaves": Reading(
        "In CDTIT the source chooses the tests only; the target alone prunes and fills the leaves.",
        _use_variants,
        classifiers=("c45",),
        methods=("cdtit",),
    ),
    "mean_probability": Reading(
        "An ensemble averages its models' probabilities in place of counting their votes.",
        partial(_use_options, voting="soft"),
        methods=ENSEMBLES,
    ),
    "unit_range": Reading(
        "MMDE and f-MMD measure distances with the features scaled to [0, 1] over both domains.",
        _use_variants,
        methods=("fmmd", "mmde"),
    ),
    "wide_kernel": Reading(
        "The SVM scales the features to [0, 1] and has γ = 0.01.",
        partial(replace, classifier=make_pipeline(MinMaxScaler(), SVC(gamma=0.01))),
        classifiers=("svm",),
    ),
    "platt": Reading(
        "The SVM's scores are Platt's probabilities, fitted by cross-validation.",
        partial(replace, classifier=CalibratedClassifierCV(SVC(gamma="auto"), ensemble=False)),
        classifiers=("svm",),
    ),
}
OUR_READING = Reading("", lambda setup: setup)
