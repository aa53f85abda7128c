"""`compare`: a table of several models on one study's rows and costs."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.report import cost_difference
from rejectwidgets.analysis.threshold import Kind
from rejectwidgets.core.labels import listed
from rejectwidgets.study.confidence import calibrated_scores
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.rivals import (
    IN_USE,
    Result,
    Rivals,
)
from rejectwidgets.study.study import Study, check_study

FIGURES = ["cost", "coverage", "risk", "aurc", "auc"]


def compare(
    study: Study,
    models: Mapping[str, Any] | Iterable[str] | None = None,
    *,
    baseline: str | None = None,
    part: str = "test",
    folds: int | None = None,
    fees: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """Train several models on a study's train rows, and report on each at its costs. Blocks.

    The study is not changed. Each model gets the θ that it would have as the study's model: that
    of an adopted capacity or guarantee, else its own, else the Bayes value. A `DecisionRule`
    decides as it would in use, by its own costs, priors and θ, and is charged the study's costs.

    Parameters
    ----------
    study : Study
        Its own model, once trained, comes first as ``"This study"``, at the study's θ.
    models : {name: model} or list of names, optional
        A model is an unfitted classifier, a fitted one that never saw the study's tuning and test
        rows, probabilities or confidence scores for all the study's rows, or another `Study` of
        them. A list picks from the default, ``"RejectClassifier"`` and the names in
        `lecture_classifiers`, and from ``"Gradient boosting"``, ``"Random forest"``,
        ``"Paper's objective"`` and ``"Mended objective"``.
    baseline : str, optional
        The model that the differences are from. Left out: the study's `baseline`, which is
        called ``"Rule in use"``, else the first.
    part : {"train", "tuning", "test", "all"}, default "test"
        The rows to report on.
    folds : int, optional
        Cross-validate every model, the study's own too. Left out: as the study divides its rows.
    fees : {name: float}, optional
        What one call of each named model costs, ``"This study"`` too. It is added to every case.

    Returns
    -------
    DataFrame
        A row a model: ``theta``, ``cost``, ``coverage``, ``risk``, ``aurc``, ``auc``, the
        ``difference`` in cost, and its paired 95% interval from ``low`` to ``high``. A column
        ``note`` appears where a model failed, could not keep an adopted constraint, or decides
        as the baseline does. With `fees` come ``fee`` and ``cheapest_at``: the ranges of the cost
        of an error (of the dearest, for a matrix) in which the model wins, with every θ set anew.

    Examples
    --------
    >>> grade = [1, 2, 3, 4, 5] * 40
    >>> small, large = (rw.Study.from_confidence([g > n for g in grade], grade) for n in (3, 1))
    >>> rw.compare(small, {"large": large}, fees={"large": 0.01})["cost"].idxmin()
    'large'
    """
    if folds not in (None, check_study(study).dataset.partition.folds):
        study = _cross_validated(study, folds)
        if isinstance(models, Mapping):
            trained = {k: m for k, m in models.items() if isinstance(m, Study) and m.dataset.trains}
            models = {**models, **{k: _cross_validated(m, folds) for k, m in trained.items()}}
    rivals = Rivals(study, models, fees)
    study.dataset.positions(part)  # a wrong name is refused before the training
    if baseline not in (None, *rivals.names):
        raise ValueError(f"baseline is {baseline!r}. Choose from {listed(rivals.names)}.")
    for name in tqdm(rivals.waiting, unit="model", leave=False, delay=2, disable=None):
        rivals.train(name)
    table = tabulate(rivals.results(rivals.names, part), baseline)
    if fees is not None and table["cost"].notna().any():
        winners = rivals.winners(rivals.names, part)
        table.insert(1, "fee", [rivals.fees.get(name, 0.0) for name in table.index])
        table["cheapest_at"] = [winners.of(name) for name in table.index]
    return table


def _cross_validated(study: Study, folds: int) -> Study:
    """Return the same study under cross-validation, trained again if it was trained."""
    state, dataset = study.state, study.state.base.with_folds(folds)
    anew = replace(state, base=dataset)
    if (fitted := state.fitted) is None:
        other = Study.from_state(anew)
    elif dataset.of_confidence:
        other = Study.from_state(anew.with_fitted(calibrated_scores(dataset, state.policy)))
    elif fitted.estimator is None:
        other = Study.from_state(anew.with_fitted(Fitted(fitted.calibrated(None).rule, dataset)))
    else:
        untrained = replace(anew, estimator=fitted.estimator).with_fitted(None)
        other = Study.from_state(untrained).train()
    if state.threshold.kind in (Kind.MANUAL, Kind.GIVEN):
        other.theta = state.theta
    elif state.threshold.kind == Kind.CHOSEN and state.threshold.constraint is None:
        other.adopt_threshold(per_class=state.threshold.per_class)
    return other


def tabulate(results: Mapping[str, Result], baseline: str | None = None) -> pd.DataFrame:
    """Lay out results, with each difference from the baseline, or else from the first model."""
    reports = {name: result.report for name, result in results.items() if result.report}
    baseline = baseline or first_baseline(list(reports))
    base, notes = reports.get(baseline), {name: r.note for name, r in results.items()}
    columns = [*FIGURES, "difference", "low", "high"]
    table = pd.DataFrame(np.nan, pd.Index(list(results), name="model"), columns)
    thetas = [np.nan if r.report is None else r.report.theta for r in results.values()]
    table.insert(0, "theta", thetas)  # apart, as a θ for each class is no number
    for name, report in reports.items():
        table.loc[name, FIGURES] = [getattr(report, figure) for figure in FIGURES]
        table.loc[name, "cost"] = report.cost + results[name].fee
        if base is not None:
            same = math.isclose(report.cost, base.cost)  # but for the order of the sums
            interval = (np.nan, np.nan) if report is base else cost_difference(report, base)
            gaps = np.array([0.0 if same else report.cost - base.cost, *interval])
            table.loc[name, "difference":] = gaps + (results[name].fee - results[baseline].fee)
            if report is not base and _decide_alike(report.decisions, base.decisions):
                alike = (
                    f"It decides as {baseline!r} does on these rows; others may tell them apart."
                )
                notes[name] = f"{notes[name]} {alike}".strip()
    return table.assign(note=list(notes.values())) if any(notes.values()) else table


def first_baseline(names: list[str]) -> str:
    return IN_USE if IN_USE in names else next(iter(names), "")


def _decide_alike(one: Decisions, other: Decisions) -> bool:
    actions = [np.where(d.rejected, -1, d.cases.label) for d in (one, other)]
    return np.array_equal(actions[0], actions[1]) and np.array_equal(one.truth, other.truth)
