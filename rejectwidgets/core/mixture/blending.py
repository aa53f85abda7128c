"""Blending mixtures with tree ensembles: which mixtures to take, and in what proportions."""

from collections.abc import Sequence

import numpy as np

from rejectwidgets.core.mixture.calibration import Labels, blended, fit_weights
from rejectwidgets.core.mixture.selection import Trial

ENOUGH_TO_BLEND = 4000  # held-out rows
MAX_MIXTURES = 3
SIZE_PENALTY = 2.4e-5  # as a share of the loss, for each prototype: hundreds are slow to score
PRIOR_ROWS = 5000  # the prior on the shares counts as this many held-out rows
PRIOR_SLOPE = 5.0  # a member's prior share falls by e for a fifth more log-loss than the best's
MIN_SHARE = 0.04


def shortlist(
    mixtures: Sequence[Trial], ensembles: Sequence[Trial], labels: Labels, *, blend: bool
) -> list[int]:
    """Take, one by one, the mixtures that add most to the ensembles on the first held-out rows."""
    trials = [*mixtures, *ensembles]
    logs = np.array([trial.final_logs[:, : len(labels.truth)] for trial in trials])
    chosen = list(range(len(mixtures), len(trials)))
    weights, loss = fit_weights(logs[chosen], labels, np.zeros(len(chosen)), 10)
    # Few rows can't tell small gains apart, so a mixture's own loss counts a little too.
    alone = [0.02 * trial.loss for trial in mixtures]
    slow = [SIZE_PENALTY * trial.n_prototypes for trial in mixtures]
    for _ in range(min(MAX_MIXTURES if blend else 1, len(mixtures))):
        fits = {
            index: fit_weights(logs[[*chosen, index]], labels, np.append(weights, 0), 3)
            for index in range(len(mixtures))
            if index not in chosen
        }
        scores = {index: fit[1] + alone[index] + loss * slow[index] for index, fit in fits.items()}
        chosen.append(min(scores, key=scores.__getitem__))
        weights, loss = fits[chosen[-1]]
    return chosen[len(ensembles) :]


def member_shares(trials: Sequence[Trial], labels: Labels) -> np.ndarray:
    """Return each member's share of the blend, in units of the weight that it would have alone.

    Shares fitted freely follow the noise of the held-out rows, so they are shrunk toward a prior
    that favours the members that do well alone. Small shares become zero, but for one mixture's.
    """
    logs = np.array([trial.final_logs for trial in trials])
    own, losses = np.array([(trial.weight, trial.loss) for trial in trials]).T
    is_mixture = np.array([trial.ensemble is None for trial in trials])
    prior = np.exp(-PRIOR_SLOPE * (losses / losses.min() - 1))
    prior /= prior.sum()
    weights, _ = fit_weights(logs, labels, prior * own, 10)
    fitted, size = weights / own, labels.effective_size(blended(weights, logs, labels.log_priors))
    shares = (PRIOR_ROWS * prior + size * fitted / fitted.sum()) / (PRIOR_ROWS + size)
    slow = SIZE_PENALTY * 3 * np.array([trial.n_prototypes for trial in trials])
    best = np.argmax(np.where(is_mixture, shares - slow, -np.inf))
    shares[shares - slow < MIN_SHARE] = 0
    shares[best] = max(shares[best], MIN_SHARE)
    if (~is_mixture).sum() == 1:  # the user asked for this one
        shares[~is_mixture] = max(shares[~is_mixture][0], shares[is_mixture].sum())
    return shares / shares.sum()
