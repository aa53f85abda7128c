"""Free text: the class scores of a logistic regression on its words' TF-IDF."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.columns.column import Cell, learns_gaps
from rejectwidgets.columns.matching import is_mark
from rejectwidgets.columns.profile import Profile
from rejectwidgets.columns.rarity import FEW_ROWS, is_rare
from rejectwidgets.columns.target import Target
from rejectwidgets.columns.words import STAND_IN, Words, dtype_of, factorized
from rejectwidgets.core.labels import plain
from rejectwidgets.core.splits import Fold
from rejectwidgets.data.reading.cells import tidy
from rejectwidgets.data.reading.origin import Origin
from rejectwidgets.data.values import text_of

if TYPE_CHECKING:  # a rule with no text never loads them
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

# Saved vocabularies depend on these two. Chinese and Japanese are cut into characters.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+"
MAX_TERMS, MAX_COEFFICIENTS = 50_000, 1_000_000
MAX_PHRASES = 16  # so few different texts are categories
NAME_WORDS = 3  # at most
INVERSE_PENALTIES = (1.0, 10.0, 100.0)
ENOUGH_HELD_OUT = 1500  # rows, to choose the penalty and the terms by


@dataclass(frozen=True, eq=False, kw_only=True)
class Text(Words):
    """Keeps no text, and no rare word. So a text may have no word that it knows."""

    terms: tuple[str, ...] = ()  # words, and perhaps pairs of them
    idf: np.ndarray = field(default_factory=lambda: np.empty(0))  # (terms,)
    coefficients: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # (terms, scores)
    score_names: tuple[str, ...] = ()
    mean_scores: tuple[float, ...] = ()  # those of a typical row
    kind = "text"
    faults = ("missing",)

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        """Tell whether a column is better read by its words than whole."""
        codes, values = factorized(cells)
        counts = np.bincount(codes + 1)
        if np.count_nonzero(counts) <= MAX_PHRASES or (counts == 1).sum() < 0.01 * len(cells):
            return False
        some = [value for value in values[:: len(values) // 1000 + 1] if isinstance(value, str)]
        n_words = np.mean([len(re.findall(_WORD, text)) for text in some] or 0)
        are_names = counts[counts < FEW_ROWS].sum() < len(cells) / 2  # such as "Shop 7", repeated
        return bool(n_words >= (NAME_WORDS + 1 if are_names else 2))

    @classmethod
    def fit(cls, cells: pd.Series, origin: Origin, encodes: bool) -> Self:
        codes, values = factorized(cells)
        n_missing = int((codes < 0).sum())
        n_blank = int(np.array([*map(is_mark, values), True])[codes].sum())
        counts = (len(cells) - n_missing, n_missing)
        return cls(
            name=plain(cells.name),
            dtype=dtype_of(cells),
            marks=tuple(mark for mark in origin.missing if mark not in values),
            has_gaps=learns_gaps(n_blank, len(cells), encodes),
            profile=Profile(n_rows=len(cells), missing=n_blank, counts=counts),
        )

    def _match(self, value: object, unit: str) -> object:
        text = tidy(f"{text_of(value)} {unit}") if value != "" else ""
        if not is_mark(text):
            return text
        return None if self.profile and self.profile.counts[-1] else ""  # a vectoriser takes no NaN

    def check(self, cells: pd.Series) -> np.ndarray:
        codes, texts = _distinct_texts(cells)
        return np.array([self._cell(text) for text in texts], np.int8)[codes]

    def _cell(self, text: str) -> np.int8 | Cell:
        if not text:
            return self._blank()
        if not self.terms or text == STAND_IN:
            return Cell.KNOWN
        words = (word[0] for word in re.finditer(_WORD, text.lower()))
        return Cell.UNSEEN if self._vocabulary.isdisjoint(words) else Cell.KNOWN

    def count(self, cells: pd.Series) -> tuple[int, int, int]:
        return int((cells.isna() | (cells == "")).sum()), 0, 0

    def from_keys(self, keys: np.ndarray) -> ArrayLike:
        return np.where(np.isnan(keys), "", STAND_IN)

    def with_encoding(
        self, cells: pd.Series, target: Target, max_one_hot: int, keep_nan: bool
    ) -> tuple[Self, np.ndarray]:
        codes, distinct = _distinct_texts(cells)
        texts = [distinct[code] for code in codes]
        if not (vocabularies := _vocabularies(texts, len(target.outputs))):
            return self, np.empty((len(codes), 0))
        n_judges = max(1, round(len(target.folds) * ENOUGH_HELD_OUT / len(codes)))
        tried = []
        for terms in vocabularies:
            vectoriser = _vectoriser_of(terms)
            X = vectoriser.fit_transform(texts)
            for C in INVERSE_PENALTIES:
                loss = sum(_held_out_loss(X, target, fold, C) for fold in target.folds[-n_judges:])
                tried.append((loss, C, X, terms, vectoriser.idf_))
        _, C, X, terms, idf = min(tried, key=lambda trial: trial[0])
        cross_fitted = np.zeros((len(codes), len(target.outputs)))
        for fold in target.folds:
            model = _regression(X, target, fold.train, C)
            cross_fitted[fold.held_out] = X[fold.held_out] @ _coefficients(model, target)
        return replace(
            self,
            terms=terms,
            idf=idf,
            coefficients=_coefficients(_regression(X, target, np.arange(len(codes)), C), target),
            score_names=tuple(f"for {output}" for output in target.outputs),
            mean_scores=tuple(cross_fitted.mean(axis=0).tolist()),
        ), cross_fitted

    def titles(self, name: str) -> list[str]:
        return [f"{name} (score {score})" for score in self.score_names]

    def encode(self, cells: pd.Series, keep_nan: bool) -> np.ndarray:
        if not self.terms:
            return np.empty((len(cells), 0))
        codes, texts = _distinct_texts(cells)
        scores = self._fitted_vectoriser.transform(texts) @ self.coefficients
        if STAND_IN in texts:
            scores[texts.index(STAND_IN)] = self.mean_scores
        return scores[codes]

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(self.terms)

    @cached_property
    def _fitted_vectoriser(self) -> TfidfVectorizer:
        vectoriser = _vectoriser_of(self.terms)
        vectoriser.idf_ = self.idf
        return vectoriser


def _distinct_texts(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, values = factorized(cells)
    return codes + 1, ["", *map(text_of, values)]


def _vocabularies(texts: list[str], n_scores: int) -> list[tuple[str, ...]]:
    """Return the words, and the words with their pairs, that are not rare."""
    fewest = 1 + int(is_rare(np.arange(1, FEW_ROWS), len(texts)).sum())
    most, found = min(MAX_TERMS, MAX_COEFFICIENTS // n_scores), []
    for longest in (1, 2):
        with suppress(ValueError):  # no term is left
            fitted = _vectoriser(longest, min_df=fewest, max_features=most).fit(texts)
            found.append(tuple(fitted.get_feature_names_out()))
    return found


def _vectoriser_of(terms: tuple[str, ...]) -> TfidfVectorizer:
    return _vectoriser(2 if any(" " in term for term in terms) else 1, vocabulary=terms)


def _vectoriser(longest: int, **settings: Any) -> TfidfVectorizer:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(
        token_pattern=_WORD, ngram_range=(1, longest), sublinear_tf=True, **settings
    )


def _regression(X: csr_matrix, target: Target, rows: np.ndarray, C: float) -> LogisticRegression:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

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


def _held_out_loss(X: csr_matrix, target: Target, fold: Fold, C: float) -> float:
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
