"""What a run has tried and chosen, as a table and as a sentence."""

from functools import lru_cache

import numpy as np
import pandas as pd

from rejectwidgets.core.mixture.run import Snapshot, in_words


def selection_table(state: Snapshot) -> pd.DataFrame:
    """List the candidates tried so far, and last the one on trial."""
    shares = np.zeros(len(state.trials))
    if state.chosen:
        shares[list(state.chosen)] = _shares(state).round(12)
    rows = [
        (trial.candidate, trial.rounds, trial.loss, 1 / trial.weight, float(share))
        for trial, share in zip(state.trials, shares, strict=True)
    ]
    if state.racing:
        rows.append((state.racing[0], 0, state.racing[1], np.nan, 0.0))
    return _table(tuple((str(one), *figures, in_words(one)) for one, *figures in rows)).copy()


@lru_cache(maxsize=4)  # most steps of a run leave it as it was
def _table(rows: tuple[tuple[object, ...], ...]) -> pd.DataFrame:
    names = ["candidate", "rounds", "log_loss", "temperature", "share", "in_words"]
    return pd.DataFrame(list(rows), columns=names)


def choice_sentence(state: Snapshot) -> str:
    """Say what the model is made of."""
    if not state.chosen:
        return "No mixture is chosen yet."
    names = [str(state.trials[index].candidate) for index in state.chosen]
    if len(names) == 1:
        model = f"{names[0]}, at temperature {1 / state.blend.weights[0]:.2g}"
    else:
        parts = sorted(zip(_shares(state), names, strict=True), reverse=True)
        model = "a blend of " + "; ".join(f"{name} ({share:.0%})" for share, name in parts)
    if len(state.trials) == 1:
        return f"The model has {model}."
    return f"Of {len(state.trials)} candidates, held-out rows chose {model}."


def _shares(state: Snapshot) -> np.ndarray:
    """Weigh each member against the weight that it would have alone."""
    shares = state.blend.weights / [state.trials[index].weight for index in state.chosen]
    return shares / shares.sum()
