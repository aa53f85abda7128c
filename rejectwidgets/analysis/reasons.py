"""The kind of each rejection, and each decision in a sentence. None of this runs the model."""

from typing import cast

import numpy as np

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.predictions import RIGHT
from rejectwidgets.analysis.threshold import theta_by_class
from rejectwidgets.analysis.wording import percent_chance, written
from rejectwidgets.core.labels import plain
from rejectwidgets.core.rule import DECIMALS

KINDS = {
    "torn": "torn between two labels",
    "costly": "too costly to risk at these stakes",
    "strict": "more doubtful than θ allows",
    "unsure": "of too low a confidence",
    "uncertified": "of an uncertified label",
    "unknown": "with unknown cells",
    "unlike": "unlike the training rows",
}
# The default costs accept a label this probable. Where it is rejected, costs or θ are the reason.
CLEAR_FAVOURITE = 0.8


def runner_up(decisions: Decisions) -> np.ndarray:
    """Return the position of the most probable label other than the decided one."""
    others = decisions.posterior.copy()
    others[np.arange(len(others)), decisions.cases.label] = -1
    return others.argmax(axis=1)


def rejection_kinds(decisions: Decisions) -> np.ndarray:
    """Return each row's key in `KINDS`; an empty text for an accepted row."""
    clear = np.round(decisions.posterior.max(axis=1), DECIMALS) >= CLEAR_FAVOURITE
    cases, predictions = decisions.cases, decisions.predictions
    costly = cases.rejected(decisions.table.bayes_theta)
    thetas = theta_by_class(decisions.threshold.theta, decisions.classes)
    causes = {  # the first that holds
        "": ~decisions.rejected,
        "unknown": predictions.unknown is not None and predictions.unknown != "",
        "unlike": predictions.far is not None and predictions.far,
        "unsure": predictions.of_confidence,
        "uncertified": (thetas[cases.label] == -np.inf) & ~costly,
        "torn": ~clear,
        "costly": costly,
    }
    return np.select(list(causes.values()), list(causes), "strict").astype(object)


def sentences(decisions: Decisions) -> list[str]:
    """Say of each row why it was rejected or, if it was not, what it was decided against."""
    cases, found = decisions.cases, []
    pairs = zip(cases.label, runner_up(decisions), strict=True)
    for i, (kind, pair) in enumerate(zip(rejection_kinds(decisions), pairs, strict=True)):
        label, rival = (
            f"{plain(decisions.classes[k])!r} ({percent_chance(decisions.posterior[i, k])})"
            for k in pair
        )
        if decisions.predictions.of_confidence:
            found.append(_of_confidence(decisions, i, kind))
        elif kind == "unknown":
            cells = cast(np.ndarray, decisions.predictions.unknown)[i]
            found.append(f"Not known from the training rows: {cells}. So {label} is a guess.")
        elif kind == "uncertified":
            few = decisions.classes[pair[0]] in decisions.threshold.too_few
            cause = "it has too few rows for the guarantee" if few else "no θ accepts any"
            found.append(f"Every case labelled {label} goes to review, as {cause}.")
        elif kind == "strict":
            found.append(f"More doubtful than θ allows: {label} against {rival}.")
        elif kind == "unlike":
            found.append(f"Unlike the training rows, so {label} can't be trusted.")
        elif kind == "torn":
            found.append(f"Torn between {label} and {rival}.")
        elif kind == "costly":
            stakes = _stakes(decisions, i)
            found.append(f"Too costly to risk at these stakes: {label} against {rival}. {stakes}")
        else:
            cheaper = decisions.posterior[i, pair[0]] < decisions.posterior[i, pair[1]]
            why = ", as it is the cheaper one to be wrong about" if cheaper else ""
            found.append(f"Decided as {label} against {rival}{why}.")
    return found


def _of_confidence(decisions: Decisions, i: int, kind: str) -> str:
    if kind == "unknown":
        return f"The score {cast(np.ndarray, decisions.predictions.unknown)[i]}."
    chance = (
        f"The chance that the answer is right is {percent_chance(decisions.posterior[i, RIGHT])}"
    )
    if decisions.doubt[i] > decisions.threshold.ceiling:
        return f"{chance}, but review doesn't pay on such cases."
    return f"{chance}: {'too low' if kind else 'enough'} to accept it."


def _stakes(decisions: Decisions, i: int) -> str:
    cases = decisions.cases
    assert cases.reject_cost is not None
    deciding, review = cases.label_costs[i].min(), cases.reject_cost[i]
    return f"Deciding is expected to cost {written(deciding)}, and a review {written(review)}."
