"""Reasons to distrust a study's figures or its rule, each with its remedy.

A test of chance fires only where the effect is also large enough to matter, so that a healthy
study has no warning, however many rows it has.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.special import bdtrc, chdtrc

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.report import Report, cost_difference
from rejectwidgets.analysis.threshold import Constraint, Kind
from rejectwidgets.analysis.wording import percent_above, percent_as_given
from rejectwidgets.core.labels import plain
from rejectwidgets.core.roc import area_under_roc
from rejectwidgets.data.names import select_columns
from rejectwidgets.notices import Notice
from rejectwidgets.study.confidence import score_notices
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.state import State

SIGNIFICANCE = 0.001
LEAST_ODDS_RATIO = 1.25  # of a class in two parts
LEAST_MISCALIBRATION = 0.02  # the mean distance of the probabilities from their bins' intervals
LEAST_OVERLAP = 0.1  # of the judged rows with the train rows, beyond what duplicates explain
LEAST_DOUBT_AUC = 0.8  # of doubt, for telling labelled rows from unlabelled ones
MOST_REJECTED = 0.98  # by a rule that came with its θ
MOST_LABEL_CHANGES = 0.02  # along a sorted column, as a share of those in a random order
# A column that errs on no more of the rows, and of the average class, all but matches the labels.
MOST_MISMATCHES, MOST_CLASS_MISMATCHES = 0.045, 0.1
LEAST_ROWS_TO_MATCH = 200  # on fewer, a good measurement does as well by luck
BINS_PER_CLASS = 20
LEAST_ROWS, MOST_ROWS = 30, 5000  # that a check looks at


def _cached(check: Callable[[Any], Iterator[str]]) -> Callable[[Any], tuple[str, ...]]:
    """Run a check once on an immutable object."""
    found: WeakKeyDictionary[Any, tuple[str, ...]] = WeakKeyDictionary()

    @wraps(check)
    def cached(subject: Any) -> tuple[str, ...]:
        if subject not in found:
            found[subject] = tuple(check(subject))
        return found[subject]

    return cached


@_cached
def warnings_of(state: State) -> Iterator[str]:
    yield from _unmet_constraint(state)
    if state.fitted is not None:
        test = Report(state.decisions("test"))
        yield from _refuted_guarantee(state)
        yield from _costlier_than_review(state, test)
        yield from _judged_on_train_rows(state.fitted)
        yield from _only_doubtful_labelled(state.fitted)
        yield from _miscalibrated(state.fitted)
        yield from _weak_scores(state.base)
        yield from test.caveats
    yield from _moved_shares(state.base)
    if state.scores is None and not state.base.edited:
        yield from _leaking_columns(state.base)


def _unmet_constraint(state: State) -> Iterator[str]:
    threshold, constraint = state.threshold, state.threshold.constraint
    if threshold.unmet and constraint is None:
        yield f"The model's θ was withdrawn. {threshold.unmet}"
    elif threshold.unmet and constraint is not None:
        meanwhile = "its cases go to review until it is"
        if threshold.kind != Kind.UNCERTIFIED:
            meanwhile = "returns when it can be"
        yield (
            f"The adopted constraint ({constraint.description}) is not met, and {meanwhile}. "
            f"{threshold.unmet}"
        )
    elif threshold.fallback_folds and constraint is not None:
        judge = (
            "Reviewing what the guarantee covers" if constraint.is_guarantee else "The Bayes value"
        )
        yield (
            f"{judge} judges {len(threshold.fallback_folds)} of the "
            f"{len(threshold.fold_thetas)} folds, for want of other (or earlier) rows on which the "
            "constraint can be met. Read the test figures as a mix of both rules."
        )


def _refuted_guarantee(state: State) -> Iterator[str]:
    threshold, constraint = state.threshold, state.threshold.constraint
    if constraint is None or not (threshold.met and constraint.is_guarantee):
        return
    test = state.decisions("test")
    if threshold.fallback_folds and test.predictions.folds is not None:
        kept = ~np.isin(test.predictions.folds, threshold.fallback_folds)
        if not kept.any():
            return
        test = state.policy.apply(test.predictions.take(kept))
    for what, value, (low, high), bound in _bounded_figures(test, constraint, state.dataset):
        if low > bound:
            yield (
                f"The test rows refute the guarantee: {what} is {value:.1%} (95% interval "
                f"{percent_above(low, bound)} to {high:.1%}), above the bound of "
                f"{percent_as_given(bound)}. They are unlike the tuning rows. Choose θ on rows "
                "like those to come, or train on recent ones."
            )
            return


def _bounded_figures(
    test: Decisions, constraint: Constraint, dataset: Dataset
) -> Iterator[tuple[str, float, tuple[float, float], float]]:
    """Yield the name, value, interval and bound of each figure that a guarantee speaks of."""
    samples, folds = {"their": test}, test.predictions.folds
    if dataset.is_backtest and folds is not None:  # the latest is most like the cases to come
        samples["the latest period's"] = test.take(folds == folds.max())
    bounds = {"risk": constraint.max_risk, "miss_rate": constraint.max_miss_rate}
    for whose, decisions in samples.items():
        report = Report(decisions, positive=constraint.positive)
        for figure, bound in bounds.items():
            if bound is not None:
                what = f"{whose} {figure.replace('_', ' ')}"
                yield what, getattr(report, figure), report.interval(figure), bound
    if constraint.per_class and constraint.max_risk is not None:
        at_once = Report(test, confidence=1 - 0.05 / len(test.classes))  # Bonferroni
        for row in at_once.by_class.itertuples():
            what = f"the risk among those labelled {plain(row.Index)!r}"
            yield what, row.risk, (row.low, row.high), constraint.max_risk


def _costlier_than_review(state: State, test: Report) -> Iterator[str]:
    decisions = test.decisions
    if not test.cost > test.always_reject_cost:
        return
    everything = replace(decisions, rejected=np.ones_like(decisions.rejected))
    # Where the cheapest rule reviews nearly all, chance puts it above that half of the time.
    if cost_difference(Report(decisions, confidence=0.5), Report(everything))[0] <= 0:
        return
    remedy = "Train on, change the model or its settings, or review every case."
    if getattr(state.classifier, "objective", None) == "paper":
        remedy = "The paper's objective collapses: choose the mended one under Settings."
    elif state.has_reviewer and state.threshold.kind == Kind.CHOSEN and not state.threshold.met:
        remedy = "Pass every case on, or choose θ on more rows."
    elif state.threshold.kind in (Kind.MANUAL, Kind.CHOSEN):
        remedy = "Try the Bayes value of θ, or relax the constraint if there is one."
    yield (
        f"On the test rows this rule costs {test.cost:.3g} a case, more than rejecting everything "
        f"({test.always_reject_cost:.3g}). {remedy}"
    )


@_cached
def _judged_on_train_rows(fitted: Fitted) -> Iterator[str]:
    sketch, dataset = fitted.rule.train_rows, fitted.dataset
    if sketch is None or fitted.estimator is not None:
        return
    judged = dataset.frame.iloc[np.union1d(dataset.parts["tuning"], dataset.parts["test"])]
    known, sampled = sketch.overlap(select_columns(judged, fitted.rule.columns))
    by_chance = min(sketch.duplicate_share + LEAST_OVERLAP, 1)
    if known and bdtrc(known - 1, sampled, by_chance) < SIGNIFICANCE:
        yield (
            f"About {known / sampled:.0%} of the tuning and test rows are rows that this rule was "
            "trained on, so the figures flatter it. Judge it on rows that it never saw."
        )


@_cached
def _only_doubtful_labelled(fitted: Fitted) -> Iterator[str]:
    rule, dataset = fitted.rule, fitted.dataset
    if dataset.weights is not None:  # they say how the rows were chosen
        return
    if dataset.of_confidence:  # calibrated on these rows, so a weak model rejects nearly all
        return
    labelled = rule.policy.apply(fitted.predictions("test"))
    selected = False
    if len(dataset.unlabelled) >= LEAST_ROWS and len(labelled.doubt) >= LEAST_ROWS:
        doubt = labelled.cases.doubt[:MOST_ROWS]
        rows = dataset.unlabelled.head(MOST_ROWS)
        try:
            both = np.append(doubt, rule.decisions(rule.schema.read(rows)).cases.doubt)
        except ValueError:  # rows without a label may lack their stakes too
            return
        is_labelled = np.arange(len(both)) < len(doubt)
        selected = area_under_roc(both, is_labelled, np.ones(len(both))) > LEAST_DOUBT_AUC
    elif fitted.estimator is None and len(labelled.doubt) >= LEAST_ROWS:
        selected = labelled.rejected.mean() >= MOST_REJECTED
    if selected:
        cause = (
            "The rows that have a label seem to be only those that the model doubts, and so no "
            "random sample: the figures and a θ chosen on them don't hold for other cases."
        )
        remedy = "Label a random share of the accepted cases too. Weigh them with {sample_weight}."
        yield str(Notice("selected labels", cause, remedy, {"sample_weight": None}))


@_cached
def _miscalibrated(fitted: Fitted) -> Iterator[str]:
    rule, rows = fitted.rule, fitted.predictions("test")
    if fitted.dataset.of_confidence and fitted.dataset.partition.is_random:
        return  # it was calibrated on rows like these
    report = Report(replace(rule.policy, threshold=None).apply(rows), confidence=0.99)
    bins = report.top_label_calibration if len(rows.classes) > 2 else report.calibration
    beyond = (bins["low"] - bins["predicted"]).combine(bins["predicted"] - bins["high"], max)
    if np.average(beyond.clip(lower=0), weights=bins["rows"]) > LEAST_MISCALIBRATION:
        worst = bins.loc[(beyond * bins["rows"]).idxmax()]
        remedy = (
            "Calibrate them" if rule.model.calibration is None else "Calibrate them another way"
        )
        remedy += ", beside the calibration plot or with study.calibration, or choose θ on the"
        if rule.of_confidence:
            remedy = "Make a study of recent answers, or choose θ on the"
        yield (
            f"The probabilities are miscalibrated: of the test rows given about "
            f"{worst['predicted']:.0%}, {worst['observed']:.0%} came true, so the Bayes value of θ "
            f"and the expected costs are off. {remedy} tuning rows."
        )


@_cached
def _weak_scores(dataset: Dataset) -> Iterator[str]:
    return map(str, score_notices(dataset) if dataset.of_confidence else ())


@_cached
def _moved_shares(dataset: Dataset) -> Iterator[str]:
    if dataset.partition.is_random:  # it is stratified
        return
    parts = {f"the {name} rows": rows for name, rows in dataset.parts.items() if len(rows)}
    if dataset.folds:
        periods = [dataset.folds[0].train, *(fold.held_out for fold in dataset.folds)]
        parts = {f"period {k}": rows for k, rows in enumerate(periods)}
    truth, n_classes = dataset.truth, len(dataset.true_classes)
    counts = np.array([np.bincount(truth[rows], minlength=n_classes) for rows in parts.values()])
    sizes = counts.sum(axis=1, keepdims=True)
    shares, overall = counts / sizes, counts.sum(axis=0) / counts.sum()
    # Each class against the rest: a χ² test over the parts, with Bonferroni's correction.
    spread = np.maximum(overall * (1 - overall), 1e-12)
    statistic = (sizes * (shares - overall) ** 2).sum(axis=0) / spread
    odds = (counts + 0.5) / (sizes - counts + 0.5)
    moved = chdtrc(len(parts) - 1, statistic) < SIGNIFICANCE / len(overall)
    moved &= odds.max(axis=0) / odds.min(axis=0) > LEAST_ODDS_RATIO
    if moved.any():
        k = max(np.flatnonzero(moved), key=lambda k: (round(statistic[k], 6), -overall[k]))
        course = ", ".join(f"{s:.1%} of {n}" for n, s in zip(parts, shares[:, k], strict=True))
        cause = (
            f"The class shares move: {plain(dataset.true_classes[k])!r} is {course}. A θ or "
            "guarantee from one part may not hold on the next."
        )
        remedy = "Train on recent rows. Or give the shares that you expect as {priors}."
        yield str(Notice("moved shares", cause, remedy, {"priors": None}))


@_cached
def _leaking_columns(dataset: Dataset) -> Iterator[str]:
    rows = np.random.default_rng(0).permutation(len(dataset.frame))
    if (groups := dataset.splitter.groups) is not None:  # alike rows would lie side by side
        rows = rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
    rows = rows[:MOST_ROWS]
    truth = dataset.truth[rows]
    at_random = len(rows) * (1 - ((np.bincount(truth) / len(rows)) ** 2).sum())
    if at_random < LEAST_ROWS:
        return
    unavoidable = len(np.unique(truth)) - 1
    for name in dataset.columns:
        column = dataset.frame[name].iloc[rows]
        is_ordered = column.dtype.kind in "biufmM"
        cells = column if is_ordered else column.astype(object).map(str)
        codes, _ = pd.factorize(cells, sort=is_ordered)
        changes = int(np.count_nonzero(np.diff(truth[np.argsort(codes, kind="stable")])))
        if not is_ordered and codes.max() < len(rows) / 5:  # the categories' order means nothing
            changes = _changes_within(truth, codes) + unavoidable
        if changes - unavoidable <= MOST_LABEL_CHANGES * at_random:
            finding = "gives the answer away"
        elif matched := _matched_share(truth, codes + 1, is_ordered):
            finding = f"gives the class of {matched:.0%} of the rows"
        else:
            continue
        remedy = (
            "If it is filled in only after the outcome is known, the figures won't hold in use: "
            "leave it out with {columns}."
        )
        cause = f"The column {name!r} alone {finding}."
        yield str(Notice("leak", cause, remedy, {"columns": None}, name))


def _matched_share(truth: np.ndarray, codes: np.ndarray, is_ordered: bool) -> float:
    """Return the share of rows whose class the others with a like cell give, if nearly all; or 0.

    Every class counts the same in the vote, as to name the commonest is no feat where it has 97%.
    """
    _, truth, sizes = np.unique(truth, return_inverse=True, return_counts=True)
    if len(truth) < LEAST_ROWS_TO_MATCH:
        return 0.0
    votes = 1 / sizes[truth]
    if is_ordered:
        at_code = np.bincount(codes, votes)
        bins = (BINS_PER_CLASS * (np.cumsum(at_code) - at_code / 2)).astype(int) + 1
        codes = np.where(codes == 0, 0, bins[codes])  # gaps stay apart
    tally = np.zeros((codes.max() + 1, len(sizes)))
    np.add.at(tally, (codes, truth), votes)
    others, rows = tally[codes], np.arange(len(truth))
    own = others[rows, truth] - votes
    others[rows, truth] = 0
    wrong = own <= others.max(axis=1) + 1e-12
    by_class = wrong @ votes / len(sizes)
    matches = wrong.mean() <= MOST_MISMATCHES and by_class <= MOST_CLASS_MISMATCHES
    return float(1 - wrong.mean()) if matches else 0.0


def _changes_within(truth: np.ndarray, codes: np.ndarray) -> int:
    order = np.argsort(codes, kind="stable")
    return int(np.count_nonzero((np.diff(truth[order]) != 0) & (np.diff(codes[order]) == 0)))
