"""See, learn and choose the trade-off between errors and sending a case to a person."""

from rejectwidgets.analysis.decide import decide
from rejectwidgets.analysis.evaluate import evaluate
from rejectwidgets.core.costs import Costs
from rejectwidgets.data.examples import example, true_posteriors
from rejectwidgets.estimators.base import cost_scorer

__all__ = [
    "Costs",
    "cost_scorer",
    "decide",
    "evaluate",
    "example",
    "true_posteriors",
]
