"""What a result came from, in words: its data and its settings."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from pages.server.runs import Run
from pages.ui.data import current
from tfs_core.domains import Domains
from tfs_core.evaluation import method_title
from tfs_core.learners import is_named, learner_kind
from tfs_core.methods import METHODS
from tfs_core.problem import Outcome
from tfs_core.result import name_of_data
from tfs_core.swarm import fitness_kind
from tfs_core.wording import counted, listing

_PHRASES = {
    "folds": "{} folds",
    "max_iterations": "at most {}",
    "max_evaluations": "at most {}",
    "max_rows": "at most {} rows a domain",
    "mmd_rows": "{} rows for the MMD",
    "min_features": "a floor of {} on the features",
    "best_sources": "the best {} of the sources",
    "direction": "{} search",
    "gamma": "γ {}",
    "preset": "the paper's weights for {}",
}
_COUNTED = {
    "repeats": "repeat",
    "runs": "run",
    "draws": "draw",
    "particles": "particle",
    "max_iterations": "iteration",
    "max_evaluations": "subset",
}
_BY_VALUE: dict[tuple[str, Any], str] = {
    ("ties", "mid"): "ties counted half",
    ("ties", "paper"): "ties counted in full",
    ("cut_by", "mean_p"): "cut by mean p",
    ("cut_by", "set_p"): "cut by set p",
    ("remove_offset", True): "the offset removed",
    ("remove_offset", False): "the offset left in",
    ("exact", True): "an exact search",
    ("exact", False): "a search to suit the table",
    ("keep", None): "no feature fixed",
    ("preset", "suited"): "weights to suit the table",
    ("correction", True): "the small-target term",
    ("correction", False): "no small-target term",
    ("use_source", True): "the source in use",
    ("use_source", False): "the source unused",
    ("score_on", "pooled"): "scored on target and kept source",
    ("score_on", "target"): "scored on the target only",
    ("preset", "gas"): "the paper's weights for Gas",
    ("preset", "tox171"): "the paper's weights for TOX-171",
    ("preset", "with_mmd"): "weights with MMD",
    ("best_sources", None): "all sources",
    ("sources", None): "all sources",
    ("features", None): "all features",
}


def data_of(run: Run[Any], beside: Domains | None = None) -> str:
    name = name_of_data(run.domains)
    namesake = beside is not None and beside.digest != run.domains.digest
    return f"another version of {name}" if namesake and name == name_of_data(beside) else name


def in_words(
    settings: Mapping[str, Any], keys: Iterable[str] | None = None, outcome: Outcome | None = None
) -> str:
    """These settings, or those of `keys` among them, as "5-NN, threshold 0.6, a cut per class".

    The words are those for `outcome`, by default that of the data in view.
    """
    chosen = settings if keys is None else [key for key in keys if key in settings]
    outcome = outcome or current().domains.outcome
    return ", ".join(filter(None, (_phrase(key, settings[key], outcome) for key in chosen)))


def differing(settings: Mapping[str, Any], other: Mapping[str, Any]) -> list[str]:
    return [key for key, value in settings.items() if key not in other or other[key] != value]


def _phrase(key: str, value: Any, outcome: Outcome) -> str:
    name = key.replace("_", " ")
    if key == "per_class":
        return f"a cut per {outcome.stratum_noun}" if value else "one cut for all rows"
    if key == "remove_offset" and outcome.classes:
        return ""
    if key.startswith("fitness"):
        names = [value] if isinstance(value, str) else value
        return f"{' / '.join(fitness_kind(each, outcome.kind).title for each in names)} fitness"
    if isinstance(value, str | bool | None) and (key, value) in _BY_VALUE:
        return _BY_VALUE[key, value]
    if value is None:
        return f"{name} automatic"
    if key in _COUNTED:
        return _PHRASES.get(key, "{}").format(counted(value, _COUNTED[key]))
    if key == "classifier":
        return learner_kind(value, outcome.kind).title if is_named(value) else value
    if key == "methods":
        return " + ".join(
            map(
                partial(_method, outcome=outcome),
                value.values() if isinstance(value, Mapping) else value,
            )
        )
    if key == "method":
        return _method(value, outcome)
    if key == "keep":
        return f"keeping {listing(value)}"
    if key in ("features", "sources"):
        return f"{name} {listing(value)}"
    return _PHRASES.get(key, name + " {}").format(_value(key, value))


def _value(key: str, value: Any) -> str:
    if isinstance(value, list | tuple):
        return " / ".join(_value(key, part) for part in value)
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _method(method: Any, outcome: Outcome) -> str:
    if isinstance(method, Mapping) and "method" in method:
        options = in_words(method, differing(method, {"method": method["method"]}), outcome)
        title = _method(method["method"], outcome)
        return f"{title} ({options})" if options else title
    return method_title(method) if isinstance(method, str) and method in METHODS else str(method)
