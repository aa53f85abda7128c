"""See, learn and choose the trade-off between errors and sending a case to a person."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rejectwidgets.analysis.choose import choose_threshold
    from rejectwidgets.analysis.decide import decide
    from rejectwidgets.analysis.evaluate import evaluate
    from rejectwidgets.core.costs import Costs
    from rejectwidgets.data.examples import example, true_posteriors
    from rejectwidgets.data.reading import read_table
    from rejectwidgets.deployment.deployment import Deployment
    from rejectwidgets.estimators.base import cost_scorer
    from rejectwidgets.estimators.chow_classifier import ChowClassifier
    from rejectwidgets.estimators.decision_rule import DecisionRule
    from rejectwidgets.estimators.lecture import lecture_classifiers
    from rejectwidgets.estimators.reject_classifier import RejectClassifier
    from rejectwidgets.export.code import reproducing_code
    from rejectwidgets.export.queue import review_queue
    from rejectwidgets.export.report import write_report
    from rejectwidgets.storage import load, save
    from rejectwidgets.study.comparison import compare
    from rejectwidgets.study.study import Study
    from rejectwidgets.widgets.parts.view import View
    from rejectwidgets.widgets.views.cases import Cases
    from rejectwidgets.widgets.views.comparison import Comparison
    from rejectwidgets.widgets.views.cost_editor import CostEditor
    from rejectwidgets.widgets.views.curves import Curves
    from rejectwidgets.widgets.views.explorer import RegionExplorer
    from rejectwidgets.widgets.views.exports import Exports
    from rejectwidgets.widgets.views.groups import Groups
    from rejectwidgets.widgets.views.likelihood_ratio import LikelihoodRatio
    from rejectwidgets.widgets.views.monitor import Monitor
    from rejectwidgets.widgets.views.picker import Picker
    from rejectwidgets.widgets.views.reasons import Reasons
    from rejectwidgets.widgets.views.review import Review
    from rejectwidgets.widgets.views.threshold_chooser import ThresholdChooser
    from rejectwidgets.widgets.views.trainer import Trainer
    from rejectwidgets.widgets.views.workbench import Workbench

# Each is loaded on first use, so that a script or a command pays only for what it needs.
_MODULES = {
    "Cases": "widgets.views.cases",
    "ChowClassifier": "estimators.chow_classifier",
    "Comparison": "widgets.views.comparison",
    "CostEditor": "widgets.views.cost_editor",
    "Costs": "core.costs",
    "Curves": "widgets.views.curves",
    "DecisionRule": "estimators.decision_rule",
    "Deployment": "deployment.deployment",
    "Exports": "widgets.views.exports",
    "Groups": "widgets.views.groups",
    "LikelihoodRatio": "widgets.views.likelihood_ratio",
    "Monitor": "widgets.views.monitor",
    "Picker": "widgets.views.picker",
    "Reasons": "widgets.views.reasons",
    "RegionExplorer": "widgets.views.explorer",
    "RejectClassifier": "estimators.reject_classifier",
    "Review": "widgets.views.review",
    "Study": "study.study",
    "ThresholdChooser": "widgets.views.threshold_chooser",
    "Trainer": "widgets.views.trainer",
    "View": "widgets.parts.view",
    "Workbench": "widgets.views.workbench",
    "choose_threshold": "analysis.choose",
    "compare": "study.comparison",
    "cost_scorer": "estimators.base",
    "decide": "analysis.decide",
    "evaluate": "analysis.evaluate",
    "example": "data.examples",
    "lecture_classifiers": "estimators.lecture",
    "load": "storage",
    "read_table": "data.reading",
    "reproducing_code": "export.code",
    "review_queue": "export.queue",
    "save": "storage",
    "true_posteriors": "data.examples",
    "write_report": "export.report",
}

__all__ = [
    "Cases",
    "ChowClassifier",
    "Comparison",
    "CostEditor",
    "Costs",
    "Curves",
    "DecisionRule",
    "Deployment",
    "Exports",
    "Groups",
    "LikelihoodRatio",
    "Monitor",
    "Picker",
    "Reasons",
    "RegionExplorer",
    "RejectClassifier",
    "Review",
    "Study",
    "ThresholdChooser",
    "Trainer",
    "View",
    "Workbench",
    "choose_threshold",
    "compare",
    "cost_scorer",
    "decide",
    "evaluate",
    "example",
    "lecture_classifiers",
    "load",
    "read_table",
    "reproducing_code",
    "review_queue",
    "save",
    "true_posteriors",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
