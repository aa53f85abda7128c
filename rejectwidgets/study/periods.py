"""A rolling backtest's figures, period by period."""

import numpy as np
import pandas as pd

from rejectwidgets.analysis.report import Report
from rejectwidgets.study.partition import as_times
from rejectwidgets.study.state import State


def by_period(state: State) -> pd.DataFrame:
    dataset = state.dataset
    if not dataset.is_backtest:
        raise ValueError("Only a rolling backtest has periods. Give the study time= and folds=.")
    times, test = as_times(dataset.frame[dataset.partition.time]), state.trained.predictions("test")
    names, rows = [], []
    for k, fold in enumerate(dataset.folds):
        ends = times.iloc[fold.held_out].agg(["min", "max"])
        names.append(" to ".join(dict.fromkeys(map(_written, ends))))
        report = Report(state.policy.apply(test.take(np.asarray(test.folds) == k)))
        figures = report.cost, *report.cost_interval, report.always_reject_cost
        rows.append((len(fold.held_out), *figures, report.coverage, report.risk))
    columns = ["rows", "cost", "low", "high", "always_reject_cost", "coverage", "risk"]
    return pd.DataFrame(rows, pd.Index(names, name="period"), columns)


def _written(time: object) -> str:
    if isinstance(time, pd.Timestamp):
        return f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return f"{time:.10g}"
