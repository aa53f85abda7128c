"""Conformal sets of labels for the rejected cases.

A set holds the labels whose probability reaches some share of the greatest. A cut on the
probability itself would give the shortest sets to the most doubtful cases. The cut is calibrated
on rejected cases alone, as they are the ones that a person sees, and far harder than the rest.
"""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.inputs import read_share
from rejectwidgets.core.curves import Ranking
from rejectwidgets.core.rule import DECIMALS
from rejectwidgets.core.sampling import size_biased_mean, unit_totals

MOST_CUTS = 1000  # that a rule keeps; leaving some out can only lengthen a set


@dataclass(frozen=True, repr=False)
class ShortlistCalibration:
    """Falling cuts on a label's score, and the confidence that each one earns."""

    cuts: tuple[float, ...]
    confidences: tuple[float, ...]

    @classmethod
    def fit(cls, decisions: Decisions) -> "ShortlistCalibration":
        """Calibrate on the rejected ones of some labelled rows that the model never saw."""
        rows = np.flatnonzero(decisions.rejected)
        if not len(rows) or not decisions.weights[rows].any():
            return cls((), ())
        weights, groups = decisions.design(rows)
        ranking = Ranking(-_scores(decisions.posterior)[rows, decisions.truth[rows]])
        # Conformal prediction's n + 1: the next case, with all its group, is counted as missed.
        unit = size_biased_mean(unit_totals(weights, groups))
        earned = ranking.totals(weights)[1:] / (weights.sum() + unit)
        kept = slice((len(earned) - 1) % (step := math.ceil(len(earned) / MOST_CUTS)), None, step)
        return cls(tuple((-ranking.keys[1:][kept]).tolist()), tuple(earned[kept].tolist()))

    @classmethod
    def from_document(cls, document: Mapping[str, list[float]]) -> "ShortlistCalibration":
        """Undo `dataclasses.asdict` and JSON."""
        pairs = list(zip(document["cuts"], document["confidences"], strict=True))
        return cls(tuple(float(cut) for cut, _ in pairs), tuple(float(at) for _, at in pairs))

    def lengths(self, decisions: Decisions, confidence: float = 0.9) -> np.ndarray:
        """Count the labels on each row's list. Too few rows to tell give all labels."""
        wanted = read_share(confidence, "confidence")
        cut = (*self.cuts, 0.0)[np.searchsorted(np.round(self.confidences, DECIMALS), wanted)]
        posterior = decisions.posterior[:, : len(decisions.predictions.known_classes)]
        return (_scores(posterior) >= cut - 10.0**-DECIMALS).sum(axis=1)

    def shortlists(self, decisions: Decisions, confidence: float = 0.9) -> pd.Series:
        """List the labels to consider for each row."""
        return most_probable(decisions, self.lengths(decisions, confidence))


def most_probable(decisions: Decisions, lengths: np.ndarray) -> pd.Series:
    """Return a tuple of so many labels for each row, the most probable first."""
    classes = decisions.predictions.known_classes
    order = np.argsort(-decisions.posterior[:, : len(classes)], axis=1, kind="stable")
    lists = [tuple(row[:n]) for row, n in zip(classes[order].tolist(), lengths, strict=True)]
    return pd.Series(lists, decisions.predictions.index, dtype=object, name="shortlist")


def shortlist_text(labels: Iterable[Hashable]) -> str:
    """Write a shortlist for a person. A label may hold a comma."""
    return " | ".join(map(str, labels))


def _scores(posterior: np.ndarray) -> np.ndarray:
    return posterior / posterior.max(axis=1, keepdims=True)
