"""Free text: the class scores of a logistic regression on its words' TF-IDF."""

from __future__ import annotations

import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from rejectwidgets.core.labels import plain
from rejectwidgets.core.splits import Fold
from rejectwidgets.data.encoding.categories import MISSING, distinct_texts
from rejectwidgets.data.encoding.target import Target

# Saved vocabularies depend on these two. Chinese and Japanese are cut into characters.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+"
MAX_TERMS, MAX_COEFFICIENTS = 50_000, 1_000_000
MAX_PHRASES = 16  # so few different texts are categories
INVERSE_PENALTIES = (1.0, 10.0, 100.0)
ENOUGH_HELD_OUT = 1500  # rows, to choose the penalty and the terms by


@dataclass(frozen=True, eq=False)
class Text:
    """A text with no known term scores zero."""

    name: Any
    terms: tuple[str, ...]  # words, and perhaps pairs of them
    idf: np.ndarray  # (terms,)
    coefficients: np.ndarray  # (terms, scores)
    score_names: tuple[str, ...]
    kind = "text"

    @classmethod
    def fit(cls, column: pd.Series, target: Target) -> tuple[Text, np.ndarray]:
        """Learn from a column that has words. With it come the rows' cross-fitted scores."""
        codes, texts = distinct_texts(column)
        most = min(MAX_TERMS, MAX_COEFFICIENTS // len(target.outputs))
        n_judges = max(1, round(len(target.folds) * ENOUGH_HELD_OUT / len(codes)))
        tried = []
        for longest in (1, 2):
            vectoriser = _vectoriser(longest, max_features=most)
            X = vectoriser.fit_transform([texts[code] for code in codes])
            for C in INVERSE_PENALTIES:
                loss = sum(_held_out_loss(X, target, fold, C) for fold in target.folds[-n_judges:])
                tried.append((loss, C, X, vectoriser))
        _, C, X, vectoriser = min(tried, key=lambda trial: trial[0])
        cross_fitted = np.zeros((len(codes), len(target.outputs)))
        for fold in target.folds:
            model = _regression(X, target, fold.train, C)
            cross_fitted[fold.held_out] = X[fold.held_out] @ _coefficients(model, target)
        coefficients = _coefficients(_regression(X, target, np.arange(len(codes)), C), target)
        terms = tuple(vectoriser.get_feature_names_out())
        names = tuple(f"for {output}" for output in target.outputs)
        return cls(plain(column.name), terms, vectoriser.idf_, coefficients, names), cross_fitted

    def titles(self, name: str) -> list[str]:
        return [f"{name} (score {score})" for score in self.score_names]

    def transform(self, column: pd.Series, keep_nan: bool = False) -> np.ndarray:
        codes, texts = distinct_texts(column)
        return (self._fitted_vectoriser.transform(texts) @ self.coefficients)[codes]

    def inverse_transform(self, block: np.ndarray) -> Any:
        return np.full(len(block), None)

    @cached_property
    def _fitted_vectoriser(self) -> TfidfVectorizer:
        longest = 2 if any(" " in term for term in self.terms) else 1
        vectoriser = _vectoriser(longest, vocabulary=self.terms)
        vectoriser.idf_ = self.idf
        return vectoriser


def is_free_text(counts: pd.Series) -> bool:
    """Tell from its values' counts whether a column is better read by its words than whole."""
    if len(counts) <= MAX_PHRASES or (counts == 1).sum() < 0.01 * counts.sum():
        return False
    some = counts.index[:: len(counts) // 1000 + 1].drop(MISSING, errors="ignore")
    return bool(np.mean([len(re.findall(_WORD, text)) for text in some]) >= 2)


def _vectoriser(longest: int, **settings: Any) -> TfidfVectorizer:
    return TfidfVectorizer(
        token_pattern=_WORD, ngram_range=(1, longest), sublinear_tf=True, **settings
    )


def _regression(X: Any, target: Target, rows: np.ndarray, C: float) -> LogisticRegression:
    # At the default tolerance it stops so early that a processor's rounding changes the scores.
    model = LogisticRegression(C=C, solver="newton-cg", tol=1e-10)
    with warnings.catch_warnings():
        # The last digits may be out of reach, and many classes on few rows are still classes.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        return model.fit(X[rows], target.truth[rows], target.weights[rows])


def _coefficients(model: LogisticRegression, target: Target) -> np.ndarray:
    """Return those (terms, scores) of all the classes; one that the model never saw gets zeros."""
    binary = len(model.classes_) == 2
    seen = np.vstack([-model.coef_ / 2, model.coef_ / 2]) if binary else model.coef_
    coefficients = np.zeros((seen.shape[1], len(target.names)))
    coefficients[:, model.classes_] = seen.T
    return np.diff(coefficients) if len(target.names) == 2 else coefficients


def _held_out_loss(X: Any, target: Target, fold: Fold, C: float) -> float:
    """Return the log-loss at the best temperature, since the classifier will set its own."""
    model, rows = _regression(X, target, fold.train, C), fold.held_out
    rows = rows[np.isin(target.truth[rows], model.classes_)]
    if not len(rows):
        return 0.0
    logs = np.log(np.maximum(model.predict_proba(X[rows]), 1e-300))
    log_priors = np.log(target.shares[model.classes_])
    logits = log_priors + np.geomspace(0.3, 10, 24)[:, None, None] * (logs - log_priors)
    at_truth = logits[:, np.arange(len(rows)), model.classes_.searchsorted(target.truth[rows])]
    return float(((np.logaddexp.reduce(logits, axis=2) - at_truth) @ target.weights[rows]).min())
