"""The Trainer's choice of model, and the mixture's settings."""

from functools import partial
from typing import cast

import ipywidgets as w
from sklearn.base import clone

from rejectwidgets.estimators.checks import ClashError
from rejectwidgets.estimators.lecture import offered_classifiers
from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.study.study import Study, check_study
from rejectwidgets.widgets.parts.controls import control, dropdown, row, show
from rejectwidgets.widgets.parts.number_field import typed_number
from rejectwidgets.widgets.parts.panel import Panel

MIXTURE, OWN = "prototype mixture", "your model"

# Setting: label, tooltip, width, and its choices; without choices, it is typed.
_SETTINGS: dict[str, tuple[str, str, int, dict[str, object]]] = {
    "similarity": (
        "Similarity",
        "How near a case is to a prototype; auto may also blend in trees",
        190,
        {
            "auto": "auto",
            "Mahalanobis": "mahalanobis",
            "cosine": "cosine",
            "Manhattan": "manhattan",
            "forest": "forest",
        },
    ),
    "objective": (
        "Objective",
        "The mended loss, or the paper's own, which collapses",
        160,
        {"mended": "mended", "paper": "paper"},
    ),
    "n_prototypes": ("Prototypes", "How many for each class: 1, 2, 3 … or auto", 135, {}),
    "covariance": (
        "Shape",
        "The components' covariance; isotropic is the paper's one shared σ",
        140,
        {key: key for key in ("auto", "isotropic", "diagonal", "tied", "full")},
    ),
    "component": (
        "Tails",
        "Gaussian components, or heavy-tailed Student-t ones",
        135,
        {"auto": "auto", "Gaussian": "gaussian", "Student-t": "student"},
    ),
    "temperature": (
        "Temperature",
        "Above 1 softens the posteriors: a positive number, or auto",
        145,
        {},
    ),
    "learning_rate": ("Learning rate", "The size of each update: a positive number", 155, {}),
    "alpha": ("α", "How sharply the soft maximum picks a label: a positive number", 80, {}),
    "zeta": ("ζ", "The width of the soft reject step: a positive number, or auto", 80, {}),
    "theta_init": ("First θ", "Where θ starts: a number, or none for the Bayes value", 110, {}),
    "batch_size": ("Batch", "Rows for each update: 1 is online, none is all, or auto", 105, {}),
    "max_epochs": ("Epochs", "The most passes over the rows: a whole number, or auto", 115, {}),
    "neural_gas": (
        "Neural gas",
        "Whether neighbouring prototypes cooperate early in training",
        135,
        {"off": False, "on": True},
    ),
    "outlier_rate": (
        "Reject far cases",
        "Also reject cases far from every prototype, at this false-alarm rate: 0.01, or none",
        165,
        {},
    ),
}


def model_name(estimator: object, seed: int | None) -> str:
    """Return what the list of models calls an unfitted one."""
    same = (
        key for key, model in offered_classifiers(seed).items() if repr(model) == repr(estimator)
    )
    return MIXTURE if isinstance(estimator, RejectClassifier) else next(same, OWN)


class Settings:
    """Controls that read and write `study.estimator`."""

    def __init__(self, study: Study) -> None:
        self._study = study
        seed = check_study(study).dataset.partition.random_state
        self._models = {MIXTURE: RejectClassifier(random_state=seed), **offered_classifiers(seed)}
        self._drawn: object = None
        self.model = dropdown("Model", "The classifier to train", 230, options=[MIXTURE])
        self.controls = {
            key: dropdown(label, tooltip, width, options=choices)
            if choices
            else control(w.Text, label, tooltip, width, continuous_update=False)
            for key, (label, tooltip, width, choices) in _SETTINGS.items()
        }
        self.box = row(self.model, *self.controls.values())

    def connect(self, panel: Panel) -> None:
        panel.on(self.model, self._pick)
        for key, widget in self.controls.items():
            panel.on(widget, partial(self._set, key))

    def draw(self) -> None:
        estimator = self._study.estimator
        is_mixture = isinstance(estimator, RejectClassifier)
        if estimator is not self._drawn:
            self._drawn = estimator
            picked = model_name(estimator, self._study.dataset.partition.random_state)
            self._models[picked] = estimator
            self.model.options = list(self._models)
            self.model.value = picked
            if is_mixture and callable(estimator.similarity):
                choices = _SETTINGS["similarity"][3] | {"your function": estimator.similarity}
                self.controls["similarity"].options = choices
        for key, widget in self.controls.items():
            show(widget, is_mixture)
            if is_mixture:
                value = getattr(estimator, key)
                widget.value = str(value).lower() if isinstance(widget, w.Text) else value

    def _pick(self, key: str) -> None:
        self._study.estimator = self._models[key]

    def _set(self, key: str, value: object) -> None:
        if isinstance(self.controls[key], w.Text):
            value = _parsed(key, str(value))
        changed = clone(self._study.estimator).set_params(**{key: value})
        try:
            changed._validate_params()  # noqa: SLF001
        except ClashError as error:
            [(setting, values)] = error.notice.arguments.items()
            label, _, _, choices = _SETTINGS.get(setting, (setting, "", 0, {}))
            shown = {value: name for name, value in choices.items()}
            allowed = " or ".join(shown.get(one, str(one).lower()) for one in cast(tuple, values))
            raise ValueError(f"With that similarity, “{label}” can only be {allowed}.") from error
        self._study.estimator = changed


def _parsed(key: str, typed: str) -> object:
    """Read a typed setting; a refusal names it as the screen does, and not as `fit` would."""
    label, tooltip, *_ = _SETTINGS[key]
    words, typed = {"auto": "auto", "none": None, "": None}, typed.strip().lower()
    try:
        value = words[typed] if typed in words else typed_number(typed, label)
        value = int(typed) if typed.isdecimal() else value
        RejectClassifier().set_params(**{key: value})._validate_params()  # noqa: SLF001
    except ValueError as error:
        raise ValueError(f"“{label}” can't be “{typed}”. {tooltip}.") from error
    return value
