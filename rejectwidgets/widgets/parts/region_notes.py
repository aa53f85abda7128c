"""The explorer's words: its key, its caption, and what it says of a case or a spot."""

import math

import numpy as np

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.reasons import sentences
from rejectwidgets.analysis.wording import written
from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.study.bayes import BayesRule
from rejectwidgets.study.dataset import TOO_FEW_POINTS
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.text import (
    MOST_ROOMY,
    heading,
    name,
    number,
    shortened,
    table,
    text,
)
from rejectwidgets.widgets.parts.theme import GREY, class_colour
from rejectwidgets.widgets.planes.regions import Regions
from rejectwidgets.widgets.planes.rows import MISTAKE, REJECTION, Rows, Sample
from rejectwidgets.widgets.planes.slices import Slice

MOST_KEYED_CLASSES = 30
LEAST_AGREEMENT = 0.95  # below it, a slice misleads
HOW_TO_READ = "A point's colour is the truth, and the background the model's answer; click for why."


def key_entries(
    regions: Regions, classes: np.ndarray, diamonds: list[dict[str, object]], bayes: bool, far: bool
) -> list[tuple[str, str, object]]:
    """Return (symbol, colour, name) for each mark."""
    rows, named = regions.rows, () if len(classes) > MOST_KEYED_CLASSES else classes
    entries = [("■", class_colour(k), label) for k, label in enumerate(named)]
    if bayes:
        entries += [("─", GREY, "best border (Bayes)"), ("╌", GREY, "best band (Bayes)")]
    if rows.decisions is None:
        return entries
    marks = {"●": "right", "✖": "wrong", "⊡": "sent to a person", "▨": "too doubtful"}
    if far:
        marks["⁙"] = "far from the data"
    if diamonds:
        marks["◆"] = "centre (prototype)"
    if any(diamond["clamped"] for diamond in diamonds):
        marks["◇"] = "beyond the edge"
    return entries + [(symbol, GREY, words) for symbol, words in marks.items()]


def caption(study: Study, regions: Regions, sample: Sample, flagged: bool, usual: str) -> str:
    """Say in one sentence how to read the picture."""
    if study.dataset.needs_points:
        return TOO_FEW_POINTS
    if study.state.behind:
        error = study.training.error
        return f"The model failed on these points: {error}" if error else "The model is following…"
    if not study.trained:
        return "Each point is a case: press Train to see the model's answers."
    if isinstance(regions, Slice) and regions.note and len(sample.at):
        share = regions.agreement(sample.at)
        if share < LEAST_AGREEMENT:
            return f"This flat view misleads: only {_on_own_region(share)}."
    if flagged:
        return "Only the mistakes and the cases for a person are drawn; click one to see why."
    return usual or HOW_TO_READ


def against_bayes(bayes: BayesRule, study: Study) -> str:
    least, more = number(bayes.cost(study.policy)), excess(bayes, study)
    return f"The best possible rule costs {least} a case on average; this model, {more} more."


def excess(bayes: BayesRule, study: Study) -> str:
    """Say how much more than Bayes' rule a model costs in the long run."""
    least = bayes.cost(study.policy)
    gap = max(bayes.cost_of(study.state) - least, 0)
    return written(gap, 2) + (f" ({gap / least:.1%})" if least > 0 else "")


def while_drawing(rows: Rows) -> str:
    """Lead with what the model makes of the points."""
    counts = np.bincount(rows.outcomes, minlength=3)
    return (
        f"Of {counts.sum():,} points, the model sends {counts[REJECTION]:,} to a person and gets "
        f"{counts[MISTAKE]:,} wrong; drag to paint more."
    )


def details(study: Study, regions: Regions, part: str, sample: Sample) -> str:
    """Say which rows are drawn, and how well the regions stand for them."""
    total, drawn = len(study.dataset.positions(part)), len(sample.at)
    rows = f"all {total:,} rows" if part == "all" else f"the {total:,} {part} rows"
    words = [f"Drawn: {rows}." if drawn == total else f"Drawn: {drawn:,} of {rows}."]
    if drawn < sample.available or len(regions.rows.positions) < total:
        words.append("They are taken at random within each class, whatever became of them.")
    if study.trained:
        theta = "No reject option" if study.costs.reject is None else f"θ: {study.theta_source}"
        words += [f"{_on_own_region(regions.agreement(sample.at))}."] if drawn else []
        words += [f"{theta.rstrip('.')}.", regions.note]
    return " ".join(words)


def hints(mixture: RejectClassifier | None, diamonds: list[dict[str, object]]) -> str:
    words = "Drag a box to select or to zoom."
    if mixture is not None and 0 < len(diamonds) < len(mixture.prototypes_):
        return f"{len(diamonds)} of {len(mixture.prototypes_):,} prototypes are drawn. {words}"
    return words


def _on_own_region(share: float) -> str:
    return f"{math.floor(round(100 * share, 9))}% lie on the region of their own decision"


def case_name(study: Study, rows: Rows, i: int) -> str:
    dataset, position = study.dataset, rows.positions[i]
    truth = shortened(dataset.true_classes[rows.truth[i]], 16)
    return f"Row {shortened(dataset.frame.index[position], 40)} (truly {truth})"


def hint(study: Study, rows: Rows, i: int) -> str:
    """Name a case, and say what became of it."""
    if rows.decisions is None:
        return case_name(study, rows, i)
    [sentence] = sentences(rows.decisions.take(np.array([i])))
    rejected = "Rejected. " if rows.decisions.rejected[i] else ""
    return f"{case_name(study, rows, i)}. {rejected}{sentence}"


def probe(title: str, decisions: Decisions | None, i: int) -> str:
    """Tabulate one case's probabilities, and the expected cost of each action."""
    if decisions is None:
        return heading(title)
    cases, classes = decisions.cases, decisions.predictions.known_classes
    actions = [name(label) for label in classes]
    expected = list(cases.label_costs[i, : len(classes)])
    posteriors = [f"{p:.3f}" for p in decisions.posterior[i, : len(classes)]]
    if cases.reject_cost is not None:
        actions.append("<i>ask a person</i>")
        expected.append(cases.reject_cost[i])
        posteriors.append("")
    costs = [number(round(cost, 6)) for cost in expected]
    taken = -1 if decisions.rejected[i] else cases.label[i]
    costs[taken] = f"<b>{costs[taken]} ✓</b>"
    lines = list(zip(actions, posteriors, costs, strict=True))
    if len(classes) > MOST_ROOMY:  # the cheapest actions, and the one that was taken
        kept = np.argsort(expected, kind="stable")[:MOST_ROOMY].tolist()
        lines = [lines[j] for j in dict.fromkeys([*kept, taken % len(lines)])]
    header = "answer", "chance", "expected cost"
    return f'<div class="rw-probe">{heading(title)}{table(header, lines)}</div>'


def spot_probe(regions: Regions, spot: np.ndarray) -> str:
    """Tabulate the case that a spot stands for, with the reason where it is rejected."""
    decisions = regions.decide_spot(spot)
    if decisions is None:
        return ""
    at = f"At ({number(spot[0])}, {number(spot[1])})"
    why = f"<div>{text(sentences(decisions)[0])}</div>" if decisions.rejected[0] else ""
    return probe(at if isinstance(regions, Slice) else "At this spot", decisions, 0) + why
