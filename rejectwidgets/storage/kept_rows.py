"""Find the parts of a fitted model that keep train rows, by what they hold."""

import re

from rejectwidgets.notices import FileWarning, Notice, warn
from rejectwidgets.storage.classifiers import is_fitted_and_ours, reachable
from rejectwidgets.storage.state import similarity_function

_NAME_FOR_ROWS = re.compile("(^|_)X(_|$)")  # scikit-learn's custom, as in X_train_ and _fit_X


def warn_of_kept_rows(model: object) -> None:
    keepers = {type(part).__name__ for part in reachable(model, set()) if _keeps_rows(part)}
    if keepers:
        cause = f"The file holds train rows, which {' and '.join(sorted(keepers))} needs to decide."
        remedy = "Guard it as you would the table, or choose a model that keeps none."
        warn(FileWarning(Notice("train rows", cause, remedy)))


def _keeps_rows(part: object) -> bool:
    """An array's width alone can't tell rows from principal axes or a network's weights.

    But a kernel or a metric compares new rows with points that are as wide, and those are rows.
    """
    if is_fitted_and_ours(part):
        return similarity_function(part) is not None
    held = getattr(part, "__dict__", {})
    shapes = {name: v.shape for name, v in held.items() if getattr(v, "ndim", None) == 2}
    if any(map(_NAME_FOR_ROWS.search, shapes)):
        return True
    counts = {count for count, width in shapes.values() if width == held.get("n_features_in_")}
    centroids = {len(held.get("classes_", ()))} if "metric" in held else set()
    return bool(held.keys() & {"kernel", "metric"} and counts - centroids - {0})
