"""A RejectClassifier from a file. scikit-learn takes longer to load than most tables to decide."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rejectwidgets.estimators.checks import SETTINGS, check_settings, read_rows
from rejectwidgets.estimators.learned import Learned

if TYPE_CHECKING:
    from rejectwidgets.estimators.reject_classifier import RejectClassifier


class Stored(Learned):
    """Has a RejectClassifier's attributes and scores as it does. Users only get the `estimator`."""

    def __init__(self, **settings: Any) -> None:
        if unknown := sorted(settings.keys() - SETTINGS):
            raise TypeError(f"it has the unknown settings {unknown}")
        check_settings(settings)
        self.__dict__.update(settings)

    @cached_property
    def estimator(self) -> "RejectClassifier":
        from rejectwidgets.estimators.reject_classifier import RejectClassifier

        model = RejectClassifier()
        model.__dict__.update(vars(self))
        return model

    def _checked_rows(self, X: ArrayLike) -> np.ndarray:
        return read_rows(self.estimator, X, reset=False)


def as_estimator(classifier: Any) -> Any:
    return classifier.estimator if isinstance(classifier, Stored) else classifier
