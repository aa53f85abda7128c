"""A document of format 1, as format 2 would have it."""

import hashlib
from typing import BinaryIO

from rejectwidgets.analysis.threshold import Kind, Threshold
from rejectwidgets.core.costs import Costs
from rejectwidgets.storage.archive import ID_LENGTH, Document, read_arrays
from rejectwidgets.storage.values import write_costs

# Format 1 said in words alone where θ came from.
_KINDS = {
    "the Bayes value": Kind.BAYES,
    "the model's own": Kind.LEARNED,
    "set by hand": Kind.MANUAL,
}
_FAR = 20  # standard deviations; the range of the train rows was not kept
_LACKING = (
    *("stakes", "priors", "sample_priors", "score_labels", "logits", "calibration"),
    *("shortlist_calibration", "tuning_counts", "schema", "background", "train_rows"),
)
_LACKING_IN_FEATURES = {"has_gaps": False, "others": (), "scores": None, "score_names": ()}


def as_format_2(document: Document, file: BinaryIO) -> Document:
    classifier = document["classifier"] and _classifier(document["classifier"], file)
    rule = document["rule"] or (classifier and _own_rule(classifier))
    file.seek(0)
    return {
        "id": hashlib.sha256(file.read()).hexdigest()[:ID_LENGTH],
        "saved_at": None,
        "versions": {},
        "holds": "rule" if document["rule"] else "classifier",
        "classifier": classifier,
        "rule": rule and _rule(rule, classifier),
    }


def _classifier(saved: Document, file: BinaryIO) -> Document:
    similarity = {"similarity": "mahalanobis"}  # the only one that there was
    settings = saved["state"]["settings"] | similarity
    return saved | {
        "kind": "RejectClassifier",
        "state": saved["state"] | similarity | {"settings": settings, "ensembles": []},
        "arrays": read_arrays(file),
        "similarity": None,
    }


def _own_rule(classifier: Document) -> Document:
    """A bare classifier had no rule beside it."""
    arrays, names = classifier["arrays"], classifier["state"]["feature_names"]
    return {
        "classes": classifier["classes"],
        "columns": names or list(range(len(arrays["mixture0_centre"]))),
        "costs": classifier["costs"] or write_costs(Costs()),
        "theta": arrays["theta"],
        "theta_source": "the model's own",
        "features": None,
    }


def _rule(saved: Document, classifier: Document | None) -> Document:
    theta, source = float(saved["theta"]), str(saved["theta_source"])
    kind = _KINDS.get(source, Kind.GIVEN)
    threshold = Threshold(theta, kind, source=source if kind == Kind.GIVEN else "")
    features = [_LACKING_IN_FEATURES | feature for feature in saved["features"] or ()]
    if classifier is not None:
        _add_limits(features, classifier["arrays"])
    encoder = {"features": features, "keep_nan": False} if features else None
    changed = {"threshold": threshold.to_document(), "encoder": encoder}
    return dict.fromkeys(_LACKING) | saved | changed


def _add_limits(features: list[Document], arrays: Document) -> None:
    centre, spread, place = arrays["mixture0_centre"], arrays["mixture0_spread"], 0
    is_standardised = len(set(spread)) > 1  # and not divided by a σ of the user's
    for feature in features:
        if feature["kind"] == "number" and is_standardised and spread[place]:
            feature["limits"] = [centre[place] + side * spread[place] for side in (-_FAR, _FAR)]
        place += len(feature["categories"]) if feature["kind"] == "category" else 1
