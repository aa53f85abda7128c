"""A threshold θ, with where it came from and what it promises."""

import math
from collections.abc import Hashable
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np

from rejectwidgets.analysis.inputs import read_share
from rejectwidgets.analysis.wording import percent_as_given
from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import listed, plain

Theta = float | dict[Any, float]  # one for all cases, or one for each decided class


def theta_text(theta: Theta, spec: str = ".3g") -> str:
    """Write θ in a few characters; of a θ for each class, the range."""
    if not isinstance(theta, dict):
        return format(theta, spec)
    values = [value for value in theta.values() if value > -math.inf] or [-math.inf]
    ends = dict.fromkeys(format(end(values), spec) for end in (min, max))
    return f"{' to '.join(ends)} by class"


def theta_by_class(theta: Theta, classes: np.ndarray) -> np.ndarray:
    """Return the θ of each class. A class that has none goes to review."""
    if isinstance(theta, dict):
        return np.array([theta.get(label, -math.inf) for label in classes])
    return np.full(len(classes), theta)


@dataclass(frozen=True, kw_only=True)
class Constraint:
    """What a threshold is asked to keep: the arguments of `choose_threshold`, checked."""

    max_reject_rate: float | None = None
    max_risk: float | None = None
    max_miss_rate: float | None = None
    positive: Hashable = None
    confidence: float = 0.95
    per_class: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "confidence", read_share(self.confidence, "confidence"))
        object.__setattr__(self, "positive", plain(self.positive))
        if self.per_class not in (True, False):
            raise ValueError(f"per_class is {self.per_class!r}. Give True or False.")
        object.__setattr__(self, "per_class", bool(self.per_class))
        for name in ("max_reject_rate", "max_risk", "max_miss_rate"):
            if (value := getattr(self, name)) is not None:
                share = read_share(value, name, ends=name == "max_reject_rate")
                object.__setattr__(self, name, share)

    @property
    def is_guarantee(self) -> bool:
        """Whether it bounds a rate on new cases."""
        return self.max_risk is not None or self.max_miss_rate is not None

    @property
    def has_limit(self) -> bool:
        """Whether it asks for more than the cheapest θ."""
        return self.is_guarantee or self.max_reject_rate is not None

    @property
    def delta(self) -> float:
        """The chance of failing that each bound is allowed."""
        both = self.max_risk is not None and self.max_miss_rate is not None
        return (1 - self.confidence) / (2 if both else 1)

    @property
    def bounds(self) -> str:
        """The guarantee, in words."""
        bounds = []
        if self.max_risk is not None:
            each = " in each decided class" if self.per_class else ""
            bounds.append(f"risk at most {percent_as_given(self.max_risk)}{each}")
        if self.max_miss_rate is not None:
            bounds.append(
                f"at most {percent_as_given(self.max_miss_rate)} of {self.positive!r} missed"
            )
        return f"{' and '.join(bounds)}, with {percent_as_given(self.confidence)} confidence"

    @property
    def description(self) -> str:
        """The guarantee and the capacity, in words."""
        words = [self.bounds] if self.is_guarantee else []
        if self.max_reject_rate is not None:
            words.append(f"sending at most {percent_as_given(self.max_reject_rate)} to review")
        return ", ".join(words)

    def arguments(self) -> dict[str, Any]:
        """Return the keywords of `choose_threshold` that ask for it."""
        defaults = vars(Constraint())
        return {name: value for name, value in vars(self).items() if value != defaults[name]}


class Kind(StrEnum):
    """Where a θ came from."""

    BAYES = "bayes"
    LEARNED = "learned"
    MANUAL = "manual"
    CHOSEN = "chosen"  # on labelled rows
    UNCERTIFIED = "uncertified"  # it sends all the cases that a guarantee covers to review
    GIVEN = "given"  # with a rule that says where from in words alone


_SOURCES = {
    Kind.BAYES: "the Bayes value",
    Kind.LEARNED: "the model's own",
    Kind.MANUAL: "set by hand",
}


@dataclass(frozen=True, repr=False)
class Threshold:
    """What `choose_threshold` returns, and `Study.threshold` holds.

    Attributes
    ----------
    theta : float or {class: float}
        Under ``per_class``, a θ for each decided class; −∞ sends a whole class to review.
    kind : {"bayes", "learned", "manual", "chosen", "uncertified", "given"}
    constraint : Constraint or None
        The capacity or guarantee that was asked for.
    unmet : str
        Why that can't be kept, where it can't. A guarantee is then kept without the capacity, or
        else its cases go to review.
    caveats : tuple of str
        Why a guarantee is only approximate.
    rows : int
        The number of rows that it was chosen on.
    cost, coverage, risk : float
        On those rows, which flatter it: report on others.
    fold_thetas : tuple of float
        Under cross-validation, the θ that judges each fold, chosen without that fold.
    fallback_folds : tuple of int
        The folds for which the others could not choose a θ.
    source : str
        The words that came with a given θ.
    too_few : tuple
        The classes that go to review whole for lack of rows.
    ceiling : float
        Doubt above it is accepted again, where a study's reviewer is no help on the hardest cases.
    """

    theta: Theta
    kind: Kind = Kind.MANUAL
    constraint: Constraint | None = None
    unmet: str = ""
    caveats: tuple[str, ...] = ()
    rows: int = 0
    cost: float = field(default=math.nan, compare=False)
    coverage: float = field(default=math.nan, compare=False)
    risk: float = field(default=math.nan, compare=False)
    fold_thetas: tuple[Theta, ...] = ()
    fallback_folds: tuple[int, ...] = ()
    source: str = ""
    too_few: tuple[Hashable, ...] = ()
    ceiling: float = math.inf

    @property
    def per_class(self) -> bool:
        """Whether each decided class has a θ of its own."""
        return isinstance(self.theta, dict)

    @property
    def asked(self) -> Constraint:
        """What chooses such a θ again."""
        return self.constraint or Constraint(per_class=self.per_class)

    @property
    def met(self) -> bool:
        """Whether θ keeps a constraint."""
        return self.constraint is not None and not self.unmet

    @property
    def lacks_guarantee(self) -> bool:
        """Whether a guarantee was asked for, and θ is not certified for it."""
        return bool(self.constraint and self.constraint.is_guarantee and self.kind != Kind.CHOSEN)

    @property
    def description(self) -> str:
        """Where it came from and what it promises, in one line."""
        asked = self.constraint or Constraint()
        if self.kind == Kind.UNCERTIFIED:
            but = f" that is not labelled {asked.positive!r}" if self.per_class else ""
            return (
                f"The guarantee ({asked.bounds}) is not certified, so every case{but} goes to "
                f"review. {self.unmet}"
            ).strip()
        if self.kind != Kind.CHOSEN:
            withdrawn = self.unmet and f"; the adopted threshold was withdrawn. {self.unmet}"
            return _SOURCES.get(self.kind, self.source) + withdrawn
        each = " for each class" if self.per_class else ""
        cheapest = "" if asked.is_guarantee else f"the cheapest{each} on {self.rows:,} rows"
        words = ", ".join(
            filter(None, (cheapest, asked.bounds if self.unmet else asked.description))
        )
        caveats = f" (approximately: {'; '.join(self.caveats)})" if self.caveats else ""
        if self.ceiling < math.inf:
            words += f"; doubt above {self.ceiling:.3g} is accepted, as review doesn't pay there"
        return words[0].upper() + words[1:] + caveats + self._reviewed_whole()

    def _reviewed_whole(self) -> str:
        thetas = self.theta if isinstance(self.theta, dict) else {}
        others = [k for k, theta in thetas.items() if theta == -math.inf and k not in self.too_few]
        causes = {"too few rows": self.too_few, "no θ is shown to keep the bound": others}
        return "".join(
            f"; every case labelled {listed(labels)} goes to review ({cause})"
            for cause, labels in causes.items()
            if labels
        )

    def __repr__(self) -> str:
        return f"Threshold(theta={theta_text(self.theta, '.4g')}, description={self.description!r})"

    def to_document(self) -> dict[str, Any]:
        """Return plain values for JSON, which has no infinity: θ and the figures are text."""
        numbers = {name: repr(float(getattr(self, name))) for name in _NUMBERS}
        thetas = {"theta": _written(self.theta), "fold_thetas": [*map(_written, self.fold_thetas)]}
        document = asdict(self) | numbers | thetas
        if self.ceiling == math.inf:
            del document["ceiling"]
        return document

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> "Threshold":
        """Undo `to_document`."""
        typed: dict[str, Any] = {
            "kind": Kind(document["kind"]),
            "constraint": document["constraint"] and Constraint(**document["constraint"]),
            "caveats": tuple(document["caveats"]),
            "theta": _read(document["theta"]),
            "fold_thetas": tuple(map(_read, document["fold_thetas"])),
            "fallback_folds": tuple(document["fallback_folds"]),
            "too_few": tuple(document["too_few"]),
        }
        typed |= {name: float(document[name]) for name in _NUMBERS}
        return cls(**document | typed)


def bayes_threshold(costs: Costs, classes: np.ndarray) -> Threshold:
    return Threshold(costs.bayes_theta(classes), Kind.BAYES)


def fallback_threshold(
    constraint: Constraint, usual: Threshold, costs: Costs, classes: np.ndarray
) -> Threshold:
    """Return the θ for a constraint that can't be met: `usual`, unless that breaks a guarantee."""
    if not constraint.is_guarantee or costs.reject is None:
        return replace(usual, constraint=constraint)
    theta: Theta = -math.inf
    if constraint.max_risk is None:  # to decide the positive class is never to miss it
        bayes = costs.bayes_theta(classes)
        theta = {k: bayes if k == constraint.positive else -math.inf for k in classes.tolist()}
    return Threshold(theta, Kind.UNCERTIFIED, constraint)


_NUMBERS = ("cost", "coverage", "risk")


def _written(theta: Theta) -> Any:
    if isinstance(theta, dict):  # as pairs, since JSON's keys are text
        return [[label, repr(float(value))] for label, value in theta.items()]
    return repr(float(theta))


def _read(saved: Any) -> Theta:
    return (
        {label: float(value) for label, value in saved} if isinstance(saved, list) else float(saved)
    )
