"""A document of format 2, as format 3 would have it."""

import json

import pandas as pd

from rejectwidgets.storage.archive import Document
from rejectwidgets.storage.tables import write_table


def as_format_3(document: Document) -> Document:
    classifier, rule, study = document["classifier"], document["rule"], document.get("study")
    return document | {
        "classifier": classifier and _classifier(classifier),
        "rule": rule and _rule(rule),
        "study": study and _study(study),
    }


def _rule(saved: Document) -> Document:
    return saved


def _study(saved: Document) -> Document:
    tables = {key: write_table(_frame(saved["dataset"][key])) for key in ("rows", "unlabelled")}
    models = list(map(_classifier, saved["models"]))
    return saved | {"dataset": saved["dataset"] | tables, "models": models}


def _frame(saved: Document) -> pd.DataFrame:
    """Arrow held the index's levels and then the columns, and the document held the rest."""
    frame = saved["cells"].to_pandas()
    for place in saved["as_json"]:
        texts = frame.iloc[:, place]
        frame.isetitem(place, pd.Series(json.loads(f"[{','.join(texts)}]"), dtype=object))
    for place, categories, ordered in saved["categorical"]:
        codes, values = frame.iloc[:, place], _frame(categories)[0].rename(None)
        frame.isetitem(place, pd.Categorical.from_codes(codes, values, ordered))
    frame = frame.set_index(list(frame.columns[: len(saved["index"])]))
    frame.index.names = saved["index"]
    frame.columns, frame.attrs = pd.Index(saved["columns"]), saved["attrs"]
    return frame


def _classifier(saved: Document) -> Document:
    if saved["kind"] == "skops":
        return saved | {"placeholders": list(map(_classifier, saved["placeholders"]))}
    if saved["kind"] == "settings":
        return saved
    arrays = {name.replace("fence_", "outliers_"): array for name, array in saved["arrays"].items()}
    return saved | {"arrays": arrays}
