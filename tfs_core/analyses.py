"""Every analysis, in the order of a report.

A line here is all that the report, the script, the project file and the command line need: the
rest they ask of the result. Code is named and not imported, so that the list loads at once.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Analysis:
    question: str
    function: str
    """`module:name` of what makes the result from `Domains`. Only the module, if nothing does."""
    figures: str = ""
    """`module:name` of what draws it for a report, as `Result.figures` describes."""
    command: str = ""
    """Its name after `tfs`."""
    leads: bool = False
    """Whether it is part of the answer, with which a report opens."""


# By `Result.kind`, which saved projects hold: never rename one.
ANALYSES = {
    "relevance": Analysis(
        "Is this source relevant?",
        "tfs_core.borrowing.examination:relevance",
        "tfs_core.plots.relevance:figures",
        command="relevance",
        leads=True,
    ),
    "conflicts": Analysis(
        "Which part of the source misleads?",
        "tfs_core.borrowing.conflicts:find_conflicts",
        "tfs_core.plots.conflicts:figures",
        command="conflicts",
        leads=True,
    ),
    "prediction": Analysis(
        "What is predicted?",
        "tfs_core.prediction.predicting:predict",
        "tfs_core.plots.prediction:figures",
        command="predict",
        leads=True,
    ),
    "number_prediction": Analysis(
        "What is predicted?",
        "tfs_core.prediction.predicting:predict",
        "tfs_core.plots.prediction:figures",
        leads=True,
    ),
    "explanation": Analysis(
        "What did the model learn, and from whom?",
        "tfs_core.prediction.explanation:explain",
        "tfs_core.plots.explanation:figures",
        command="explain",
        leads=True,
    ),
    "scorecard": Analysis(
        "What can be handed over?", "tfs_core.prediction.scorecards:scorecard", command="scorecard"
    ),
    "ranking": Analysis(
        "Which source helps?",
        "tfs_core.evaluation.sources:rank_sources",
        "tfs_core.plots.relevance:ranking_figures",
        command="rank",
    ),
    "next_labels": Analysis(
        "Which rows to label next?",
        "tfs_core.borrowing.labelling:next_labels",
        command="next-labels",
    ),
    "diagnosis": Analysis("What stands out?", "tfs_core.evaluation.diagnosis:diagnose"),
    "projection": Analysis(
        "How do the domains lie?",
        "tfs_core.shift.projection:project",
        "tfs_core.plots.domains:projection_figures",
    ),
    "shift": Analysis(
        "Where do they differ?",
        "tfs_core.shift.features:feature_shift",
        "tfs_core.plots.shift:figures",
        command="shift",
    ),
    "selection": Analysis(
        "Which source rows conform?",
        "tfs_core.conformal.selection:select_source",
        "tfs_core.plots.conformal:figures",
        command="pass",
    ),
    "wrapper": Analysis(
        "Which features and rows, together?",
        "tfs_core.conformal.wrapper:run_wrapper",
        "tfs_core.plots.wrapper:figures",
        command="wrapper",
    ),
    "swarm": Analysis(
        "Which features carry over?",
        "tfs_core.swarm.search:run_swarm",
        "tfs_core.plots.swarm:figures",
        command="swarm",
    ),
    "swarm_evaluation": Analysis(
        "Do the swarm's features hold up?",
        "tfs_core.swarm.experiments:evaluate_swarm",
        "tfs_core.plots.swarm:figures",
    ),
    "swarm_survey": Analysis(
        "Do different swarms agree?",
        "tfs_core.swarm.experiments:survey_swarms",
        "tfs_core.plots.swarm:figures",
    ),
    "comparison": Analysis(
        "Does transfer help?",
        "tfs_core.evaluation.comparison:compare",
        "tfs_core.plots.comparison:figures",
        command="compare",
    ),
    "label_curve": Analysis(
        "For how many labels does it help?",
        "tfs_core.evaluation.label_curve:gain_by_labels",
        "tfs_core.plots.comparison:figures",
    ),
    "reproduction": Analysis("Do the published results hold?", "tfs_core.papers.stored"),
}
