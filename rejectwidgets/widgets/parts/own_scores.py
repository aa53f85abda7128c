"""The picker's controls for a table that has a model's scores in it."""

import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from rejectwidgets.analysis.inputs import read_scores
from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import listed, plain, sort_labels
from rejectwidgets.data.limits import MAX_CLASSES
from rejectwidgets.data.names import loosely
from rejectwidgets.estimators.lecture import lecture_classifiers
from rejectwidgets.rule.model import Scores
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import dropdown, row, show
from rejectwidgets.widgets.parts.panel import close_all
from rejectwidgets.widgets.parts.text import message, shortened

LEARN, SCORE, PROBABILITIES, CONFIDENCE = _KINDS = (
    "its columns, to learn from",
    "my model's score for one class",
    "my model's probability for each class",
    "my model's confidence in its answer",
)
_SCORE_NAME = re.compile(r"(?i)score|prob|confid|logit|risk|^p([\W_]|$)")
_MOST_ROWS = 2000  # that a guess looks at
_Rightness = tuple[str, Hashable]  # the target "is" a value, or "equals" a column


class OwnScores:
    """Each control starts on a guess from the table. Columns are chosen by name."""

    def __init__(self) -> None:
        self.kind = dropdown("Use", "What the table holds beside the target", 360, options=_KINDS)
        self.guesses_kind = False
        self._score = dropdown("Score", "A column of numbers, on any scale", 300)
        self._higher = dropdown("Higher means", "The class that a high score speaks for", 260)
        self._right = dropdown("Right where", "The rows on which the model's answer was right", 360)
        self._by_class, self._about = row(), w.HTML()
        self.box = w.VBox(
            [row(self._score, self._higher, self._right), self._by_class, self._about]
        )
        self._frame, self._target = pd.DataFrame(), plain(None)
        self._classes: list[Hashable] = []
        self._score.observe(lambda _: self._guess_meaning(), "value")

    def offer(self, frame: pd.DataFrame, target: Hashable) -> None:
        """List a table's columns. Only a few of its rows are kept, for guessing."""
        found = frame[target].dropna().unique()
        self._classes = list(map(plain, sort_labels(found))) if len(found) <= MAX_CLASSES else []
        self._frame, self._target = frame.iloc[:: 1 + len(frame) // _MOST_ROWS], target
        names = [n for n, cells in frame.items() if n != target and is_amount(cells)]
        names.sort(key=lambda name: not _SCORE_NAME.search(str(name)))
        named = [_named_after(label, names) for label in self._classes]
        if self.guesses_kind:
            is_score = len(self._classes) == 2 and "confid" not in loosely(names[:1])
            has_all = bool(named) and None not in named and len(set(named)) == len(named)
            self.kind.value = PROBABILITIES if has_all else SCORE if is_score else CONFIDENCE
            self.guesses_kind = False
        options, old = [(str(name), name) for name in names], self._by_class.children
        self._by_class.children = [
            dropdown(shortened(label), f"The probability of {label}", 260, options=options)
            for label in (self._classes if self.kind.value == PROBABILITIES else ())
        ]
        close_all(old)
        for choice, name in zip(self._by_class.children, named, strict=False):
            choice.value = name
        self._score.options = options
        self._score.index = 0 if names else None
        self._guess_meaning()
        kind = self.kind.value
        show(self._score, kind in (SCORE, CONFIDENCE))
        show(self._higher, kind == SCORE)
        show(self._right, kind == CONFIDENCE)
        self._about.value = message(self._obstacle(), "warning")

    def kind_of(self, study: Study) -> str:
        if study.state.scores is None:
            return LEARN
        if study.dataset.of_confidence:
            return CONFIDENCE
        return SCORE if len(study.dataset.columns) == 1 else PROBABILITIES

    def reviewer_of(self, study: Study) -> Hashable:
        """Name the table's column that a study's reviewer answered in."""
        if (code := study.dataset.definitions.get("reviewer")) is None:
            return study.dataset.reviewer
        return next((n for n in self._frame.columns if code.startswith(f"frame[{n!r}]")), None)

    def follow(self, study: Study) -> None:
        """Show the choices that a study was made with."""
        scores, columns = study.state.scores, study.dataset.columns
        if isinstance(scores, Scores) and len(columns) > 1:
            by_class = dict(zip(scores.labels, columns, strict=True))
            for choice, label in zip(self._by_class.children, self._classes, strict=True):
                choice.value = by_class.get(label)
        elif scores is not None:
            self._score.value = columns[0]
            if isinstance(scores, Scores):
                self._higher.value = scores.labels[1]
            for _, way in self._right.options:
                if self._code(way, self._target) == study.dataset.definitions.get("correct"):
                    self._right.value = way

    def study(
        self, frame: pd.DataFrame, origin: Callable[[], str | None], options: dict[str, Any]
    ) -> Study:
        """`origin` gives source for the table, and `options` are arguments of `Study`."""
        if obstacle := self._obstacle():
            raise ValueError(obstacle)
        kind, target = self.kind.value, self._target
        names = [choice.value for choice in self._by_class.children] or [self._score.value]
        if None in names or len(set(names)) < len(names):
            raise ValueError("Choose a column of its own for the probability of each class.")
        needed = [target] if kind == CONFIDENCE else [target, *names]
        rows = frame.dropna(subset=needed)
        options = {k: v for k, v in options.items() if k not in ("model", "columns", "baseline")}
        if kind == CONFIDENCE:
            study, code = self._of_confidence(rows, options)
        elif _are_probabilities(rows[names]):
            study, code = self._of_probabilities(rows, names, options)
        else:
            model = lecture_classifiers()["Logistic regression"]
            study = Study(frame, target, model=model, columns=names, **options).train()
            note = f"A logistic curve turns {listed(names)} into probabilities."
            return with_dataset(study, notes=(note, *study.notes))
        notes, source = study.notes, origin()
        if n_blank := len(frame) - len(rows):
            notes = (f"Set aside: {n_blank:,} rows have a blank in {listed(needed)}.", *notes)
            source = source and f"{source}.dropna(subset={needed!r})"
        definitions = {"frame": source, **code} if source else {}
        return with_dataset(study, notes=notes, definitions=definitions)

    def _of_probabilities(
        self, rows: pd.DataFrame, names: list[Hashable], options: dict[str, Any]
    ) -> tuple[Study, dict[str, str]]:
        labels, rows = self._classes, rows.astype(dict.fromkeys(names, float))
        if len(names) == 1:
            labels = sorted(labels, key=lambda label: label == self._higher.value)
        study = Study.from_scores(
            rows[self._target], rows[names], labels=labels, frame=rows, **options
        )
        return study, {"y": f"frame[{self._target!r}]", "proba": f"frame[{names!r}]"}

    def _of_confidence(
        self, rows: pd.DataFrame, options: dict[str, Any]
    ) -> tuple[Study, dict[str, str]]:
        way, score, target = self._right.value, self._score.value, self._target
        code = {"correct": self._code(way, target), "confidence": f"frame[{score!r}]"}
        options = {k: v for k, v in options.items() if "priors" not in k and k != "positive"}
        if (name := options.get("reviewer")) is not None:  # who is judged as the model is
            way_there = way if way[0] == "is" else ("equals", target)
            options["reviewer"] = _is_right(rows, way_there, name).where(rows[name].notna())
            code["reviewer"] = f"{self._code(way_there, name)}.where(frame[{name!r}].notna())"
        correct = _is_right(rows, way, target)
        return Study.from_confidence(correct, rows[score], frame=rows, **options), code

    def _code(self, way: _Rightness, name: Hashable) -> str:
        other = repr(way[1]) if way[0] == "is" else f"frame[{way[1]!r}].astype(object)"
        return f"frame[{name!r}].astype(object).eq({other}).rename({name!r})"

    def _guess_meaning(self) -> None:
        """Take the class, or the way of being right, that goes best with a high score."""
        frame, target, score = self._frame, self._target, self._score.value
        if score not in frame.columns or self.kind.value not in (SCORE, CONFIDENCE):
            return
        ways: list[_Rightness] = [("is", c) for c in self._classes if len(self._classes) == 2]
        ways += [("equals", name) for name in columns_of_labels(frame, target)]
        ranks = frame[score].rank(pct=True).fillna(0.5) - 0.5
        ways.sort(key=lambda way: -(ranks * _is_right(frame, way, target)).sum())
        self._higher.options = [(str(label), label) for verb, label in ways if verb == "is"]
        self._right.options = [(f"{target} {verb} {other}", (verb, other)) for verb, other in ways]
        for choice in (self._higher, self._right):
            choice.index = 0 if choice.options else None

    def _obstacle(self) -> str:
        kind = self.kind.value
        if kind != LEARN and not self._score.options:
            return "No column of this table holds numbers. Upload one with your model's scores."
        if kind == SCORE and len(self._classes) != 2:
            return "One score tells two classes apart. Choose another “Target”, or another “Use”."
        if kind == CONFIDENCE and not self._right.options:
            return (
                "Nothing says whether an answer was right. As “Target”, choose a column of yes and "
                "no, or the true answers where another column has the model's."
            )
        return ""


def is_amount(cells: pd.Series) -> bool:
    return is_numeric_dtype(cells) and not is_bool_dtype(cells)


def columns_of_labels(frame: pd.DataFrame, target: Hashable) -> list[Hashable]:
    """List the other columns whose cells are mostly among the target's."""
    rows, found = frame.iloc[:: 1 + len(frame) // _MOST_ROWS], []
    labels = rows[target].dropna().astype(object).unique()
    for name, cells in rows.items():
        with suppress(TypeError):  # cells that are lists
            shared = cells.dropna().astype(object).isin(labels)
            if name != target and 2 * shared.sum() > len(shared):
                found.append(name)
    return found


def with_dataset(study: Study, **changes: Any) -> Study:
    """Return the study with other notes, or another account of where its table came from."""
    return Study.from_state(replace(study.state, base=replace(study.state.base, **changes)))


def _is_right(rows: pd.DataFrame, way: _Rightness, name: Hashable) -> pd.Series:
    other = way[1] if way[0] == "is" else rows[way[1]].astype(object)
    return rows[name].astype(object).eq(other).rename(name)


def _named_after(label: Hashable, names: list[Hashable]) -> Hashable:
    pattern = rf"(?<![^\W_]){re.escape(loosely(label))}(?![^\W_])"
    return min(
        (n for n in names if re.search(pattern, loosely(n))),
        key=lambda n: len(str(n)),
        default=None,
    )


def _are_probabilities(scores: pd.DataFrame) -> bool:
    try:
        read_scores(scores.to_numpy(float, na_value=np.nan), None, Costs())
    except ValueError:
        return False
    return True
