"""Fischer and Villmann's classifier, behind scikit-learn's interface."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from copy import copy
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import listed
from rejectwidgets.core.mixture.outliers import fit_detector
from rejectwidgets.core.mixture.run import HISTORY, Snapshot
from rejectwidgets.core.mixture.similarities import Similarity
from rejectwidgets.estimators.checks import check_settings, read_rows, read_training_set
from rejectwidgets.estimators.choice import choice_sentence, selection_table
from rejectwidgets.estimators.learned import Learned
from rejectwidgets.estimators.planning import WarmStart, start_run
from rejectwidgets.estimators.threads import one_thread
from rejectwidgets.notices import InputError, Notice


class Step(NamedTuple):
    """One step of training.

    Attributes
    ----------
    model : RejectClassifier
        The model as it is now, fitted. Later steps don't change it.
    stage : str
        What the run is doing, in a few words.
    progress : float
        From 0 to 1.
    """

    model: RejectClassifier
    stage: str
    progress: float


class RejectClassifier(Learned, ClassifierMixin, BaseEstimator):
    """Class-wise mixtures around labelled prototypes, which learn when to reject.

    It takes raw numeric features and scales them itself. Whatever is left at ``"auto"`` is chosen
    on held-out rows, and the model may then blend a few mixtures with a forest and boosted trees.
    By default it keeps no training row: each prototype starts as the mean of three or more.
    It knows its columns by name only where all names are text, and otherwise by position.

    Parameters
    ----------
    costs : Costs, optional
        Left out: ``Costs()``.
    similarity : str or callable, default "auto"
        How near a case is to a prototype:

        - ``"auto"``: a blend of Mahalanobis mixtures and trees. Two features, or any setting that
          fixes the mixture's size, shape, tails, temperature or prototypes, leave the trees out.
        - ``"mahalanobis"``: the mixtures alone.
        - ``"cosine"``: the angle between unscaled rows, as for embeddings.
        - ``"manhattan"``: a smooth sum of absolute differences, with a learned weight for each.
        - ``"forest"``: the share of a forest's trees in which a case and a training row have the
          same leaf. It is at least half of the model, beside mixtures that hold `prototypes_`.
        - A function of two arrays of unscaled rows, (n, d) and (m, d), that returns their (n, m)
          dissimilarities. The prototypes are then training rows.
    n_prototypes : int or "auto", default "auto"
        For each class. A number gives one mixture, never a blend.
    covariance : {"auto", "isotropic", "diagonal", "tied", "full"}, default "auto"
        One σ for all components, a σ for each component and feature, one matrix for all, or a
        matrix for each. Only ``"auto"`` also tries the features' ranks.
    component : {"auto", "gaussian", "student"}, default "auto"
        Student-t components have 8 degrees of freedom.
    temperature : float or "auto", default "auto"
        Divides the class log-densities: above 1 softens the posteriors. A number gives one
        mixture, never a blend.
    objective : {"mended", "paper"}, default "mended"
        The paper's own loss collapses, and is kept for study. With it, ``"auto"`` means one
        isotropic Gaussian a class at temperature 1, and only the prototypes and θ are learned.
    theta_init : float, optional
        Where θ starts. Left out: the Bayes value.
    learning_rate : float, default 0.05
        Adam's first step, in units of a component's own width. It falls to zero over the run.
    alpha : float, default 20.0
        How sharply the soft maximum picks a label.
    zeta : float or "auto", default "auto"
        The width of the soft reject step. ``"auto"`` is θ*/8, and at most 0.05.
    batch_size : int, None or "auto", default "auto"
        Rows for each update: 1 is online, None is all of them, and ``"auto"`` is 256.
    max_epochs : int or "auto", default "auto"
        Training stops sooner once held-out rows gain nothing. ``"auto"`` is 39 on a small table,
        and fewer on a large one.
    neural_gas : bool, default False
        Whether a class's prototypes share each case by their rank in distance, early in training.
    outlier_rate : float, optional
        Also reject the cases that are far from every prototype, at this false-alarm rate. With n
        rows, no rate below 1 / (n + 1) can be met.
    prototypes_init : dict, optional
        From each class to its first prototypes: one row or several, in the caller's units.
    learn_prototypes : bool, default True
        False leaves the prototypes and their priors where they start.
    sigma : float, optional
        A fixed width for isotropic components, in the caller's units. With it, ``"auto"`` means
        Gaussians at temperature 1.
    warm_start : bool, default False
        Whether a fitted model trains on from its present mixtures, with no new choice of them.
        Its trees are grown afresh. The weights of a finished blend stay as they are.
    n_jobs : int, optional
        How many candidates joblib trains at once. The model is the same for any number.
    verbose : bool, default False
        Whether `fit` shows a progress bar.
    random_state : int, RandomState or None, default None

    Attributes
    ----------
    classes_ : ndarray of shape (K,)
    theta_ : float
        A case is rejected when its doubt exceeds this.
    prototypes_ : ndarray of shape (M, n_features)
        In the caller's units.
    prototype_labels_ : ndarray of shape (M,)
    history_ : DataFrame
        The state before training, then the best mixture after each of several candidates, then the
        chosen model after each round: ``loss`` and ``train_cost`` on up to 500 training rows,
        ``theta``, and ``held_out_cost``, which the selection has seen.
    selection_ : DataFrame
        A row for each candidate, with its held-out ``log_loss`` and its ``share`` of the model.
        Trees, and the mixtures that were tried beside them, may be judged on more rows.
    choice_ : str
        What was chosen, in a sentence.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = rw.RejectClassifier(rw.Costs(reject=0.1), random_state=0).fit(X, y)
    >>> model.decide(X[:2])["label"].tolist()
    [0, 0]
    """

    def __init__(
        self,
        costs: Costs | None = None,
        *,
        similarity: Similarity = "auto",
        n_prototypes: int | str = "auto",
        covariance: str = "auto",
        component: str = "auto",
        temperature: float | str = "auto",
        objective: str = "mended",
        theta_init: float | None = None,
        learning_rate: float = 0.05,
        alpha: float = 20.0,
        zeta: float | str = "auto",
        batch_size: int | str | None = "auto",
        max_epochs: int | str = "auto",
        neural_gas: bool = False,
        outlier_rate: float | None = None,
        prototypes_init: Mapping[Any, ArrayLike] | None = None,
        learn_prototypes: bool = True,
        sigma: float | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.costs = costs
        self.similarity = similarity
        self.n_prototypes = n_prototypes
        self.covariance = covariance
        self.component = component
        self.temperature = temperature
        self.objective = objective
        self.theta_init = theta_init
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.zeta = zeta
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.neural_gas = neural_gas
        self.outlier_rate = outlier_rate
        self.prototypes_init = prototypes_init
        self.learn_prototypes = learn_prototypes
        self.sigma = sigma
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def _validate_params(self) -> None:
        check_settings(self.get_params(deep=False))

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Train to the end. If that fails, the model stays as it was.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n, n_features)
        y : array-like of shape (n,)
            Labels of any type.
        groups : array-like of shape (n,), optional
            Rows of one group, such as a patient's, stay together in every inner fold.
        time : array-like of shape (n,), optional
            Numbers or dates. Inner folds then predict later rows from earlier ones only.
        sample_weight : array-like of shape (n,), optional
            How much each row counts, in the priors and in every loss. Only their ratios matter.

        Returns
        -------
        self
        """
        steps = self.fit_steps(X, y, groups=groups, time=time, sample_weight=sample_weight)
        (last,) = deque(_with_bar(steps) if self.verbose else steps, maxlen=1)
        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update(vars(last.model))
        return self

    def fit_steps(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Iterator[Step]:
        """Train a step at a time, leaving this object as it is.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n, n_features)
        y : array-like of shape (n,)
        groups, time, sample_weight : array-like of shape (n,), optional
            As in `fit`.

        Yields
        ------
        Step
            With `model`, `stage` and `progress`. The first model is the state before training,
            and the last is the one that `fit` gives.
        """
        self._validate_params()
        base, warm = copy(self), bool(self.warm_start) and hasattr(self, "classes_")
        rows = read_rows(base, X, reset=not warm).astype(float, copy=False)
        data = read_training_set(rows, y, groups, time, sample_weight)
        base.classes_ = data.classes
        if warm and base.classes_.tolist() != self.classes_.tolist():
            found, known = listed(base.classes_), listed(self.classes_)
            cause = f"y has the classes {found}, but the model was fitted on {known}."
            remedy = "Give rows of those classes, or {warm_start}."
            raise InputError(Notice("classes", cause, remedy, {"warm_start": False}))
        seed, rate = check_random_state(self.random_state).randint(2**31 - 1), self.outlier_rate
        earlier = WarmStart(self._blend, self.theta_, self._finished, self._moved) if warm else None
        states = start_run(SimpleNamespace(**self.get_params(deep=False)), data, seed, earlier)
        base._detector = None
        if rate is not None:
            with one_thread():
                base._detector = fit_detector(data.rows, data.splitter, data.weights, rate, seed)
        while True:
            with one_thread():
                state = next(states, None)
            if state is None:
                return
            yield Step(base._at(state, warm=warm), state.stage, state.progress)

    def _at(self, state: Snapshot, *, warm: bool) -> Self:
        model, history = copy(self), np.array(state.history)
        model._blend, model.theta_ = state.blend, state.theta
        model._finished = state.progress == 1 or (warm and self._finished)
        model._moved = self._moved if warm and state.progress < 1 else ()
        if warm:
            history = np.vstack([self.history_.to_numpy(), history])
        else:
            model.selection_ = selection_table(state)
            model.choice_ = choice_sentence(state)
        model.history_ = pd.DataFrame(history, columns=list(HISTORY))
        return model

    def _checked_rows(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return read_rows(self, X, reset=False)

    @property
    def prototypes_(self) -> np.ndarray:
        """The prototypes, in the caller's units."""
        check_is_fitted(self)
        return self._blend.prototypes()

    @property
    def prototype_labels_(self) -> np.ndarray:
        """The class of each prototype."""
        check_is_fitted(self)
        return self.classes_[self._blend.labels()]

    def nearest_prototypes(self, X: ArrayLike) -> np.ndarray:
        """Find each class's prototype that is most like each row.

        In a blend, they are those of the mixture that was chosen first.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n, K)
            Rows of `prototypes_`, in the order of `classes_`.
        """
        rows = self._rows(X)
        return self._blend.nearest(rows)

    def ellipses(self, basis: np.ndarray) -> np.ndarray:
        """Return the covariance of each prototype's component, as seen in a plane.

        Parameters
        ----------
        basis : ndarray of shape (n_features, 2)
            Maps a row, in the caller's units, to the plane's coordinates.

        Returns
        -------
        ndarray of shape (M, 2, 2)
        """
        check_is_fitted(self)
        return self._blend.ellipses(basis)

    def prototype_weights(self) -> np.ndarray:
        """Return each prototype's share of all the prototypes' weight.

        Returns
        -------
        ndarray of shape (M,)
            It sums to 1.
        """
        check_is_fitted(self)
        return self._blend.shares()

    def with_prototype(self, index: int, position: ArrayLike) -> Self:
        """Return a copy of the model with one prototype moved. A warm start brings it back.

        Parameters
        ----------
        index : int
            A row of `prototypes_`.
        position : array-like of shape (n_features,)
            In the caller's units.

        Returns
        -------
        RejectClassifier
        """
        shape = self.prototypes_.shape
        if not 0 <= index < shape[0] or np.shape(position) != shape[1:]:
            cause = f"The model has {shape[0]} prototypes of {shape[1]} features."
            remedy = f"Give an index below {shape[0]}, and a position of {shape[1]} numbers."
            raise InputError(Notice("prototype", cause, remedy))
        moved = copy(self)
        moved._blend = self._blend.with_prototype(index, np.asarray(position, dtype=float))
        moved._moved = tuple(sorted({*self._moved, int(index)}))
        return moved


def _with_bar(steps: Iterator[Step]) -> Iterator[Step]:
    with tqdm(total=100, bar_format="{percentage:3.0f}%|{bar:20}| {elapsed} {desc}") as bar:
        for step in steps:
            bar.set_description_str(step.stage, refresh=False)
            bar.update(round(100 * step.progress) - bar.n)
            yield step
