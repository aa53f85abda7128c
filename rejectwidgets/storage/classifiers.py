"""A classifier as a document, and back: ours as plain arrays, and any other through skops."""

import json
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from importlib import metadata
from io import BytesIO
from typing import TYPE_CHECKING, Any, TypeGuard

from rejectwidgets.core.labels import label_array, plain
from rejectwidgets.estimators.stored import as_estimator
from rejectwidgets.notices import FileError, FileWarning, Notice, warn
from rejectwidgets.storage.archive import Document, as_damage, damaged
from rejectwidgets.storage.state import classifier_from_state, classifier_state, similarity_function
from rejectwidgets.storage.values import read_costs, write_costs, write_names

if TYPE_CHECKING:
    from rejectwidgets.estimators.reject_classifier import RejectClassifier


class NotRebuiltError(FileError):
    """The file is whole, but its classifier can't or may not be rebuilt here."""


@dataclass
class Placeholder:
    """Stands, in what skops stores, for a fitted RejectClassifier that is stored as arrays."""

    number: int


def write_classifier(model: object) -> Document:
    """Write an estimator, fitted or not."""
    if not is_fitted_and_ours(model):
        return _write_settings(model) or _write_with_skops(model)
    (state, arrays), function = classifier_state(model), similarity_function(model)
    return {
        "kind": "RejectClassifier",
        "classes": write_names(model.classes_),
        "costs": model.costs and write_costs(model.costs),
        "state": state,
        "arrays": arrays,
        "similarity": None if function is None else _write_with_skops(function),
    }


def read_classifier(saved: Document, trusted: Collection[str]) -> Any:
    return as_estimator(read_for_rule(saved, trusted))


def read_for_rule(saved: Document, trusted: Collection[str]) -> Any:
    """As `read_classifier`, but a fitted one of ours stays `Stored`."""
    with as_damage():
        kind = saved["kind"]
    if kind == "skops":
        return _read_with_skops(saved, trusted)
    with as_damage():
        costs = saved["costs"] and read_costs(saved["costs"])
        if kind == "settings":
            return _our_class()(costs, **saved["settings"])
        state, arrays, classes = saved["state"], saved["arrays"], label_array(saved["classes"])
        similarity = saved["similarity"]
    function = similarity and _read_with_skops(similarity, trusted)
    return classifier_from_state(state, arrays, classes=classes, costs=costs, function=function)


def without_addresses(saved: Document | None) -> Document | None:
    """Return a document to hash: skops names each object by its address in memory."""
    if saved is not None and saved.get("similarity"):
        return saved | {"similarity": without_addresses(saved["similarity"])}
    if saved is None or saved["kind"] != "skops":
        return saved
    with zipfile.ZipFile(BytesIO(saved["skops"])) as members:

        def steady(node: Document) -> Document:
            if node.pop("__id__", None) and "file" in node:
                node["file"] = members.getinfo(node["file"]).CRC
            return node

        return saved | {"skops": json.loads(members.read("schema.json"), object_hook=steady)}


def installed_versions(libraries: Collection[str]) -> dict[str, str]:
    """Return the version of each of these distributions that is installed."""
    versions = {}
    for name in sorted(libraries):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def is_fitted_and_ours(model: object) -> TypeGuard["RejectClassifier"]:
    return type(model) is _our_class() and hasattr(model, "classes_")


def _our_class() -> type["RejectClassifier"]:
    from rejectwidgets.estimators.reject_classifier import RejectClassifier  # slow to load

    return RejectClassifier


def _write_settings(model: Any) -> Document | None:
    """Write an unfitted RejectClassifier, if JSON can hold its settings."""
    if type(model) is not _our_class():
        return None
    settings = {key: plain(value) for key, value in model.get_params(deep=False).items()}
    costs = settings.pop("costs")
    if not all(isinstance(value, str | int | float | None) for value in settings.values()):
        return None
    return {"kind": "settings", "costs": costs and write_costs(costs), "settings": settings}


def _write_with_skops(model: object) -> Document:
    import skops.io  # slow to load, and our own model doesn't need it

    from rejectwidgets.storage.trust import TRUSTED

    ours = [part for part in reachable(model, set()) if is_fitted_and_ours(part)]
    placeholders = {id(part): Placeholder(number) for number, part in enumerate(ours)}
    try:
        content = skops.io.dumps(deepcopy(model, placeholders) if ours else model)
        types = skops.io.get_untrusted_types(data=content)
        skops.io.loads(content, trusted=types)  # a lambda, say, is written but never read
    except Exception as error:
        raise TypeError(
            f"This {type(model).__name__} can't be saved, as skops can't store a part of it "
            f"({error}). Put a function or class from a module in that part's place, or save the "
            "rule for its probabilities with classifier=False."
        ) from error
    if unknown := sorted(set(types) - TRUSTED):
        cause = "The file holds types that could run any code."
        remedy = "It will load only with {trusted}."
        warn(FileWarning(Notice("untrusted", cause, remedy, {"trusted": unknown})))
    return {
        "kind": "skops",
        "name": type(model).__name__,
        "requires": installed_versions({"scikit-learn", "skops", *_distributions(types)}),
        "skops": content,
        "placeholders": list(map(write_classifier, ours)),
    }


def _read_with_skops(saved: Document, trusted: Collection[str]) -> Any:
    import skops.io

    from rejectwidgets.storage.trust import TRUSTED

    with as_damage():
        name, requires, content = saved["name"], dict(saved["requires"]), bytes(saved["skops"])
        ours = list(saved["placeholders"])
    _check_unpacked_size(content)
    here = installed_versions(requires)
    others = {library: at for library, at in requires.items() if here.get(library) != at}
    install = f"pip install {' '.join(f'{library}=={at}' for library, at in others.items())}"
    try:
        types = skops.io.get_untrusted_types(data=content)
        unknown = sorted(set(types) - TRUSTED - set(trusted))
        model = None if unknown else skops.io.loads(content, trusted=types)
    except Exception as error:  # whatever the libraries raise on state that they don't know
        remedy = (
            f"Install what it was saved with: {install}"
            if others
            else "Its own classes and functions must be in a module that can be imported here"
        )
        cause = f"The file's {name} can't be rebuilt ({type(error).__name__}: {error})."
        raise NotRebuiltError(Notice("not rebuilt", cause, f"{remedy}.")) from error
    if unknown:
        cause = f"The file's {name} holds types that could run any code as they load."
        remedy = "If you trust them and whoever made the file, name them: {trusted}."
        raise NotRebuiltError(Notice("untrusted", cause, remedy, {"trusted": unknown}))
    if others.keys() & here.keys() - {"skops"}:
        cause = f"The file's {name} was saved with other versions, and may decide differently."
        warn(FileWarning(Notice("other versions", cause, f"To be sure: {install}")))
    if not ours:
        return model
    rebuilt = [read_classifier(one, trusted) for one in ours]
    places = (part for part in reachable(model, set()) if isinstance(part, Placeholder))
    return deepcopy(model, {id(place): rebuilt[place.number] for place in places})


def _check_unpacked_size(content: bytes) -> None:
    """A skops file is an archive too. We don't compress it, so it can't hold more than its size."""
    sizes: dict[tuple[object, str], int] = {}

    def count(node: Document) -> Document:
        if isinstance(name := node.get("file"), str):  # it is read once for each id that names it
            sizes[node.get("__id__") or object(), name] = members.getinfo(name).file_size
        return node

    try:
        with zipfile.ZipFile(BytesIO(content)) as members:
            n_bytes = members.getinfo("schema.json").file_size
            if n_bytes <= len(content):
                json.loads(members.read("schema.json"), object_hook=count)
    except Exception as error:  # zip, zlib and JSON each have errors of their own
        raise damaged(f"its classifier can't be read ({error})") from None
    if n_bytes + sum(sizes.values()) > len(content):
        raise damaged("its classifier would unpack to more than was saved")


def _distributions(types: Collection[str]) -> set[str]:
    packages = {name.partition(".")[0] for name in types} - {"rejectwidgets", "numpy", "sklearn"}
    providers = metadata.packages_distributions() if packages else {}
    return {distribution for package in packages for distribution in providers.get(package, ())}


def reachable(value: object, seen: set[int]) -> Iterator[object]:
    """Yield a value and all that it holds, but not what our own classifier holds."""
    if id(value) in seen:
        return
    seen.add(id(value))
    yield value
    if isinstance(value, dict | list | tuple):
        held = value.values() if isinstance(value, dict) else value
    elif hasattr(value, "__dict__") and not (callable(value) or is_fitted_and_ours(value)):
        held = vars(value).values()
    else:
        return
    for item in held:
        yield from reachable(item, seen)
