"""Prototypes that are training rows, and which of them a case must not be scored with."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.splits import Splitter


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Hides from a case its own prototype, those of its group, and those of later times."""

    sources: np.ndarray  # (M,): the row that each prototype is, or −1
    splitter: Splitter
    class_slices: list[slice]

    def hidden(self, rows: np.ndarray) -> np.ndarray:
        """Return a mask (M, n). A class that would have no prototype left keeps them all."""
        groups, times = self.splitter.groups, self.splitter.times
        ours, theirs = (
            (self.sources, rows) if groups is None else (groups[self.sources], groups[rows])
        )
        hidden = ours.astype(np.int32)[:, None] == theirs.astype(np.int32)
        if times is not None:
            hidden |= times[self.sources, None] > times[rows]
        hidden[self.sources < 0] = False
        for prototypes in self.class_slices:
            hidden[prototypes, hidden[prototypes].all(axis=0)] = False
        return hidden


def source_rows(mixture: Mixture, X: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return the scaled case that each prototype is, or −1."""
    found = defaultdict(list)
    for row, (label, case) in enumerate(zip(truth.tolist(), X.T, strict=True)):
        found[label, case.tobytes()].append(row)
    prototypes = zip(mixture.labels.tolist(), mixture.means.astype(X.dtype), strict=True)
    return np.array([(found[label, mean.tobytes()] or [-1]).pop() for label, mean in prototypes])
