"""The explorer's words: its key, its caption, and what it says of a case or a spot."""

import math

import numpy as np

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.reasons import sentences
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.text import MOST_ROOMY, name, number, shortened, table, text
from rejectwidgets.widgets.parts.theme import GREY, class_colour
from rejectwidgets.widgets.planes.probabilities import Lanes
from rejectwidgets.widgets.planes.regions import Regions
from rejectwidgets.widgets.planes.rows import MISTAKE, REJECTION, RIGHT, Rows, Sample
from rejectwidgets.widgets.planes.slices import Slice

MOST_KEYED_CLASSES = 30
LEAST_AGREEMENT = 0.95  # below it, a slice misleads
OUTCOMES = {MISTAKE: "mistakes", REJECTION: "rejections", RIGHT: "right cases"}


def key_entries(
    regions: Regions, classes: np.ndarray, diamonds: list[dict[str, object]]
) -> list[tuple[str, str, object]]:
    """Return (symbol, colour, name) for each mark."""
    rows, on_the_axis = regions.rows, isinstance(regions, Lanes)
    named = () if on_the_axis or len(classes) > MOST_KEYED_CLASSES else classes
    entries = [("■", class_colour(k), label) for k, label in enumerate(named)]
    if rows.decisions is None:
        return entries
    marks = {"●": "right", "✖": "wrong", "⊡": "rejected", "▨": "reject band"}
    if rows.decisions.predictions.far is not None:
        marks["⁙"] = "far from the data"
    if diamonds:
        marks["◆"] = "prototype"
    if any(diamond["clamped"] for diamond in diamonds):
        marks["◇"] = "beyond the edge"
    return entries + [(symbol, GREY, words) for symbol, words in marks.items()]


def caption(study: Study, regions: Regions, part: str, sample: Sample, zoomed: bool) -> str:
    """Say which rows are drawn, and how well the regions stand for them."""
    points = f"Points, coloured by truth: {_sampled(study, regions.rows, part, sample, zoomed)}."
    if not study.trained:
        return f"{points} Press Train to see the regions."
    theta = "No reject option" if study.costs.reject is None else f"θ: {study.theta_source}"
    return " ".join([f"{theta.rstrip('.')}.", points, _agreement(regions, sample), regions.note])


def _sampled(study: Study, rows: Rows, part: str, sample: Sample, zoomed: bool) -> str:
    total, size = len(study.dataset.positions(part)), len(rows.positions)
    whole = f"all {total:,} rows" if part == "all" else f"the {total:,} {part} rows"
    if size < total:
        whole = f"a stratified {size:,} of {whole}, until the model stands still"
    if zoomed:
        whole = f"the {sum(sample.available):,} in view of {whole}"
    if sample.taken == sample.available:
        return whole
    if not study.trained:
        return f"a stratified {sample.taken[RIGHT]:,} of {whole}"
    counts = [
        f"all {available:,} {words}"
        if (taken := sample.taken[outcome]) == available
        else f"{taken:,} of {available:,} {words}"
        for outcome, words in OUTCOMES.items()
        if (available := sample.available[outcome])
    ]
    return f"of {whole}, {', '.join(counts)}, sampled at random within each class"


def _agreement(regions: Regions, sample: Sample) -> str:
    if not len(sample.at):
        return ""
    share = regions.agreement(sample.at)
    words = f"{math.floor(round(100 * share, 9))}% lie on the region of their own decision"
    if share < LEAST_AGREEMENT and isinstance(regions, Slice):
        return f"Only {words}: see the plane of probabilities."
    return f"{words}."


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


def probe(title: str, decisions: Decisions, i: int) -> str:
    """Tabulate one case's posteriors, and the expected cost of each action."""
    cases, classes = decisions.cases, decisions.predictions.known_classes
    actions = [name(label) for label in classes]
    expected = list(cases.label_costs[i, : len(classes)])
    posteriors = [f"{p:.3f}" for p in decisions.posterior[i, : len(classes)]]
    if cases.reject_cost is not None:
        actions.append("<i>reject</i>")
        expected.append(cases.reject_cost[i])
        posteriors.append("")
    costs = [number(round(cost, 6)) for cost in expected]
    taken = -1 if decisions.rejected[i] else cases.label[i]
    costs[taken] = f"<b>{costs[taken]} ✓</b>"
    columns = list(zip(actions, posteriors, costs, strict=True))
    if len(classes) > MOST_ROOMY:  # the table scrolls, so the cheapest actions lead
        columns = [columns[j] for j in np.argsort(expected, kind="stable")]
    header, *lines = zip((text(title), "posterior", "expected cost"), *columns, strict=True)
    return f'<div class="rw-probe">{table(header, lines)}</div>'


def spot_probe(regions: Regions, spot: np.ndarray) -> str:
    """Tabulate the case that a spot stands for, with the reason where it is rejected."""
    decisions = regions.decide_spot(spot)
    if decisions is None:
        return ""
    at = f"At ({number(spot[0])}, {number(spot[1])})"
    why = f"<div>{text(sentences(decisions)[0])}</div>" if decisions.rejected[0] else ""
    return probe(at if isinstance(regions, Slice) else "At this spot", decisions, 0) + why
