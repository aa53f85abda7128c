"""A rule's θ on the scale of its one confidence score."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.threshold import Threshold
from rejectwidgets.rule.model import Confidence, Model

N_TRIED, N_ROUNDS = 257, 7  # each round narrows the gap by the first factor


def least_accepted(model: Model, policy: Policy, theta: float) -> float | None:
    """Return the least score whose doubt is within θ; None unless one score alone decides."""
    if not isinstance(model, Confidence) or len(model.curves) > 1 or policy.stakes:
        return None
    policy, model = replace(policy, threshold=Threshold(theta)), model.without_limits()
    scores = np.array(model.curves[0].scores)
    for _ in range(N_ROUNDS + 1):
        rows = pd.DataFrame({model.columns[0]: scores})
        rejected = policy.apply(policy.attached(model.predict(rows), rows)).rejected
        if rejected.all() or not rejected.any():
            return math.inf if rejected.all() else -math.inf
        first = int(rejected.argmin())
        scores = np.linspace(scores[first - 1], scores[first], N_TRIED)
    return float(scores[-1])


def rounded_up(cutoff: float, scores: np.ndarray) -> float:
    """Round a cut-off up to the fewest digits that accept the same of some scores."""
    if not math.isfinite(cutoff) or not (scores >= cutoff).any():
        return cutoff
    nearest = float(scores[scores >= cutoff].min())
    most = min(nearest, cutoff + max(abs(cutoff), 1))
    if most == nearest and nearest.is_integer():
        return nearest
    for digits in range(3, 18):
        if cutoff <= (short := float(f"{(cutoff + most) / 2:.{digits}g}")) <= most:
            return short
    return nearest
