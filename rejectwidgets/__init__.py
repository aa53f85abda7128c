"""See, learn and choose the trade-off between errors and sending a case to a person."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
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

# Loaded on first use, so that a scoring script doesn't pay for ipywidgets and bqplot.
_WIDGET_MODULES = {
    "Cases": "views.cases",
    "Comparison": "views.comparison",
    "CostEditor": "views.cost_editor",
    "Curves": "views.curves",
    "Exports": "views.exports",
    "Groups": "views.groups",
    "LikelihoodRatio": "views.likelihood_ratio",
    "Monitor": "views.monitor",
    "Picker": "views.picker",
    "Reasons": "views.reasons",
    "RegionExplorer": "views.explorer",
    "Review": "views.review",
    "ThresholdChooser": "views.threshold_chooser",
    "Trainer": "views.trainer",
    "View": "parts.view",
    "Workbench": "views.workbench",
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
    if name not in _WIDGET_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.widgets.{_WIDGET_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
