"""A table's encoding as a document, and back. A key that format 1 lacks has a default."""

from dataclasses import fields
from typing import Any

import numpy as np

from rejectwidgets.data.encoding.categories import Category
from rejectwidgets.data.encoding.numbers import Number
from rejectwidgets.data.encoding.table import Feature, TableEncoder
from rejectwidgets.data.encoding.text import Text
from rejectwidgets.storage.archive import Document
from rejectwidgets.storage.values import write_names


def write_encoder(encoder: TableEncoder) -> Document:
    return {"features": list(map(_write_feature, encoder.features)), "keep_nan": encoder.keep_nan}


def read_encoder(saved: Document) -> TableEncoder:
    return TableEncoder(tuple(map(_read_feature, saved["features"])), bool(saved.get("keep_nan")))


def _write_feature(feature: Feature) -> Document:
    values = {field.name: getattr(feature, field.name) for field in fields(feature)}
    return values | {"name": write_names([feature.name])[0], "kind": feature.kind}


def _read_feature(saved: Document) -> Feature:
    name, kind = saved["name"], saved["kind"]
    if kind in ("number", "date"):
        return Number(name, kind, float(saved["fill"]), bool(saved.get("has_gaps")))
    names = _texts(saved.get("score_names", ()))
    if kind == "category":
        common, others = _texts(saved["categories"]), _texts(saved.get("others", ()))
        scores = _numbers(saved, "scores", len(common + others), len(names)) if names else None
        return Category(name, common, others, scores, names)
    if kind != "text":
        raise ValueError(f"column {name!r} is of the unknown kind {kind!r}")
    terms = _texts(saved["terms"])
    if not 0 < len(terms) == len(set(terms)):
        raise ValueError(f"column {name!r} has no terms, or one twice")
    coefficients = _numbers(saved, "coefficients", len(terms), len(names))
    return Text(name, terms, _numbers(saved, "idf", len(terms)), coefficients, names)


def _texts(values: Any) -> tuple[str, ...]:
    return tuple(map(str, values))


def _numbers(saved: Document, key: str, *shape: int) -> np.ndarray:
    array = np.array(saved[key], dtype=float)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"the {key} of column {saved['name']!r} don't fit the rest")
    return array
