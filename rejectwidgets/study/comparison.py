"""Several models on one study's rows and costs."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from rejectwidgets.analysis.choose import choose_threshold
from rejectwidgets.analysis.evaluate import evaluate
from rejectwidgets.analysis.inputs import read_scores
from rejectwidgets.analysis.report import Report, cost_difference
from rejectwidgets.core.labels import listed
from rejectwidgets.estimators.decision_rule import DecisionRule
from rejectwidgets.estimators.lecture import lecture_classifiers
from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.study import start
from rejectwidgets.study.run import Run
from rejectwidgets.study.scored import Scored
from rejectwidgets.study.study import Study, check_study

OWN = "This study"
FIGURES = ["theta", "cost", "coverage", "risk", "aurc", "auc"]


def compare(
    study: Study,
    models: Mapping[str, Any] | Iterable[str] | None = None,
    *,
    baseline: str | None = None,
    part: str = "test",
) -> pd.DataFrame:
    """Train several models on a study's train rows, and report on each at its costs. Blocks.

    The study is not changed. Each model gets the θ that it would have as the study's model: that
    of an adopted capacity or guarantee, else its own, else the Bayes value.

    Parameters
    ----------
    study : Study
        Its own model, once trained, comes first as ``"This study"``, at the study's θ.
    models : {name: model} or list of names, optional
        A model is an unfitted classifier, a fitted one that never saw the study's tuning and test
        rows, or probabilities for all the study's rows. A list picks from the default:
        ``"RejectClassifier"`` and the names in `lecture_classifiers`.
    baseline : str, optional
        The model that the differences are from. Left out: the first.
    part : {"train", "tuning", "test", "all"}, default "test"
        The rows to report on.

    Returns
    -------
    DataFrame
        A row a model: ``theta``, ``cost``, ``coverage``, ``risk``, ``aurc``, ``auc``, the
        ``difference`` in cost, and its paired 95% interval from ``low`` to ``high``. A column
        ``note`` appears where a model failed, or could not keep an adopted constraint.
    """
    rivals = Rivals(study, models)
    study._sample.positions(part)  # a wrong name is refused before the training
    if baseline not in (None, *rivals.names):
        raise ValueError(f"baseline is {baseline!r}. Choose from {listed(rivals.names)}.")
    for name in tqdm(rivals.waiting, unit="model", leave=False, delay=2, disable=None):
        rivals.train(name)
    return tabulate(rivals.results(rivals.names, part), baseline)


@dataclass(frozen=True)
class Result:
    """A model's report, or the reason why it has none."""

    report: Report | None
    note: str = ""


class Rivals:
    """Models beside a study's own. Each is trained and scored once, whatever the costs become."""

    def __init__(self, study: Study, models: Mapping[str, Any] | Iterable[str] | None) -> None:
        self._study = check_study(study)
        self._models = _named(study, models)
        self._failures: dict[str, str] = {}
        self._scored: dict[str, Scored | _Given] = {}
        for name, model in self._models.items():
            if pd.api.types.is_list_like(model) and not hasattr(model, "fit"):
                self._scored[name] = _Given(study, name, model)
            elif start.is_fitted(model):
                self._scored[name] = _score_fitted(study, name, model)
            else:
                study._sample.check_trainable()

    @property
    def offered(self) -> list[str]:
        return list(self._models)

    @property
    def names(self) -> list[str]:
        """The models in order, with the study's own first if it has one."""
        return [OWN] * self._study.trained + self.offered

    @property
    def waiting(self) -> list[str]:
        """The models that are still to be trained."""
        return [name for name in self._models if name not in {*self._scored, *self._failures}]

    def train(self, name: str) -> None:
        for _ in self.steps(name):
            pass

    def steps(self, name: str) -> Iterator[float]:
        """Train one model a moment at a time, yielding the share that is done."""
        study = self._study
        try:
            run = Run(self._models[name], study._sample, replace(study._rule, costs=study.costs))
            while not run.latest[1].finished:
                yield run.latest[1].share
                run.advance(seconds=0.3)
            if (scored := run.latest[0]) is not None:
                for part in ("tuning", "test"):  # a model that can't score the rows fails here
                    scored.part(part)
                self._scored[name] = scored
        except Exception as error:  # one model's failure must not lose the others' training
            self._failures[name] = f"It failed. {type(error).__name__}: {error}"

    def results(self, names: Iterable[str], part: str) -> dict[str, Result]:
        """Report on those of the named models that are ready, at the study's present costs."""
        return {name: self._result(name, part) for name in names if name not in self.waiting}

    def _result(self, name: str, part: str) -> Result:
        study = self._study
        if name == OWN:
            return Result(study.evaluate(part))
        if name in self._failures:
            return Result(None, self._failures[name])
        scored, note = self._scored[name], ""
        rule = replace(scored.rule, costs=study.costs)
        theta, _ = start.own_theta(rule)
        if study._adopted is not None:
            try:
                theta = choose_threshold(**self._arguments(name, "tuning"), **study._adopted).theta
            except ValueError as error:
                note = f"It does not keep the adopted constraint. {error}"
        return Result(evaluate(**self._arguments(name, part), theta=theta), note)

    def _arguments(self, name: str, part: str) -> dict[str, Any]:
        study = self._study
        proba, far = self._scored[name].part(part)
        rows = {"y": study.truth(part), "proba": proba, "labels": study.classes, "far": far}
        rule = study._rule
        conditions = {"priors": rule.priors, "sample_priors": rule.sample_priors}
        conditions["stakes"] = rule._stakes(study.rows(part))
        return {**rows, "costs": study.costs, **conditions}


def tabulate(results: Mapping[str, Result], baseline: str | None = None) -> pd.DataFrame:
    """Lay out results, with each difference from the baseline, or else from the first model."""
    reports = {name: result.report for name, result in results.items() if result.report}
    base = reports.get(baseline or next(iter(reports), ""))
    columns = [*FIGURES, "difference", "low", "high"]
    table = pd.DataFrame(np.nan, pd.Index(list(results), name="model"), columns)
    for name, report in reports.items():
        table.loc[name, FIGURES] = [getattr(report, figure) for figure in FIGURES]
        if base is not None:
            interval = (np.nan, np.nan) if report is base else cost_difference(report, base)
            same = math.isclose(report.cost, base.cost)  # but for the order of the sums
            table.loc[name, "difference":] = [0.0 if same else report.cost - base.cost, *interval]
    notes = [result.note for result in results.values()]
    return table.assign(note=notes) if any(notes) else table


class _Given:
    """Probabilities that the user brought, in the place of a `Scored` model."""

    def __init__(self, study: Study, name: str, proba: Any) -> None:
        self._sample, self.rule = study._sample, replace(study._rule, classifier=None)
        named = isinstance(proba, pd.DataFrame) and proba.shape[1] > 1
        scores = read_scores(proba, None if named else study._rule.score_labels, study.costs)
        _check_classes(study, name, scores.classes)
        index = self._sample.frame.index
        if len(scores.proba) != len(index) or not (
            scores.index is None or index.equals(scores.index)
        ):
            raise ValueError(
                f"The probabilities of {name!r} differ from the study's {len(index):,} rows in "
                "length or index. Give one row for each of study.rows('all')."
            )
        self._proba = scores.proba.copy()

    def part(self, name: str) -> tuple[np.ndarray, None]:
        return self._proba[self._sample.positions(name)], None


def _score_fitted(study: Study, name: str, model: Any) -> Scored:
    _check_classes(study, name, model.classes_)
    rule = model if isinstance(model, DecisionRule) else None
    rule = rule or start.first_rule(study._sample, model, study.costs)
    scored = Scored(
        replace(rule, stakes=study._rule.stakes, priors=study._rule.priors), study._sample
    )
    scored.part("test")
    return scored


def _check_classes(study: Study, name: str, classes: Any) -> None:
    if set(classes) != set(study.classes):
        raise ValueError(
            f"{name!r} is for the classes {listed(classes)}, but the study's are "
            f"{listed(study.classes)}. Give it the same labels: for probabilities, as the column "
            "names of a DataFrame."
        )


def _named(study: Study, models: Mapping[str, Any] | Iterable[str] | None) -> dict[str, Any]:
    seed = study._sample.splitting["random_state"]
    default = {"RejectClassifier": RejectClassifier(random_state=seed), **lecture_classifiers(seed)}
    if isinstance(models, Mapping):
        if OWN in models:
            raise ValueError(f"{OWN!r} names the study's own model. Give yours another name.")
        return {str(name): model for name, model in models.items()}
    names = default if models is None else [models] if isinstance(models, str) else models
    if hasattr(names, "fit") or not all(isinstance(n, str) and n in default for n in names):
        raise ValueError(
            f"Give models as {{name: model}}, or as a list of names from {listed(default, 10)}."
        )
    return {name: default[name] for name in names}
