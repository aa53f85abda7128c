"""See, learn and choose the trade-off between errors and sending a case to a person."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rejectwidgets.analysis.decide import decide
from rejectwidgets.analysis.evaluate import evaluate
from rejectwidgets.analysis.threshold import choose_threshold
from rejectwidgets.core.costs import Costs
from rejectwidgets.data.examples import example, true_posteriors
from rejectwidgets.data.reading import read_table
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
    from rejectwidgets.widgets.cases import Cases
    from rejectwidgets.widgets.comparison import Comparison
    from rejectwidgets.widgets.cost_editor import CostEditor
    from rejectwidgets.widgets.curves import Curves
    from rejectwidgets.widgets.explorer import RegionExplorer
    from rejectwidgets.widgets.exports import Exports
    from rejectwidgets.widgets.likelihood_ratio import LikelihoodRatio
    from rejectwidgets.widgets.picker import Picker
    from rejectwidgets.widgets.threshold_chooser import ThresholdChooser
    from rejectwidgets.widgets.trainer import Trainer
    from rejectwidgets.widgets.view import View
    from rejectwidgets.widgets.workbench import Workbench

# Loaded on first use, so that a scoring script doesn't pay for ipywidgets and bqplot.
_WIDGET_MODULES = {
    "Cases": "cases",
    "Comparison": "comparison",
    "CostEditor": "cost_editor",
    "Curves": "curves",
    "Exports": "exports",
    "LikelihoodRatio": "likelihood_ratio",
    "Picker": "picker",
    "RegionExplorer": "explorer",
    "ThresholdChooser": "threshold_chooser",
    "Trainer": "trainer",
    "View": "view",
    "Workbench": "workbench",
}

__all__ = [
    "Cases",
    "ChowClassifier",
    "Comparison",
    "CostEditor",
    "Costs",
    "Curves",
    "DecisionRule",
    "Exports",
    "LikelihoodRatio",
    "Picker",
    "RegionExplorer",
    "RejectClassifier",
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
