"""Values and unfitted estimators as Python source. Text goes through `repr`, and so stays text."""

import inspect
import math
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import plain
from rejectwidgets.notices import InputError, Notice

_LINE = 88


class NoLiteralError(InputError):
    """A value can't be written as source."""


class Source(str):
    """Text that is source already, such as a variable's name."""


class Writer:
    """Writes expressions, and collects the imports that they need."""

    def __init__(self) -> None:
        self.imports: set[str] = set()

    def call(self, function: str, /, *values: object, **options: object) -> Source:
        """Write a call, with an argument a line where it is long."""
        parts = [*map(self.literal, values)]
        parts += [f"{key}={self.literal(value)}" for key, value in options.items()]
        line = f"{function}({', '.join(parts)})"
        if len(line) <= _LINE and "\n" not in line:
            return Source(line)
        inside = "".join(f"\n{part}," for part in parts).replace("\n", "\n    ")
        return Source(f"{function}({inside}\n)")

    def literal(self, value: object) -> str:
        value = plain(value)
        if isinstance(value, Source):
            return value
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or type(value) in (bool, int, float, str):
            return repr(value)
        if isinstance(value, list | np.ndarray | pd.Index):
            return f"[{', '.join(map(self.literal, value))}]"
        if isinstance(value, tuple):
            return f"({', '.join(map(self.literal, value))}{',' * (len(value) == 1)})"
        if isinstance(value, Mapping):
            pairs = (f"{self.literal(key)}: {self.literal(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        if isinstance(value, Costs):
            return self._costs(value)
        if inspect.isclass(value) or inspect.isroutine(value) or isinstance(value, np.ufunc):
            return self._imported(value)
        if hasattr(value, "get_params") and type(value).__name__ != "FrozenEstimator":
            return self._estimator(value)
        cause = f"A {type(value).__name__} can't be written as Python source."
        raise NoLiteralError(Notice("no literal", cause))

    def _costs(self, costs: Costs) -> str:
        options: dict[str, object] = {"reject": costs.reject}
        if costs.reviewer_error:
            options["reviewer_error"] = costs.reviewer_error
        if costs.matrix is None:
            return self.call("rw.Costs", error=costs.error, correct=costs.correct, **options)
        if costs.labels:
            options["labels"] = list(costs.labels)
        return self.call("rw.Costs.from_matrix", list(map(list, costs.matrix)), **options)

    def _estimator(self, estimator: BaseEstimator) -> str:
        defaults = inspect.signature(type(estimator)).parameters
        changed = {
            key: value
            for key, value in estimator.get_params(deep=False).items()
            if key not in defaults or repr(value) != repr(defaults[key].default)
        }
        return self.call(self._imported(type(estimator)), **changed)

    def _imported(self, thing: Any) -> str:
        """Name a class or function by the outermost module that offers it."""
        name, path = thing.__name__, str(getattr(thing, "__module__", "")).split(".")
        for module in (".".join(path[: n + 1]) for n in range(len(path))):
            if module != "__main__" and getattr(sys.modules.get(module), name, None) is thing:
                if module == "rejectwidgets":
                    return f"rw.{name}"
                self.imports.add(f"from {module} import {name}")
                return name
        raise NoLiteralError(Notice("no literal", f"{name} can't be imported."))
