"""A table's cells as text, for the report and the screen alike."""

import pandas as pd

from rejectwidgets.data.pictures import described
from rejectwidgets.rule.explanation import cell_text


def whole_text(value: object, unit: str = "", digits: int = 12) -> str:
    """Write a cell without cutting a long text short."""
    return value if isinstance(value, str) and value else cell_text(value, unit, digits)


def plain_cell(value: object) -> str:
    """Write a cell as a spreadsheet shows it: a missing one is blank."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return f"{value:.7g}" if isinstance(value, float) else str(described(value))
