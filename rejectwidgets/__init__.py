"""See, learn and choose the trade-off between errors and sending a case to a person."""

from rejectwidgets.analysis.decide import decide
from rejectwidgets.analysis.evaluate import evaluate
from rejectwidgets.analysis.threshold import choose_threshold
from rejectwidgets.core.costs import Costs
from rejectwidgets.data.examples import example, true_posteriors
from rejectwidgets.data.reading import read_table
from rejectwidgets.estimators.base import cost_scorer
from rejectwidgets.estimators.chow_classifier import ChowClassifier
from rejectwidgets.estimators.lecture import lecture_classifiers

__all__ = [
    "ChowClassifier",
    "Costs",
    "choose_threshold",
    "cost_scorer",
    "decide",
    "evaluate",
    "example",
    "lecture_classifiers",
    "read_table",
    "true_posteriors",
]
