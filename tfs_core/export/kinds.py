"""Every kind of result, under the name that saved projects know it by. Never rename one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Any

from tfs_core.borrowing.answer import Relevance
from tfs_core.borrowing.examination import relevance
from tfs_core.borrowing.labelling import NextLabels, next_labels
from tfs_core.conformal.selection import Selection, select_source
from tfs_core.conformal.wrapper import WrapperResult, run_wrapper
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.errors import InputError
from tfs_core.evaluation.comparison import Comparison, compare
from tfs_core.evaluation.diagnosis import Diagnosis, diagnose
from tfs_core.evaluation.label_curve import LabelCurve, gain_by_labels
from tfs_core.evaluation.sources import Ranking, rank_sources
from tfs_core.papers.stored import Reproduction
from tfs_core.prediction.predicting import predict
from tfs_core.prediction.results import NumberPrediction, Prediction
from tfs_core.result import Result
from tfs_core.shift.features import Shift, feature_shift
from tfs_core.shift.projection import Projection, project
from tfs_core.swarm.holdout import SwarmEvaluation, evaluate_swarm
from tfs_core.swarm.result import SwarmResult
from tfs_core.swarm.search import run_swarm
from tfs_core.swarm.survey import SwarmSurvey, survey_swarms


@dataclass(frozen=True)
class Kind:
    name: str
    result: type[Result]
    function: Callable[..., Result] | None
    """Makes the result again from the domains and its settings."""
    question: str
    public: bool = True
    """Whether the package exports the function, so that a script can call it as `tfs.name`."""


# In the order of a report.
KINDS = (
    Kind("relevance", Relevance, relevance, "Is this source relevant?"),
    Kind("comparison", Comparison, compare, "Does transfer help?"),
    Kind("label_curve", LabelCurve, gain_by_labels, "For how many labels does it help?"),
    Kind("ranking", Ranking, rank_sources, "Which source helps?"),
    Kind("diagnosis", Diagnosis, diagnose, "What stands out?"),
    Kind("projection", Projection, project, "How do the domains lie?", public=False),
    Kind("shift", Shift, feature_shift, "Where do they differ?"),
    Kind("selection", Selection, select_source, "Which source rows conform?"),
    Kind("wrapper", WrapperResult, run_wrapper, "Which features and rows, together?"),
    Kind("swarm", SwarmResult, run_swarm, "Which features carry over?"),
    Kind("swarm_evaluation", SwarmEvaluation, evaluate_swarm, "Do the swarm's features hold up?"),
    Kind("swarm_survey", SwarmSurvey, survey_swarms, "Do different swarms agree?"),
    Kind("prediction", Prediction, predict, "What is predicted?"),
    Kind("number_prediction", NumberPrediction, predict, "What is predicted?"),
    Kind("next_labels", NextLabels, next_labels, "Which rows to label next?"),
    Kind("reproduction", Reproduction, None, "Do the published results hold?"),
)


def kind_of(result: object) -> Kind:
    for kind in KINDS:
        if type(result) is kind.result:
            return kind
    raise InputError(
        f"A {type(result).__name__} cannot be exported: give what a function such as "
        "select_source or compare returned."
    )


def checked_results(domains: Domains, results: Any) -> dict[str, Result]:
    """`{name: result}`, also from a single result or None."""
    check_domains(domains, needs_label=False)
    if not isinstance(results, Mapping):
        results = {} if results is None else {kind_of(results).name: results}
    for name, result in results.items():
        kind_of(result)
        if not isinstance(name, str):
            raise InputError(f"A result is named {name!r}: name each with a text.")
        if _source_rows(result) not in (None, len(domains.source)):
            raise InputError(f"The result {name!r} is of other data: give its own domains.")
    return dict(results)


def distinct_results(results: Mapping[str, Result]) -> dict[str, Result]:
    """In the order of `KINDS`, without a result that only repeats an earlier one."""
    distinct: dict[str, Result] = {}
    for name, result in sorted(results.items(), key=lambda item: KINDS.index(kind_of(item[1]))):
        if not any(
            type(other) is type(result)
            and (other.settings, other.summary) == (result.settings, result.summary)
            for other in distinct.values()
        ):
            distinct[name] = result
    return distinct


def stated(function: Callable[..., object] | None, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that are left unset. Other defaults stay, as a release may change them."""
    parameters = signature(function).parameters.values() if function else ()
    optional = {parameter.name for parameter in parameters if parameter.default in (None, ())}
    return {k: v for k, v in keywords.items() if k not in optional or v not in (None, [], {})}


def _source_rows(result: Result) -> int | None:
    if isinstance(result, WrapperResult):
        return result.kept_on_path.shape[1]
    return len(result.rows) if isinstance(result, Selection) else None
