"""The sizes and shapes of mixture that are worth trying on a table."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rejectwidgets.core.mixture.similarities import Similarity
from rejectwidgets.notices import InputError, Notice

MIN_ROWS_PER_PROTOTYPE = 4  # a candidate needs this many rows for each of its prototypes
MAX_EXEMPLARS = 4096
EXEMPLARS_BESIDE_TREES = 400  # for each class
MAX_PARAMETERS = 300_000  # numbers in a mixture; a candidate with more would be too slow to try
BYTES_PER_PARAMETER = 100  # for each of those numbers, over all folds, gradients and copies
MAX_BYTES = 4 * 1024**3


@dataclass(frozen=True)
class MixtureSpec:
    """The size and shape of one mixture."""

    n_prototypes: int  # for each class; a small class gets fewer unless `exact`
    covariance: str  # as the estimator names them, or "axes": one diagonal for all components
    component: str
    ranked: bool = False
    exemplars: bool = False  # the prototypes are local means, and only their metric is learned
    exact: bool = False
    similarity: Similarity = "mahalanobis"

    def counts(self, class_sizes: np.ndarray) -> np.ndarray:
        """Return how many prototypes each class gets."""
        if self.exact:
            return np.full(len(class_sizes), self.n_prototypes)
        most = class_sizes if self.exemplars else class_sizes // MIN_ROWS_PER_PROTOTYPE
        return np.clip(most, 1, self.n_prototypes)

    def size(self, n_classes: int, n_features: int) -> int:
        """Return about how many numbers the mixture holds."""
        n_prototypes = self.n_prototypes * n_classes
        matrices = {"tied": 1, "full": n_prototypes}.get(self.covariance, 0)
        return n_prototypes * n_features + matrices * n_features**2

    @property
    def complexity(self) -> float:
        """How hard the mixture is to read, which selection holds against it."""
        extras = self.covariance != "tied", self.component != "gaussian", self.ranked
        return 1 + math.log(self.n_prototypes) + sum(extras)

    @property
    def in_words(self) -> str:
        """Its name on screen, by the look of its components."""
        if self.exemplars:
            return "nearest neighbours" + " by rank" * self.ranked
        looks = {"isotropic": "round", "tied": "matching", "full": "tilted"}
        look = "skewed" if self.ranked else looks.get(self.covariance, "upright")
        return f"{self.n_prototypes} {look} cluster{'s' * (self.n_prototypes > 1)} a class"

    def __str__(self) -> str:
        shape = "shared diagonal" if self.covariance == "axes" else self.covariance
        tails = "Gaussian" if self.component == "gaussian" else "Student-t"
        noun = "prototype" if self.n_prototypes == 1 else "prototypes"
        count, each = str(self.n_prototypes), f"{noun} a class"
        if self.exemplars:
            count = "rows as" if callable(self.similarity) else "means of neighbouring rows as"
            each = noun
        size = f"{count} {shape} {tails} {each}"
        if self.similarity != "mahalanobis":
            named = {"cosine": "the cosine", "manhattan": f"a {shape} Manhattan distance"}
            under = named[self.similarity] if isinstance(self.similarity, str) else "your function"
            size = f"{count} {each} under {under}" + ", with heavy tails" * (tails != "Gaussian")
        return size + (" on ranks" if self.ranked else "")


# From a linear rule to nearest neighbours. They differ in kind, so that their errors differ too.
_SPECS = (
    MixtureSpec(1, "tied", "gaussian"),
    MixtureSpec(1, "tied", "student", ranked=True),
    MixtureSpec(1, "diagonal", "gaussian"),
    MixtureSpec(1, "full", "gaussian"),
    MixtureSpec(2, "full", "student", ranked=True),
    MixtureSpec(4, "diagonal", "gaussian"),
    MixtureSpec(4, "tied", "student"),
    MixtureSpec(4, "full", "student"),
    MixtureSpec(12, "full", "student"),
    MixtureSpec(16, "diagonal", "student", ranked=True),
    MixtureSpec(24, "tied", "student"),
    MixtureSpec(MAX_EXEMPLARS, "axes", "student", ranked=True, exemplars=True),
    MixtureSpec(MAX_EXEMPLARS, "tied", "student", exemplars=True),
)
_OTHER_SPECS = {
    "cosine": (
        MixtureSpec(1, "isotropic", "gaussian"),
        MixtureSpec(4, "isotropic", "gaussian"),
        MixtureSpec(16, "isotropic", "student"),
        MixtureSpec(MAX_EXEMPLARS, "isotropic", "student", exemplars=True),
    ),
    "manhattan": (
        MixtureSpec(1, "axes", "gaussian"),
        MixtureSpec(1, "diagonal", "gaussian"),
        MixtureSpec(4, "axes", "student"),
        MixtureSpec(4, "diagonal", "gaussian"),
        MixtureSpec(16, "diagonal", "student", ranked=True),
    ),
}


def candidates(
    class_sizes: np.ndarray,
    n_features: int,
    n_prototypes: int | None = None,
    covariance: str | None = None,
    component: str | None = None,
    similarity: Similarity = "mahalanobis",
) -> list[MixtureSpec]:
    """Return the specs to try, simplest first, each with the settings that are not None."""
    n_classes, specs = len(class_sizes), []
    most = min(MAX_EXEMPLARS, MAX_PARAMETERS // 2 // n_features) // n_classes
    n_exemplars = int(np.clip(most, 2, max(2, class_sizes.max())))
    if not isinstance(similarity, str):  # a function has no gradient to move a prototype by
        size, tails = n_prototypes or n_exemplars, component or "student"
        return [MixtureSpec(size, "isotropic", tails, exemplars=True, similarity=similarity)]
    for spec in _OTHER_SPECS.get(similarity, _SPECS):
        spec = replace(spec, similarity=similarity)
        if spec.exemplars:
            if n_prototypes or covariance == "full" or is_drawable(n_features):
                continue
            spec = replace(spec, n_prototypes=n_exemplars)
        if n_prototypes:
            spec = replace(spec, n_prototypes=n_prototypes, exact=True)
        if covariance:
            shared = spec.exemplars and covariance == "diagonal"
            spec = replace(spec, covariance="axes" if shared else covariance, ranked=False)
        elif spec.covariance == "tied" and n_features**2 > MAX_PARAMETERS / 2:
            spec = replace(spec, covariance="axes")
        specs.append(replace(spec, component=component or spec.component))
    smallest = specs[0].size(n_classes, n_features)
    if (n_bytes := BYTES_PER_PARAMETER * smallest) > MAX_BYTES:
        cause = (
            f"Training {specs[0]} on {n_features:,} features and {n_classes} classes needs about "
            f"{n_bytes / 1024**3:,.0f} GB of memory, and the limit is {MAX_BYTES // 1024**3} GB."
        )
        remedy = 'Give covariance="diagonal" or "auto", fewer prototypes, or fewer features.'
        raise InputError(Notice("memory", cause, remedy))
    limit = min(max(MAX_PARAMETERS, 2 * smallest), MAX_BYTES / BYTES_PER_PARAMETER)
    return [
        spec
        for spec in dict.fromkeys(specs)
        if spec.size(n_classes, n_features) <= limit
        and (spec.exemplars or spec.counts(class_sizes).max() == spec.n_prototypes)
    ]


def beside_trees(specs: list[MixtureSpec], rows: np.ndarray) -> list[MixtureSpec]:
    """Thin out the slowest specs, for what they alone could find is now found by trees."""
    some = rows[:: len(rows) // 1000 + 1]
    indicators = ((some == some.min(axis=0)) | (some == some.max(axis=0))).all(axis=0)
    if indicators.mean() > 1 / 3:  # around which there are few ellipses to be found
        specs = [spec for spec in specs if spec.covariance != "full" or spec.n_prototypes <= 2]
        specs = [spec for spec in specs if spec.covariance != "tied" or not spec.exemplars]
    return [
        replace(spec, n_prototypes=min(spec.n_prototypes, EXEMPLARS_BESIDE_TREES)) for spec in specs
    ]


def is_drawable(n_features: int) -> bool:
    """Say whether people can see the whole model, which is then kept to few prototypes."""
    return n_features <= 2
