"""The report's plots. They hold none of the user's text: the page sets that in captions."""

from io import BytesIO
from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from rejectwidgets.analysis.report import Report
from rejectwidgets.export.group_table import TITLES, figure_names, of_figure

_LINE, _MARK, _GUIDE = "#0072B2", "#D55E00", "#888888"
_MOST_POINTS = 2000
_MOST_PANELS, _MOST_GROUPS = 8, 40


def plots(report: Report, periods: pd.DataFrame | None = None) -> list[tuple[str, bytes]]:
    """Return each plot's caption and PNG."""
    curve, positive = report.curve, report.positive
    drawn = [] if periods is None else [_by_period(periods)]
    if curve["cost"].notna().any():
        axes = _axes("share of cases accepted", "cost per case")
        _curve(axes, curve["coverage"], curve["cost"], (report.coverage, report.cost))
        drawn.append(("Cost at every common θ; the dot is this rule.", axes))
    axes = _axes("share of cases accepted", "error rate among them")
    _curve(axes, curve["coverage"], curve["risk"], (report.coverage, report.risk))
    top = max(axes.get_ylim()[1], 0.01)
    axes.set_ylim(-0.03 * top, top)
    drawn.append(("Risk against coverage; the dot is this rule.", axes))
    axes = _axes("false-alarm rate", "sensitivity", diagonal=True)
    _curve(axes, report.roc.false_alarm_rate, report.roc.sensitivity)
    drawn.append((f"ROC curve of {positive!r} against the rest, with no case rejected.", axes))
    axes = _axes("predicted probability", "observed share", diagonal=True)
    many = len(report.confusion) > 2
    bins = report.top_label_calibration if many else report.calibration
    axes.plot(bins["predicted"], bins["observed"], "o-", color=_LINE)
    about = "the top label" if many else repr(positive)
    drawn.append((f"Calibration of the probability of {about}, in ten bins.", axes))
    return [(caption, _png(axes)) for caption, axes in drawn]


def groups_plot(figures: pd.DataFrame) -> tuple[str, bytes]:
    """Return the caption and PNG of a panel for each figure, with the groups by their numbers."""
    names, sizes = figure_names(figures)[:_MOST_PANELS], of_figure(figures, "cost")["rows"]
    shown = np.sort(np.argsort(-sizes.to_numpy(), kind="stable")[:_MOST_GROUPS])
    page = Figure(figsize=(8.8, 0.8 + 0.2 * len(shown)), layout="constrained")
    y = np.arange(len(shown))
    labels: list[str] = []
    for name, axes in zip(names, page.subplots(1, len(names), sharey=True), strict=True):
        lines = of_figure(figures, name).iloc[shown]
        colours = np.select([lines["beyond_chance"], lines["small"]], [_MARK, _GUIDE], _LINE)
        axes.hlines(y, lines["low"], lines["high"], colours)
        for marker, rows in (("D", lines["beyond_chance"]), ("o", ~lines["beyond_chance"])):
            axes.scatter(lines["value"][rows], y[rows], 18, colours[rows], marker=marker)
        if name not in TITLES:
            labels.append(f"{'ABCDEFGH'[len(labels)]} is “{name}”")
        axes.set_title(TITLES.get(name) or f"label {labels[-1][0]}", size=9)
        axes.set(yticks=y, yticklabels=shown + 1, ylim=(len(y) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(3))
        if name != "cost":
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    which = "groups" if len(shown) == len(sizes) else f"{len(shown)} largest groups"
    caption = (
        f"The {which}, numbered as in the table, with their intervals. A red diamond is a gap "
        "beyond chance, and grey a small group."
    )
    caption += f" Label {', '.join(labels)}." if labels else ""
    return caption, _png(axes)


def _by_period(periods: pd.DataFrame) -> tuple[str, Axes]:
    axes, x = _axes("period", "cost per case"), np.arange(1, len(periods) + 1)
    axes.vlines(x, periods["low"], periods["high"], color=_LINE)
    axes.plot(x, periods["cost"], "o", color=_LINE)
    axes.plot(x, periods["always_reject_cost"], ":", color=_GUIDE)
    axes.set(xlim=(0.5, len(x) + 0.5), xticks=x)
    names = "; ".join(f"{k}: {name}" for k, name in zip(x, periods.index, strict=True))
    return f"Cost by period, with 95% intervals; dotted, rejecting everything. {names}.", axes


def _axes(x_label: str, y_label: str, *, diagonal: bool = False) -> Axes:
    axes = Figure(figsize=(4.2, 3), layout="constrained").add_subplot()
    axes.set(xlabel=x_label, ylabel=y_label, xlim=(-0.02, 1.02))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    if diagonal:
        axes.plot([0, 1], [0, 1], ":", color=_GUIDE)
    return axes


def _curve(axes: Axes, x: ArrayLike, y: ArrayLike, here: tuple[float, float] | None = None) -> None:
    x, y = np.asarray(x), np.asarray(y)
    keep = np.linspace(0, len(x) - 1, min(len(x), _MOST_POINTS)).astype(int)
    axes.plot(x[keep], y[keep], color=_LINE)
    if here is not None:
        axes.plot(*here, "o", color=_MARK, markersize=8)


def _png(axes: Axes) -> bytes:
    picture = BytesIO()
    cast(Figure, axes.figure).savefig(picture, format="png", dpi=150, metadata={"Software": None})
    return picture.getvalue()
