"""Labels, column names and costs as JSON, and back."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import plain
from rejectwidgets.storage.archive import Document


def write_names(names: Iterable[Any]) -> list[Any]:
    """Check that labels or column names come back from JSON as they are."""
    names = list(map(plain, names))
    for name in names:
        if not (isinstance(name, str | int) or (isinstance(name, float) and math.isfinite(name))):
            raise ValueError(
                f"The label or column name {name!r} can't be saved: a file holds text, numbers "
                "and truth values. Convert them with .astype(str), and train again."
            )
    return names


def write_costs(costs: Costs) -> Document:
    shared = {"reject": costs.reject, "reviewer_error": costs.reviewer_error}
    if costs.matrix is None:
        return {"error": costs.error, "correct": costs.correct, **shared}
    return {"matrix": costs.matrix, "labels": costs.labels and write_names(costs.labels), **shared}


def read_costs(saved: Document) -> Costs:
    return Costs.from_matrix(**saved) if "matrix" in saved else Costs(**saved)


def write_pairs(by_class: Mapping[Any, Any]) -> list[list[Any]]:
    """A JSON object's keys are text, and a class need not be."""
    return [write_names(pair) for pair in by_class.items()]
