"""The few lines of Python that give a study's present state."""

from contextlib import suppress
from os import fspath
from textwrap import indent

import pandas as pd
from sklearn.base import BaseEstimator, clone

from rejectwidgets.analysis.threshold import Kind
from rejectwidgets.columns.choice import choose_columns
from rejectwidgets.core.costs import Costs
from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.export.literals import NoLiteralError, Source, Writer
from rejectwidgets.rule.model import Scores
from rejectwidgets.storage.models import id_of
from rejectwidgets.study import start
from rejectwidgets.study.partition import PARTS
from rejectwidgets.study.study import Study, check_study

MODEL_FILE, STUDY_FILE = "model.rw", "workbench.study"


def reproducing_code(study: Study) -> str:
    """Return Python source that makes a ``study`` with the same rows, model, costs and θ.

    It ends by opening a `Workbench`. Comments at its top name what it needs and can't spell out:
    a DataFrame, scores, a model that came fitted, or a saved file where training again would not
    give the same model. It names those ``frame``, ``y`` and ``proba``, ``model``, and ``model.rw``,
    whose id it checks. The file is ``workbench.study`` where that model was trained under folds, is
    calibrated, or has a θ chosen by groups.

    Parameters
    ----------
    study : Study

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> "rw.Workbench(" in rw.reproducing_code(study)
    True
    """
    return _Script(check_study(study)).text()


class _Script(Writer):
    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study, self._dataset = study, study.dataset
        self._needs: list[str] = []
        self._lines: list[str] = []

    def text(self) -> str:
        if _needs_saved_study(self._study):
            self._needs.append(f"{STUDY_FILE}: the saved study, as training would not repeat it.")
            self._assign("study", "rw.load", STUDY_FILE)
        else:
            self._rebuild()
        defined = self._dataset.definitions
        self._lines[:0] = [f"{name} = {source}" for name, source in defined.items()]
        head = [f"# {need}" for need in self._needs if need.split()[0].rstrip(":") not in defined]
        imports = sorted(
            {"import rejectwidgets as rw", *self.imports}, key=lambda s: (s[0] == "f", s)
        )
        return "\n".join([*head, *imports, "", *self._lines, "rw.Workbench(study)"]) + "\n"

    def _rebuild(self) -> None:
        study = self._study
        made_with = study.costs
        if study.dataset.of_confidence:
            self._of_confidence()
        elif study.dataset.source is None and isinstance(study.state.scores, Scores):
            self._of_scores(study.state.scores)
        elif not study.trained:
            self._of_table(self._model(study.estimator), study.costs)
        elif _can_be_trained_again(study):
            estimator, made_with = study.fitted.estimator, study.fitted.rule.costs
            self._of_table(self._model(estimator), made_with)
            self._lines.append("study.train()")
            if _unseeded(estimator):
                self._needs.append(
                    "If the model draws at random, it needs a random_state to repeat."
                )
        else:
            self._of_fitted_model()
        if study.calibration is not None:
            self._lines.append(f"study.calibration = {study.calibration!r}")
        if made_with != study.costs:
            self._lines.append(f"study.costs = {self.literal(study.costs)}")
        if workload := study.workload.arguments():
            self._lines.append(f"study.workload = {self.literal(workload)}")
        self._set_theta(is_bayes_already=made_with != study.costs or study.classifier is None)
        if self._dataset.partition.is_random and self._dataset.partition.random_state is None:
            self._needs.append("The rows were split with random_state=None, so these parts differ.")

    def _of_scores(self, scores: Scores) -> None:
        self._needs.append("y and proba: the true classes and the probabilities that you gave.")
        options = {"costs": self._study.costs, "labels": list(scores.labels)}
        options |= self._frame() | self._policy_options() | self._splitting()
        options |= {"logits": True} if scores.logits else {}
        self._assign("study", "rw.Study.from_scores", Source("y"), Source("proba"), **options)

    def _of_confidence(self) -> None:
        self._needs.append("correct and confidence: as you gave them.")
        stakes = next(iter(self._study.policy.stake_columns), None)
        options = {"costs": self._study.costs, **self._frame(), **self._splitting()}
        options |= {} if stakes is None else {"stakes": stakes}
        given = Source("correct"), Source("confidence")
        self._assign("study", "rw.Study.from_confidence", *given, **options)

    def _frame(self) -> dict[str, object]:
        dataset = self._dataset
        if not set(dataset.frame.columns) - {*dataset.columns, dataset.added_reviewer}:
            return {}
        self._needs.append("frame: the further columns that you gave.")
        return {"frame": Source("frame")}

    def _of_table(self, model: Source | None, costs: Costs) -> None:
        options = {"costs": costs, "model": model, **self._columns(), **self._policy_options()}
        options = {key: value for key, value in options.items() if value is not None}
        target = self._dataset.target
        self._assign("study", "rw.Study", self._table(), target, **options, **self._splitting())

    def _of_fitted_model(self) -> None:
        """Take the model as it is, and keep its train rows out of the other parts."""
        study, dataset = self._study, self._dataset
        is_defined = "model" in dataset.definitions
        if _is_ours(study) and not (is_defined or callable(study.classifier.similarity)):
            self._needs.append(f"{MODEL_FILE}: the saved model, as training would not repeat it.")
            self._assign("model", "rw.load", MODEL_FILE)
            stale = f"{MODEL_FILE} holds another model. Save it again."
            with suppress(ValueError):  # rw.save will say what it can't store
                self._lines.append(f"assert model.id == {id_of(study.model)!r}, {stale!r}")
        else:
            self._needs.append("model: the fitted model, as you gave it or as study.model has it.")
        table, splitting = self._table(), self._splitting()
        if len(dataset.parts["train"]) and "split" not in splitting:
            self.imports.add("import pandas as pd")
            self._assign("parts", "rw.Study", table, dataset.target, **self._columns(), **splitting)
            name = "part"
            while name in dataset.frame.columns:
                name += "_"
            marked = f"parts.rows(p).assign({name}=p) for p in {PARTS}"
            self._lines.append(f"rows = pd.concat({marked})")
            table, splitting = Source("rows"), {"split": name}
            if dataset.sample_weight is not None:
                splitting["sample_weight"] = dataset.sample_weight
            if dataset.reviewer is not None:
                splitting["reviewer"] = dataset.reviewer
        options = {"costs": study.costs, "model": Source("model"), **self._policy_options()}
        options |= splitting
        if study.estimator is None and dataset.columns != dataset.candidates:
            options["columns"] = list(dataset.columns)
        self._assign("study", "rw.Study", table, dataset.target, **options)

    def _assign(self, variable: str, function: str, /, *values: object, **options: object) -> None:
        self._lines.append(f"{variable} = {self.call(function, *values, **options)}")

    def _table(self) -> Source:
        study = self._study
        if study.dataset.origin is not None:
            return Source(study.dataset.origin)
        if isinstance(study.dataset.source, pd.DataFrame):
            self._needs.append("frame: the DataFrame that you gave.")
            return Source("frame")
        return Source(self.literal(fspath(study.dataset.source)))

    def _model(self, estimator: BaseEstimator) -> Source | None:
        """Write an unfitted model, without the costs that the study gives it anyway."""
        estimator = clone(estimator)
        estimator.set_params(**dict.fromkeys(start.cost_settings(estimator)))
        try:
            written = self.literal(estimator)
        except NoLiteralError:
            self._needs.append("model: the unfitted model that you gave.")
            return Source("model")
        default = RejectClassifier(random_state=self._dataset.partition.random_state)
        return None if written == self.literal(default) else Source(written)

    def _columns(self) -> dict[str, object]:
        dataset = self._dataset
        default, _ = choose_columns(dataset.frame[list(dataset.candidates)])
        return {} if tuple(default) == dataset.columns else {"columns": list(dataset.columns)}

    def _policy_options(self) -> dict[str, object]:
        keys, policy = ("stakes", "priors", "sample_priors", "positive"), self._study.policy
        return {key: value for key in keys if (value := getattr(policy, key)) is not None}

    def _splitting(self) -> dict[str, object]:
        dataset = self._dataset
        options = dataset.options | {"reviewer": dataset.reviewer}
        if dataset.added_reviewer is not None:
            self._needs.append("reviewer: the answers that you gave.")
            options["reviewer"] = Source("reviewer")
        return {
            k: value for k, value in options.items() if value is not None or k == "random_state"
        }

    def _set_theta(self, is_bayes_already: bool) -> None:
        study, threshold = self._study, self._study.threshold
        came_fitted = study.classifier is not None and study.fitted.estimator is None
        if came_fitted and threshold == study.fitted.rule.threshold:
            return  # it comes with the rule, and was chosen on other rows than these
        asked = {} if threshold.constraint is None else threshold.constraint.arguments()
        if threshold.kind == Kind.CHOSEN and asked:
            self._lines.append(self.call("study.adopt_threshold", **asked))
        elif threshold.kind == Kind.CHOSEN and (threshold.fold_thetas or study.state.has_reviewer):
            self._lines.append("study.adopt_threshold()")
        elif threshold.kind != Kind.LEARNED and not (
            threshold.kind == Kind.BAYES and is_bayes_already
        ):
            self._lines.append(f"study.theta = {self.literal(study.theta)}")
        if threshold.unmet and asked:
            self._lines.append("# Adopted, but not met now:")
            self._lines.append(indent(self.call("study.adopt_threshold", **asked), "# "))


def _can_be_trained_again(study: Study) -> bool:
    """Tell whether the model is the end of one seeded run on the study's own train rows."""
    if study.fitted.estimator is None or not study.state.finished:
        return False
    # Other libraries' models often have a random_state that they never use.
    return not (_is_ours(study) and (_unseeded(study.classifier) or study.classifier.warm_start))


def _needs_saved_study(study: Study) -> bool:
    """A model's file lacks the folds' predictions, and a column of parts loses the groups."""
    dataset = study.dataset
    if dataset.edited:  # no code gives its points
        return True
    if not (study.trained and dataset.trains) or _can_be_trained_again(study):
        return False
    chosen_by_groups = dataset.partition.group is not None and study.threshold.kind == Kind.CHOSEN
    return bool(dataset.folds) or chosen_by_groups or study.calibration is not None


def _is_ours(study: Study) -> bool:
    return isinstance(study.classifier, RejectClassifier)


def _unseeded(estimator: BaseEstimator) -> bool:
    settings = estimator.get_params(deep=True).items()
    return any(key.endswith("random_state") and value is None for key, value in settings)
