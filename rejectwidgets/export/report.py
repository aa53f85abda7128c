"""One HTML page about a study's rule, which needs no network, script or other file."""

import base64
import math
import os
from collections.abc import Callable
from functools import partial
from html import escape

import numpy as np
import pandas as pd

from rejectwidgets.analysis.report import Report
from rejectwidgets.analysis.threshold import theta_text
from rejectwidgets.analysis.wording import money, percent, written
from rejectwidgets.data.atomic import replacing
from rejectwidgets.export.code import reproducing_code
from rejectwidgets.export.cost_ranges import cost_ranges
from rejectwidgets.export.group_table import groups_key, groups_table
from rejectwidgets.export.plots import groups_plot, plots
from rejectwidgets.export.reviewer_words import cascade_verdict, review_is_no_help
from rejectwidgets.export.summary import cutoff_words, monthly_verdict, verdict
from rejectwidgets.study.grouping import likely_groupings, read_grouping
from rejectwidgets.study.sensitivity import sensitivity
from rejectwidgets.study.staffing import by_reviewers
from rejectwidgets.study.study import Study, check_study

_CONFIDENCE = 0.95
_MOST_GROUPINGS = 3  # that are shown unasked
_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 880px;
  margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h2 { margin: 1.5em 0 0.4em; font-size: 1.2em; }
.wide, pre { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { padding: 3px 10px; border-bottom: 1px solid #ddd; text-align: right; }
tr > :first-child { text-align: left; white-space: nowrap; }
figure { display: inline-block; vertical-align: top; width: 420px; max-width: 100%;
  margin: 0 10px 1em 0; break-inside: avoid; }
.warnings { border-left: 4px solid #D55E00; padding-left: 1em; }
.groups figure { width: 100%; }
.groups table { font-size: 13px; margin-bottom: 1em; }
.groups td { padding: 3px 6px; white-space: nowrap; }
.groups tr > :first-child { white-space: normal; }
img { width: 100%; }
figcaption { color: #555; font-size: 13px; }
pre { background: #f4f4f4; padding: 10px; font-size: 13px; }
</style>"""


def write_report(study: Study, path: str | os.PathLike[str], *, by: object = None) -> None:
    """Write a self-contained HTML page: the costs, θ, the test figures with intervals, and plots.

    It names the classes, columns and groups, and shows no single row.

    Parameters
    ----------
    study : Study
    path : str or path
        A file that is already there is replaced.
    by : column name or list, optional
        The columns whose groups to compare; a tuple of two is crossed, as in
        ``["sex", ("sex", "age")]``. Left out: up to three columns of few values, first those that
        the model doesn't read.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> rw.write_report(study, "report.html")
    """
    page = report_page(study, by)
    with replacing(path) as file:
        file.write(page.encode())


def report_page(study: Study, by: object = None) -> str:
    report = check_study(study).evaluate("test", confidence=_CONFIDENCE)
    rows = f"the {len(report.cases):,} test rows"
    title = "Decision rule" + ("" if study.target is None else f" for {study.target}")
    counts = report.confusion.set_axis(report.bill.columns[:-1], axis=1)
    counts[report.bill.columns[-1]] = report.rejected.to_numpy()
    periods = study.periods() if study.dataset.is_backtest else None
    lead = f"{monthly_verdict(report, study.workload)} {verdict(report)}"
    by_class = [_tag("h2", f"By decided class, on {rows}"), _table(_by_class(report))]
    parts = [
        _HEAD,
        _tag("title", title),
        _tag("h1", title),
        f"<p>{_tag('b', lead.strip())}</p>",
        *(_tag("p", sentence) for sentence in _about_rule(study)),
        *_warnings(study),
        _tag("h2", f"Figures on {rows}"),
        _table(_figures(report)),
        _tag("h2", "Costs"),
        *(_tag("p", sentence) for sentence in _about_costs(study)),
        _table(_by_action(study, _cost_grid(report)).map(_figure)),
        *_cost_ranges(study),
        *_staffing(study),
        _tag("h2", f"Decisions on {rows}"),
        _table(_by_action(study, counts).map("{:,}".format)),
        *([] if study.of_confidence else by_class),
        _tag("h2", f"Curves on {rows}"),
        "<div>"
        + "".join(_picture(caption, png) for caption, png in plots(report, periods))
        + "</div>",
        _tag("h2", f"Groups among {rows}"),
        *_groups(study, report, by),
        _tag("h2", "Data"),
        *(_tag("p", sentence) for sentence in (*_about_data(study), *study.notes)),
        _tag("h2", "Code"),
        _tag("pre", reproducing_code(study)),
    ]
    return "\n".join(parts) + "\n</html>\n"


def _by_action(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """A confidence score gives no label: it can only accept an answer as right."""
    if not study.of_confidence:
        return table
    return table.drop(columns="wrong").rename(columns={"right": "accept"})


def _about_rule(study: Study) -> list[str]:
    classifier = study.classifier
    model = "given scores" if classifier is None else f"a {type(classifier).__name__}"
    sentences = [f"Each case gets its cheapest label, by the probabilities from {model}."]
    if study.of_confidence:
        sentences = [
            f"Each answer is judged by its calibrated score. {cutoff_words(study)}".strip()
        ]
    if study.costs.reject is None:
        sentences[0] += " There is no reject option."
    else:
        bayes = _figure(study.costs.bayes_theta(study.classes))
        theta = theta_text(study.theta, ".4g")
        sentences[0] += f" It goes to a person where its doubt exceeds θ = {theta}."
        sentences.append(
            f"Source of θ: {study.theta_source.rstrip('.')}. Bayes value: θ* = {bayes}."
        )
    if study.estimator is not None and not (study.state.finished or study.state.moved):
        sentences.append("Training had not finished when this page was made.")
    return sentences


def _warnings(study: Study) -> list[str]:
    if not study.warnings:
        return []
    items = "".join(_tag("li", warning) for warning in study.warnings)
    return [f'<section class="warnings">{_tag("h2", "Warnings")}<ul>{items}</ul></section>']


def _groups(study: Study, report: Report, by: object) -> list[str]:
    if by is None:
        groupings = likely_groupings(study.dataset)[:_MOST_GROUPINGS]
    else:
        groupings = [
            read_grouping(study.dataset, b) for b in (by if isinstance(by, list) else [by])
        ]
    if not groupings:
        return [_tag("p", "None is compared, as no column was chosen to group by.")]
    parts = [_tag("p", f"{groups_key(report, _CONFIDENCE)} No threshold is adjusted by group.")]
    for names in groupings:
        figures = report.compare_groups(study.rows("test")[list(names)])
        parts += [
            _tag("h3", f"By {' and '.join(map(str, names))}"),
            f'<div class="wide groups">{groups_table(figures, numbered=True)}</div>',
            f'<div class="groups">{_picture(*groups_plot(figures))}</div>',
        ]
    return parts


def _cost_ranges(study: Study) -> list[str]:
    table, note = cost_ranges(sensitivity(study.state, "test"), study.workload)
    return [_tag("h2", "What if the costs are off?"), _table(table), _tag("p", note)]


def _staffing(study: Study) -> list[str]:
    workload = study.workload
    if not workload.cases:
        return []
    unit = workload.currency and f", with costs in {workload.currency}"
    given = (
        f"{workload.cases:,.0f} cases a month{unit}. "
        f"A review takes {workload.minutes:g} minutes, and a person reviews for {workload.hours:g} "
        "hours a month. Savings are against deciding every case."
    )
    parts = [_tag("h2", "Money and people"), _tag("p", given)]
    if study.costs.reject is None or not len(study.dataset.parts["tuning"]):
        return parts
    amount = partial(money, currency=workload.currency)
    rows = {
        f"{team:g}": (
            *_with_interval(amount, month["saving"], (month["low"], month["high"])),
            written(month["hours"]),
        )
        for team, month in by_reviewers(study.state, "test").iterrows()
    }
    columns = ["saving a month", f"{_CONFIDENCE:.0%} interval", "hours of review"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    return [*parts, _table(table.rename_axis("reviewers"))]


def _about_costs(study: Study) -> list[str]:
    rule, error_rate = study.model, study.costs.reviewer_error
    sentences = ["Rows are the truth, and columns the decision."]
    if study.state.has_reviewer:
        test = study.evaluate("test")
        sentences.append("A rejection also costs what the reviewer really answered.")
        sentences.append(f"{cascade_verdict(test)} {review_is_no_help(test)}".strip())
    elif error_rate:
        sentences.append(
            f"A rejection includes the reviewer's errors, in {error_rate:.1%} of cases."
        )
    for label, column in (rule.policy.stakes or {}).items():
        sentences.append(f"An error on a true {label!r} is scaled by the column {column!r}.")
    if rule.policy.priors:
        shares = ", ".join(
            f"{label!r} {100 * share:.3g}%" for label, share in rule.policy.priors.items()
        )
        sentences.append(f"All figures but counts are reweighted to these class shares: {shares}.")
    return sentences


def _about_data(study: Study) -> list[str]:
    sizes = ", ".join(f"{len(rows):,} {part}" for part, rows in study.dataset.parts.items())
    if folds := len(study.dataset.folds):
        sizes += f", in {folds} folds. Each row is judged by a model and a θ that never saw it"
    return [f"Rows: {sizes}.", f"Columns read: {', '.join(map(str, study.model.columns))}."]


def _cost_grid(report: Report) -> pd.DataFrame:
    table = report.decisions.table
    review = (
        table.reject if table.reject is None or report.decisions.answers is None else table.fees
    )
    cells = table.matrix if review is None else np.column_stack([table.matrix, review])
    return pd.DataFrame(cells, report.bill.index, report.bill.columns[: cells.shape[1]])


def _figures(report: Report) -> pd.DataFrame:
    rows = {
        "Cost per case": _with_interval(_figure, report.cost, report.cost_interval),
        "Coverage: cases accepted": _with_interval(
            percent, report.coverage, report.interval("coverage")
        ),
        "Risk: errors among them": _with_interval(percent, report.risk, report.interval("risk")),
        "Cost if no case were rejected": (_figure(report.never_reject_cost), ""),
        "Cost if every case were": (_figure(report.always_reject_cost), ""),
        "AUC": _with_interval(_figure, report.auc, report.interval("auc")),
        "AURC": (_figure(report.aurc), ""),
    }
    columns = ["value", f"{_CONFIDENCE:.0%} interval"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def _by_class(report: Report) -> pd.DataFrame:
    rows = [
        (
            "all to review" if row.theta == -math.inf else _figure(row.theta),
            f"{row.rows:,}",
            percent(row.coverage),
            *_with_interval(percent, row.risk, (row.low, row.high)),
        )
        for row in report.by_class.itertuples()
    ]
    columns = ["θ", "rows", "coverage", "risk", f"{_CONFIDENCE:.0%} interval"]
    return pd.DataFrame(rows, report.by_class.index, columns)


def _with_interval(
    write: Callable[[float], str], value: float, ends: tuple[float, float]
) -> tuple[str, str]:
    return write(value), "" if math.isnan(value) else " to ".join(map(write, ends))


def _figure(value: float) -> str:
    return written(value, 4)


def _tag(name: str, text: object) -> str:
    return f"<{name}>{escape(str(text), quote=False)}</{name}>"


def _table(frame: pd.DataFrame) -> str:
    corner = " \\ ".join(filter(None, (frame.index.name, frame.columns.name)))
    lines = ["".join(_tag("th", name) for name in (corner, *frame.columns))]
    for name, *cells in frame.itertuples(name=None):
        lines.append(_tag("th", name) + "".join(_tag("td", cell) for cell in cells))
    return f'<div class="wide"><table>{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>'


def _picture(caption: str, png: bytes) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    image = f'<img alt="{escape(caption)}" src="{source}">'
    return f"<figure>{image}{_tag('figcaption', caption)}</figure>"
