"""The controls that choose the explorer's plane."""

from collections.abc import Hashable, Sequence

from rejectwidgets.core.labels import listed
from rejectwidgets.widgets.parts.controls import dropdown, show
from rejectwidgets.widgets.planes.scene import Choice, Scene

KINDS = {
    "probabilities": "how sure the model is",
    "lda": "what tells the classes apart (LDA)",
    "pca": "how the cases differ most (PCA)",
    "features": "two columns",
}
Wanted = str | Sequence[Hashable] | None  # a kind of plane, or two features


class PlanePicker:
    def __init__(self, scene: Scene, wanted: Wanted) -> None:
        self._scene, self._wanted = scene, _checked(wanted, scene)
        self._names: list[Hashable] | None = None
        self._preset: str | None = None  # what the picker was set to, before the user's choice
        self._kind = dropdown("Place by", "What settles where a case lies in the picture", 300)
        self._across = dropdown("across", "The column from left to right", 190)
        self._up = dropdown("up", "The column from bottom to top", 170)
        self.controls = self._kind, self._across, self._up

    def choice(self) -> Choice:
        """Offer the planes that the model's columns allow, and return the chosen one."""
        names = self._scene.space.names if self._scene.has_features else []
        if names != self._names:
            self._offer(names)
        features = self._kind.value == "features"
        if features and not self._across.options:
            self._offer_features(names)
        show(self._kind, bool(names))
        for picker in (self._across, self._up):
            show(picker, features and len(names) > 2)
        if features:
            return self._across.value, self._up.value if names[1:] else None
        return self._kind.value

    def _offer(self, names: list[Hashable]) -> None:
        if self._kind.value != self._preset:
            self._wanted = self._kind.value
        wanted = self._wanted
        offered = ["probabilities", *["lda", "pca"] * (len(names) > 2), *["features"] * bool(names)]
        self._names, self._across.options = names, ()
        self._kind.options = {KINDS[kind]: kind for kind in offered}
        if isinstance(wanted, tuple) and set(wanted) <= set(names):
            self._offer_features(names)
            self._across.index, self._up.index = map(names.index, wanted)
            self._kind.value = "features"
        elif wanted in self._kind.options.values():
            self._kind.value = wanted
        else:
            self._kind.value = "features" if self._scene.slice_is_whole else "probabilities"
        self._preset = self._kind.value

    def _offer_features(self, names: list[Hashable]) -> None:
        self._across.options = self._up.options = [(str(n), i) for i, n in enumerate(names)]
        first = self._scene.space.most_telling() if len(names) > 2 else (0, len(names) - 1)
        self._across.index, self._up.index = first[:2]


def _checked(plane: Wanted, scene: Scene) -> Wanted:
    if plane is None or (isinstance(plane, str) and plane in ("probabilities", "lda", "pca")):
        return plane
    names = scene.space.names if scene.has_features else []
    if isinstance(plane, str) or not len(plane) == len(set(plane) & set(names)) == 2:
        raise ValueError(
            f"plane={plane!r}: give 'probabilities', 'lda', 'pca' or two of {listed(names)}."
        )
    return tuple(plane)
