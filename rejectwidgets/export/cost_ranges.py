"""How far each cost may be off, in words: for the screen and the report alike."""

import math

import pandas as pd

from rejectwidgets.analysis.wording import money, written
from rejectwidgets.analysis.workload import Workload
from rejectwidgets.study.sensitivity import REACH, TOLERANCE


def cost_ranges(sensitivity: pd.DataFrame, workload: Workload) -> tuple[pd.DataFrame, str]:
    """Return a table of texts, and a note on it."""
    lines = [
        [
            written(row["value"]),
            _range(*row[["value", "low", "high"]]),
            *(_loss(row[key], row[f"{key}_share"], workload) for key in ("half", "double")),
        ]
        for _, row in sensitivity.iterrows()
    ]
    heads = ["now", f"rule within {TOLERANCE:.0%} of the best", "lost if it is half"]
    words = (
        "The best rule is the one that you would get by typing the true cost, under any adopted "
        "limit. Losses are "
        f"{'a month' if workload.cases else 'a case'}; on few cases they are rough."
    )
    if left_out := sensitivity.attrs["left_out"]:
        words += f" The {left_out:,} costs that matter least now are left out."
    names = sensitivity.index.rename("cost")
    return pd.DataFrame(lines, names, [*heads, "lost if it is double"]), words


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
    return amount + (f" ({share:,.0%})" if math.isfinite(share) else "")
