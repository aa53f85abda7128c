"""A document of format 1, as format 2 would have it."""

import hashlib
from pathlib import PurePosixPath
from typing import Any, BinaryIO

import numpy as np

from rejectwidgets.analysis.threshold import Kind, Threshold

ID_LENGTH = 12
# Format 1 said in words alone where θ came from.
_KINDS = {
    "the Bayes value": Kind.BAYES,
    "the model's own": Kind.LEARNED,
    "set by hand": Kind.MANUAL,
}


def migrated(
    document: dict[str, Any], arrays: dict[str, np.ndarray], file: BinaryIO
) -> dict[str, Any]:
    classifier, rule = document["classifier"], document["rule"]
    if classifier is not None:
        by_name = {PurePosixPath(name).stem: array for name, array in arrays.items()}
        classifier = {**classifier, "kind": "RejectClassifier", "arrays": by_name}
    if rule is not None:
        theta, source = float(rule["theta"]), str(rule["theta_source"])
        kind = _KINDS.get(source, Kind.GIVEN)
        threshold = Threshold(theta, kind, source=source if kind == Kind.GIVEN else "")
        encoder = rule["features"] and {"features": rule["features"]}
        rule = {**rule, "threshold": threshold.to_document(), "encoder": encoder}
    file.seek(0)
    return {
        "id": hashlib.sha256(file.read()).hexdigest()[:ID_LENGTH],
        "saved_at": None,
        "versions": {},
        "holds": "classifier" if rule is None else "rule",
        "classifier": classifier,
        "rule": rule,
    }
