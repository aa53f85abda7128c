"""Class labels of any type: their order, and how messages name them."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np


def plain(label: object) -> Any:
    """Return a NumPy number or string as the Python one."""
    return label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label


def sort_labels(labels: Iterable[Any]) -> list[Any]:
    """Sort labels; those of types that don't compare go by their text."""
    labels = list(labels)
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=str)


def label_array(labels: Iterable[Hashable]) -> np.ndarray:
    """Hold labels in an array without changing the type of any."""
    labels = [plain(label) for label in labels]
    kinds = set(map(type, labels))
    if len(kinds) == 1 and kinds <= {bool, int, float}:
        return np.array(labels)
    return np.fromiter(labels, dtype=object, count=len(labels))


def listed(labels: Iterable[object], most: int = 8) -> str:
    """Name some labels in a message."""
    names = [repr(plain(label)) for label in labels]
    rest = f", and {len(names) - most} more" if len(names) > most else ""
    return f"[{', '.join(names[:most])}{rest}]"
