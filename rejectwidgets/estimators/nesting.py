"""Looking inside pipelines, searches and other estimators that wrap an estimator."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


_WRAPPERS = ("BaseSearchCV", "CalibratedClassifierCV", "ChowClassifier", "Adapter")


def is_a(estimator: object, *names: str) -> bool:
    """As `isinstance`, for classes of scikit-learn's or ours, which it needn't import."""
    return any(
        kind.__name__ in names and kind.__module__.startswith(("sklearn.", "rejectwidgets."))
        for kind in type(estimator).__mro__
    )


def library_of(estimator: BaseEstimator) -> str | None:
    """Name the boosting library that an estimator comes from, without importing any."""
    modules = (kind.__module__.partition(".")[0] for kind in type(estimator).__mro__)
    return next((name for name in modules if name in ("lightgbm", "xgboost", "catboost")), None)


def nested(estimator: BaseEstimator) -> Iterator[BaseEstimator]:
    """Yield an estimator, and every estimator among its settings."""
    yield estimator
    for value in estimator.get_params(deep=True).values():
        if hasattr(value, "get_params") and not isinstance(value, type):
            yield value


def wrapped(estimator: BaseEstimator) -> BaseEstimator | None:
    """Return the classifier to which a wrapper hands its rows unchanged, or None.

    The fitted one, where there is one.
    """
    if is_a(estimator, "FrozenEstimator"):
        return estimator.estimator
    if hasattr(estimator, "calibrated_classifiers_"):
        return estimator.calibrated_classifiers_[0].estimator
    if is_a(estimator, "Pipeline"):
        return estimator[0] if len(estimator) == 1 else None
    if not is_a(estimator, *_WRAPPERS):
        return None
    names = ("best_estimator_", "estimator_", "estimator")
    return next(getattr(estimator, name) for name in names if hasattr(estimator, name))


def innermost(estimator: BaseEstimator) -> BaseEstimator:
    """Return the last estimator that gets the rows as they were given."""
    inner = wrapped(estimator)
    return estimator if inner is None else innermost(inner)


def takes_nan(estimator: BaseEstimator) -> bool:
    """Tell whether a model learns from NaN, or fills it in by a step of its own."""
    estimator = innermost(estimator)
    if not is_a(estimator, "Pipeline"):
        tags = getattr(estimator, "__sklearn_tags__", None)
        return bool(library_of(estimator) or (tags and tags().input_tags.allow_nan))
    for _, step in estimator.steps:
        if step not in (None, "passthrough") and not takes_nan(step):
            return False
        if type(step).__name__.endswith("Imputer"):
            break
    return True


def takes_text(estimator: BaseEstimator) -> bool:
    """Tell whether a model begins with a vectoriser, which reads one column of texts."""
    estimator = innermost(estimator)
    if is_a(estimator, "Pipeline"):
        return takes_text(estimator[0])
    if is_a(estimator, "FeatureUnion"):
        return any(takes_text(member) for _, member in estimator.transformer_list)
    return is_a(estimator, "CountVectorizer", "HashingVectorizer")


def final_step(estimator: BaseEstimator, X: Any = None) -> tuple[BaseEstimator, Any]:
    """Return the estimator that ends a pipeline or a search, and `X` as it reaches it."""
    if hasattr(estimator, "best_estimator_"):
        return final_step(estimator.best_estimator_, X)
    if is_a(estimator, "Pipeline"):
        if X is not None and len(estimator) > 1:
            X = estimator[:-1].transform(X)
        return final_step(estimator[-1], X)
    return estimator, X
