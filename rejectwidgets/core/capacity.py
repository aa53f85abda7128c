"""Who sees a person: the rejections that fit a capacity, and a random audit of the rest."""

import math

import numpy as np


def share_capacity(
    n_cases: int, n_doubtful: int, audit: float, capacity: int | None
) -> tuple[int, float]:
    """Return how many cases to reject, and each accepted case's chance of an audit.

    Where the capacity can't hold both, the audits keep their share, as nothing else shows what
    the overload does, but they take at most half of the capacity from the rejections.
    """
    if capacity is None:
        return n_doubtful, audit
    # The largest r with r + audit·(n − r) ≤ capacity.
    beside_audits = (
        math.floor((capacity - audit * n_cases) / (1 - audit) + 1e-9) if audit < 1 else 0
    )
    if capacity >= n_cases:
        beside_audits = n_cases
    n_rejected = min(n_doubtful, max(beside_audits, capacity - capacity // 2))
    return n_rejected, min(audit, (capacity - n_rejected) / max(n_cases - n_rejected, 1))


def draw_audits(accepted: np.ndarray, chance: float, rng: np.random.Generator) -> np.ndarray:
    """Mark a simple random sample of the accepted cases.

    Its size is rounded at random, so each case has exactly this chance however small the batch.
    """
    candidates = np.flatnonzero(accepted)
    size = math.floor(round(chance * len(candidates), 9) + rng.random())
    audited = np.zeros(len(accepted), dtype=bool)
    audited[rng.choice(candidates, size, replace=False)] = True
    return audited


def disguised(
    values: np.ndarray, rejected: np.ndarray, audited: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Give each audit the value of a random rejection, so that it hides among them; 0 with none.

    By their own priority the doubtful audits would come first, and an unfinished queue would
    overstate the risk. By their own shortlists, of one label, a reviewer could tell them.
    """
    mixed = values.copy()
    mixed[audited] = rng.choice(values[rejected] if rejected.any() else [0], audited.sum())
    return mixed
