"""How far each cost may be off, as HTML."""

import math

import pandas as pd

from rejectwidgets.analysis.capacity import Workload
from rejectwidgets.analysis.reasons import written
from rejectwidgets.export.summary import money
from rejectwidgets.study.sensitivity import REACH, TOLERANCE
from rejectwidgets.widgets.parts.text import message, number, table, text


def cost_ranges(sensitivity: pd.DataFrame, workload: Workload) -> str:
    lines = [
        [
            text(name),
            number(row["value"]),
            _range(*row[["value", "low", "high"]]),
            *(_loss(row[key], row[f"{key}_share"], workload) for key in ("half", "double")),
        ]
        for name, row in sensitivity.iterrows()
    ]
    heads = ["cost", "now", f"rule within {TOLERANCE:.0%} of the best", "lost if it is half"]
    words = (
        "The best rule is the one that you would get by typing the true cost. Losses are "
        f"{'a month' if workload.cases else 'a case'}; on few cases they are rough."
    )
    if left_out := sensitivity.attrs["left_out"]:
        words += f" The {left_out:,} costs that matter least now are left out."
    grid = table([*heads, "lost if it is double"], lines)
    return f'<div class="rw-ranges">{grid}</div>{message(words)}'


def _range(value: float, low: float, high: float) -> str:
    if math.isnan(low):
        return "not even now"
    least, most = sorted([value / REACH, value * REACH])  # as far as was tried
    start = f"≤{written(least, 2)}" if math.isinf(low) else written(low, 2)
    return f"{start} to {f'≥{written(most, 2)}' if math.isinf(high) else written(high, 2)}"


def _loss(per_case: float, share: float, workload: Workload) -> str:
    if not per_case > 0:
        return "–" if math.isnan(per_case) else "nothing"
    amount = money(per_case * (workload.cases or 1), workload.currency)
    return text(amount) + (f" ({share:,.0%})" if math.isfinite(share) else "")
