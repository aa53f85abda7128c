"""A document of format 2, as format 3 would have it."""

from rejectwidgets.storage.archive import Document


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
    return saved | {"models": list(map(_classifier, saved["models"]))}


def _classifier(saved: Document) -> Document:
    if saved["kind"] == "skops":
        return saved | {"placeholders": list(map(_classifier, saved["placeholders"]))}
    if saved["kind"] == "settings":
        return saved
    arrays = {name.replace("fence_", "outliers_"): array for name, array in saved["arrays"].items()}
    return saved | {"arrays": arrays}
