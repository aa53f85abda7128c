"""A document of format 2, as format 3 would have it."""

import json
from dataclasses import fields

import pandas as pd

from rejectwidgets.columns.column import Column
from rejectwidgets.columns.kinds import KINDS
from rejectwidgets.columns.number import limits_of
from rejectwidgets.storage.archive import Document
from rejectwidgets.storage.tables import write_table


def as_format_3(document: Document) -> Document:
    classifier, rule, study = document["classifier"], document["rule"], document.get("study")
    return document | {
        "classifier": classifier and _classifier(classifier),
        "rule": rule and _rule(rule, classifier),
        "study": study and _study(study, classifier),
    }


def _rule(saved: Document, classifier: Document | None) -> Document:
    # A rule that was saved without its classifier lacks these keys.
    saved = dict.fromkeys(("background", "schema", "encoder", "logits", "train_rows")) | saved
    labels, background = saved["score_labels"], saved["background"]
    kept = ("train_rows", "shortlist_calibration", "tuning_counts")
    return {key: saved[key] for key in kept} | {
        "schema": _schema(saved, classifier),
        "model": {key: saved[key] for key in ("classes", "columns", "calibration")}
        | {"scores": labels and {"labels": labels, "logits": bool(saved["logits"])}},
        "policy": _policy(saved, saved),
        "background": background and write_table(_background(background)),
        "group": None,
        "time": None,
    }


def _policy(saved: Document, rule: Document) -> Document:
    by_class = {key: rule[key] for key in ("priors", "sample_priors", "stakes")}
    return {"costs": saved["costs"], "threshold": saved["threshold"], "positive": None, **by_class}


def _schema(rule: Document, classifier: Document | None) -> Document:
    """A column was described twice, by a schema and by an encoder, and either may be absent."""
    names, encoder = rule["columns"], rule["encoder"] or {"features": [], "keep_nan": False}
    read = {field["name"]: field for field in rule["schema"] or ()}
    encoded = {feature["name"]: feature for feature in encoder["features"]}
    is_bare = bool(classifier and not (read or encoded))
    is_untyped = classifier and is_bare and classifier["kind"] != "RejectClassifier"
    stakes = [name for _, name in rule["stakes"] or ()]
    columns = [
        {"name": name, "kind": "untyped", "profile": None}
        if is_untyped and name not in stakes
        else _column({"name": name, "profile": None} | read.get(name, {}), encoded.get(name, {}))
        for name in dict.fromkeys([*names, *stakes])
    ]
    return {
        "columns": columns,
        "encodes": bool(encoded),
        "keep_nan": encoder["keep_nan"],
        "positional": is_bare and names == list(range(len(names))),
    }


def _column(field: Document, feature: Document) -> Document:
    """Where the two disagreed on the kind, the encoder's holds: the model was trained on that."""
    kind, profile = feature.get("kind") or field.get("kind", "number"), field["profile"]
    column = field | feature | {"kind": kind, "values": field.get("categories", [])}
    n_missing = profile["counts"][-1] if profile and profile["counts"] else 0
    if kind in ("number", "date"):
        column["runs_on"] = kind == "date"
        if profile:
            column["limits"] = limits_of(profile["quantiles"], column["runs_on"])
        column.setdefault("has_gaps", n_missing > 0)
        if field.get("dtype", "").startswith("timedelta"):
            column["kind"] = "duration"
    elif kind == "text":
        column["has_gaps"] = not profile or profile["missing"] > 0
        column["mean_scores"] = [0.0] * len(feature.get("score_names", ()))
        counts = profile and [profile["n_rows"] - n_missing, n_missing]
        column["profile"] = profile and profile | {"counts": counts}
    else:
        texts = [*feature.get("categories", ()), *feature.get("others", ())]
        column |= {
            "one_hot": feature.get("categories", []),
            "has_gaps": n_missing > 0 or "" in texts,
        }
        if field.get("kind") != kind:  # only the encoder listed the values
            column["values"] = values = list(filter(None, texts))
            counts = [1] * len(values) + [0, n_missing]
            column["profile"] = profile and profile | {"counts": counts, "unseen": len(values)}
        elif profile and not profile["counts"]:  # its cells were lists
            column["kind"] = "untyped"
    owner = next((one for one in KINDS if one.kind == column["kind"]), Column)
    return {key: column[key] for key in ("kind", *(f.name for f in fields(owner))) if key in column}


def _background(saved: list[Document]) -> pd.DataFrame:
    columns = (pd.Series(column["values"], dtype=column["dtype"]) for column in saved)
    return pd.DataFrame(dict(enumerate(columns))).set_axis([c["name"] for c in saved], axis=1)


def _study(saved: Document, classifier: Document | None) -> Document:
    tables = {key: write_table(_frame(saved["dataset"][key])) for key in ("rows", "unlabelled")}
    fitted, baseline, models = saved["fitted"], saved["baseline"], [classifier, *saved["models"]]
    if fitted is not None:
        held_out = fitted["out_of_fold"] and fitted["out_of_fold"] | {"unknown": None}
        fitted = fitted | {"rule": _rule(fitted["rule"], classifier), "out_of_fold": held_out}
    if baseline is not None:
        place = baseline["classifier"]
        baseline = _rule(baseline, None if place is None else models[place]) | {"classifier": place}
    return saved | {
        "dataset": saved["dataset"] | tables | {"has_copies": False},
        "policy": _policy(saved, saved["conditions"]),
        "fitted": fitted,
        "baseline": baseline,
        "models": list(map(_classifier, saved["models"])),
    }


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
