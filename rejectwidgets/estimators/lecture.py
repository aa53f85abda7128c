"""The classifiers on offer beside our own, set up to run on any numeric table."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.utils import _safe_indexing

from rejectwidgets.estimators.reject_classifier import RejectClassifier


def lecture_classifiers(random_state: int | None = None) -> dict[str, Pipeline]:
    """Return the classical classifiers, unfitted, by name.

    Each is a scikit-learn pipeline that scales its features, with fixed, untuned settings. Least
    squares and the SVM give no probabilities: `ChowClassifier` calibrates them.

    Parameters
    ----------
    random_state : int, optional

    Returns
    -------
    dict of str to Pipeline
        ``"Least squares"`` (regularised), ``"LDA"``, ``"QDA"``, ``"Kernel discriminant"``,
        ``"Logistic regression"``, ``"Basis functions"`` (splines), ``"SVM"``, ``"MLP"`` and
        ``"Deep network"``.

    Examples
    --------
    >>> rows = rw.example("two_gaussians", n_rows=300)
    >>> X, y = rows[["x1", "x2"]], rows["label"]
    >>> lda = rw.lecture_classifiers()["LDA"].fit(X, y)
    >>> lda.predict_proba(X).shape
    (300, 2)
    """

    def network(*layers: int) -> MLPClassifier:
        return MLPClassifier(
            layers,
            alpha=0.3,
            learning_rate_init=0.005,
            tol=1e-3,
            max_iter=500,
            random_state=random_state,
        )

    steps = {
        "Least squares": [RidgeClassifier()],
        "LDA": [LinearDiscriminantAnalysis()],
        "QDA": [RegularisedQDA(solver="eigen", covariance_estimator=RidgeCovariance(), tol=0.0)],
        "Kernel discriminant": [
            SmallTableNystroem(random_state=random_state),
            LinearDiscriminantAnalysis(solver="lsqr", covariance_estimator=RidgeCovariance()),
        ],
        "Logistic regression": [LogisticRegression(max_iter=1000)],
        "Basis functions": [
            SplineTransformer(n_knots=6),
            StandardScaler(),
            LogisticRegression(max_iter=1000),
        ],
        # Among many classes SVC's own scores are votes, which calibrate badly; these are margins.
        "SVM": [OneVsRestClassifier(SVC())],
        "MLP": [network(32)],
        "Deep network": [network(64, 64, 64)],
    }
    return {name: make_pipeline(StandardScaler(), *rest) for name, rest in steps.items()}


def offered_classifiers(random_state: int | None = None) -> dict[str, BaseEstimator]:
    """Return what the model picker offers: the classical classifiers, and two of trees."""
    return {
        **lecture_classifiers(random_state),
        # Its early stopping would draw held-out rows with no regard for groups or time.
        "Gradient boosting": HistGradientBoostingClassifier(
            learning_rate=0.05, l2_regularization=1, early_stopping=False, random_state=random_state
        ),
        "Random forest": RandomForestClassifier(random_state=random_state),
    }


def objective_classifiers(random_state: int | None = None) -> dict[str, BaseEstimator]:
    """Return the paper's model, one round Gaussian a class, under each of the two objectives."""
    model = RejectClassifier(n_prototypes=1, covariance="isotropic", component="gaussian")
    model.set_params(max_epochs=150, random_state=random_state)
    return {
        "Paper's objective": clone(model).set_params(objective="paper"),
        "Mended objective": model,
    }


class SmallTableNystroem(Nystroem):
    """Nystroem that takes all the rows of a small table as its basis, without a warning."""

    def fit(self, X: Any, y: Any = None) -> Self:
        asked = self.n_components
        self.set_params(n_components=min(asked, len(X)))
        return super().fit(X, y).set_params(n_components=asked)


class RidgeCovariance(BaseEstimator):
    """A class's covariance as if it had one more row of unit scatter, so never singular."""

    def fit(self, X: np.ndarray) -> Self:
        centred = X - X.mean(axis=0)
        self.covariance_ = (centred.T @ centred + np.eye(X.shape[1])) / (len(X) + 1)
        return self


class RegularisedQDA(QuadraticDiscriminantAnalysis):
    """QDA that counts a class's only row twice, where scikit-learn's would refuse it."""

    def fit(self, X: Any, y: Any) -> Self:
        _, first, counts = np.unique(y, return_index=True, return_counts=True)
        rows = np.append(np.arange(len(y)), first[counts == 1])
        return super().fit(_safe_indexing(X, rows), np.asarray(y)[rows])
