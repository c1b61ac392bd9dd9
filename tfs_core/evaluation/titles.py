"""The names of methods and scores as they are printed."""

from collections.abc import Container

from tfs_core.learners.registry import learner_titles

BASELINE = "target_only"
"""The label of the one baseline in a table: `auto` without the source."""
ALONE = " alone"
"""Ends the label of a learner that is fitted to the target alone."""

_TITLES = {
    "target_only": "Target only",
    "source_only": "Source only",
    "pooled": "Pooled",
    "pass": "PASS",
    "cfswit": "CFSWIT",
    "cdtit": "CDTIT",
    "swarm": "Swarm",
    "mmde": "MMDE",
    "tca": "TCA",
    "fmmd": "f-MMD",
    "tradaboost": "TrAdaBoost",
    "dynamic_tradaboost": "Dynamic TrAdaBoost",
    "trbagg": "TrBagg",
    "double_bootstrap": "Double bootstrap",
    "reweight": "Reweight",
    "coral": "CORAL",
    "blend": "Blend",
    "auto": "Auto",
}


def method_title(label: str) -> str:
    """A method's name as it is printed, also at the head of a label such as "pass (strict)"."""
    if label.endswith(ALONE):
        learner = label.removesuffix(ALONE)
        return (learner_titles("number") | learner_titles()).get(learner, learner) + ALONE
    name, space, rest = label.partition(" (")
    return _TITLES.get(name, name) + space + rest


def method_in_words(label: str) -> str:
    """The same inside a sentence: "source only", "PASS". A user's own label stays as it is."""
    title = _TITLES.get(label.partition(" (")[0], "")
    shown = method_title(label)
    return shown[0].lower() + shown[1:] if title[1:].islower() else shown


def score_of(columns: Container[str]) -> tuple[str, str]:
    """Of a table or its row: the name of its score's column, and the score's name in a sentence."""
    return ("r2", "R²") if "r2" in columns else ("auc", "AUC")
