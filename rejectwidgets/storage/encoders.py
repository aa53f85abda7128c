"""A table's encoding as a document, and back."""

from rejectwidgets.data.encoding import Feature, TableEncoder
from rejectwidgets.storage.archive import Document
from rejectwidgets.storage.values import write_names


def write_encoder(encoder: TableEncoder) -> Document:
    return {"features": list(map(_write_feature, encoder.features))}


def read_encoder(saved: Document) -> TableEncoder:
    return TableEncoder(tuple(map(_read_feature, saved["features"])))


def _write_feature(feature: Feature) -> Document:
    named = {"name": write_names([feature.name])[0], "kind": feature.kind}
    if feature.kind == "category":
        return {**named, "categories": feature.categories}
    return {**named, "fill": feature.fill}


def _read_feature(saved: Document) -> Feature:
    name, kind = saved["name"], saved["kind"]
    if kind == "category":
        return Feature(name, kind, categories=tuple(map(str, saved["categories"])))
    if kind not in ("number", "date"):
        raise ValueError(f"column {name!r} is of the unknown kind {kind!r}")
    return Feature(name, kind, fill=float(saved["fill"]))
