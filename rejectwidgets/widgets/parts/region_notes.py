"""The words under the explorer's figure: its key, its caption, and the table of a clicked spot."""

from typing import Any

import numpy as np

from rejectwidgets.study.regions import Regions
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.region_plot import RegionPlot
from rejectwidgets.widgets.parts.text import MOST_ROOMY, name, number, shortened, table, text
from rejectwidgets.widgets.parts.theme import GREY, class_colour


def key_entries(study: Study, mixture: Any) -> list[tuple[str, str, Any]]:
    entries = [("■", class_colour(k), label) for k, label in enumerate(study.classes)]
    if study.trained:
        entries += [("●", GREY, "right"), ("✖", GREY, "wrong"), ("⊡", GREY, "rejected")]
        entries += [("▨", GREY, "reject band")]
    if mixture is not None:
        entries += [("◆", GREY, "prototype")]
        entries += [("⁙", GREY, "far from the data")] * (mixture.outlier_rate is not None)
    return entries


def caption(regions: Regions, part: str, plot: RegionPlot, mixture: Any) -> str:
    """Say which rows are shown, and what the background holds fixed."""
    study = regions.study
    shown, total = len(regions.positions), len(study.dataset.positions(part))
    rows = f"all {total:,} rows" if part == "all" else f"the {total:,} {part} rows"
    rows = rows if shown == total else f"a stratified {shown:,} of {rows}"
    if not study.trained:
        return f"Points: {rows}. Press Train, or call study.train(), to see the regions."
    theta = "No reject option" if study.costs.reject is None else f"θ: {study.theta_source}"
    words = f"{theta.rstrip('.')}. Points: {rows}, coloured by truth"
    if regions.plane.held:
        words += ", as the full model decides them"
        words += f". Background: that model, with {regions.plane.held}"
    if study.state.conditions.stakes:
        words += ". A stake that is no feature is held at its median"
    if mixture is not None and len(plot.shown_prototypes) < len(mixture.prototypes_):
        words += f". The weightiest {len(plot.shown_prototypes)} of {len(mixture.prototypes_):,}"
        words += " prototypes"
    drag = ", or drag a prototype" if mixture and plot.prototypes.enable_move else ""
    return f"{words}. Click a spot or a point{drag}."


def probe(regions: Regions, selected: np.ndarray, spot: np.ndarray | None) -> str:
    """Tabulate the posteriors and expected costs of the first selected row, or of the spot."""
    study = regions.study
    if len(selected):
        asked = regions.of_row(selected[0])
        truth = study.classes[study.dataset.truth[selected[0]]]
        title = f"Row {study.dataset.frame.index[selected[0]]} (truly {shortened(truth, 16)})"
    elif spot is not None:
        asked = regions.of_spot(spot)
        title = f"At ({number(spot[0, 0])}, {number(spot[0, 1])})"
    else:
        return ""
    cases, rejected = asked.decide(study)
    actions = [name(label) for label in study.classes]
    expected = list(cases.label_costs[0])
    posteriors = [f"{p:.3f}" for p in asked.proba[0]]
    if cases.reject_cost is not None:
        actions.append("<i>reject</i>")
        expected.append(cases.reject_cost[0])
        posteriors.append("")
    costs = [number(round(cost, 6)) for cost in expected]
    taken = -1 if rejected[0] else cases.label[0]
    costs[taken] = f"<b>{costs[taken]} ✓</b>"
    columns = list(zip(actions, posteriors, costs, strict=True))
    if len(study.classes) > MOST_ROOMY:  # the table scrolls, so the cheapest actions lead
        columns = [columns[i] for i in np.argsort(expected, kind="stable")]
    header, *rows = zip((text(title), "posterior", "expected cost"), *columns, strict=True)
    return f'<div class="rw-probe">{table(header, rows)}</div>'
