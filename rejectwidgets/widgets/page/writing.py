"""One HTML file with a study's regions and figures, which needs no kernel or network."""

import json
import os
from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path
from string import Template

from rejectwidgets.data.atomic import replacing
from rejectwidgets.study.state import State
from rejectwidgets.study.study import Study, check_study
from rejectwidgets.widgets.page.frames import Frames
from rejectwidgets.widgets.page.sliders import Position, Slider, sliders_of
from rejectwidgets.widgets.parts.text import shortened
from rejectwidgets.widgets.parts.theme import class_colour

MOST_BYTES = 3_000_000


def write_page(study: Study, path: str | os.PathLike[str]) -> None:
    """Write one HTML file that works offline: regions, figures, and sliders for costs and the run.

    It is under 3 MB, and opens on the study as it is now. Of the rows, it holds only the place and
    class of the points that it draws, at most 1,000. Every position of the sliders is worked out
    here, which takes some seconds.

    Parameters
    ----------
    study : Study
    path : str or path
        A file that is already there is replaced.

    Examples
    --------
    >>> study = rw.Study(rw.example("moons"), "label").train()  # doctest: +SKIP
    >>> rw.write_page(study, "lesson.html")  # doctest: +SKIP
    """
    state = check_study(study).state
    with replacing(path) as file:
        file.write(page_file(state))


def page_file(state: State) -> bytes:
    study = Study.from_state(state)
    n_tested = len(study.evaluate("test").decisions.paid)
    frames, sliders = Frames(state), sliders_of(state)

    @cache
    def frame(*positions: Position) -> dict[str, object]:
        try:
            changed = state
            for position in positions:
                changed = position.change(changed) if position.change else changed
            return frames.of(changed)
        except ValueError as error:  # such costs would be refused in the editor too
            return {"answer": str(error)}

    drawn = f"{len(frames.truth):,} of {frames.n_rows:,}".removeprefix(f"{frames.n_rows:,} of ")
    classes = state.dataset.true_classes
    about = {
        "title": "Decide or review" + ("" if study.target is None else f": {study.target}"),
        "classes": [(shortened(label, 16), class_colour(k)) for k, label in enumerate(classes)],
        "outcomes": ["accepted", "accepted by mistake"]
        if study.of_confidence
        else ["right", "wrong"],
        "truth": frames.truth.tolist(),
        "note": f"{drawn} cases are drawn. The figures are from {n_tested:,} test cases.",
        "warnings": study.warnings,
    }
    while len(page := _html(about, sliders, frame)) >= MOST_BYTES:
        longest = max(sliders, key=lambda slider: len(slider.positions), default=None)
        if longest is None or len(longest.positions) == 1:
            raise ValueError("The regions are too intricate for a page of 3 MB. Use savefig.")
        sliders = [slider.thinned() if slider is longest else slider for slider in sliders]
    return page


def _html(
    about: dict[str, object], sliders: list[Slider], frame: Callable[..., dict[str, object]]
) -> bytes:
    """Frames share most of their parts, so each part is written once, and named by its number."""
    parts: dict[str, int] = {}
    frames = [
        {key: parts.setdefault(_json(part), len(parts)) for key, part in frame(*at).items()}
        for at in product(*(slider.positions for slider in sliders))
    ]
    described = [
        {
            "name": s.name,
            "labels": [p.label for p in s.positions],
            "start": s.start,
            "plays": s.plays,
        }
        for s in sliders
    ]
    folder = Path(__file__).parent
    html, style, script = (
        (folder / f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    study = _json(about | {"sliders": described, "frames": frames})
    filled = {"study": study, "parts": f"[{','.join(parts)}]", "style": style, "script": script}
    return Template(html).substitute(filled).encode()


def _json(value: object) -> str:
    """With no <, a user's text can't end the script element that holds it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
