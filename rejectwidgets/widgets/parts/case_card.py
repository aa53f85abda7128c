"""One case as a person sees it: the user's own rendering, its pictures, long texts and columns."""

import sys
from base64 import b64encode
from collections.abc import Callable, Hashable, Iterable, Mapping
from io import BytesIO
from pathlib import Path

import ipywidgets as w
import pandas as pd
from IPython import get_ipython
from IPython.core.formatters import DisplayFormatter
from IPython.utils.capture import capture_output

from rejectwidgets.data import pictures
from rejectwidgets.export.formats import whole_text
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import show
from rejectwidgets.widgets.parts.text import message, shortened, text

Render = Callable[[pd.Series], object]
LONG_TEXT = 40  # letters; a table of cases cuts a longer cell short
LARGE, SMALL = 1000, 256  # pixels: the longer side of a picture in a card, and in a tile


class CaseCard(w.VBox):
    """Shows what a line of a table can't. Where there is nothing of the kind, it is hidden.

    With `whole`, it lists the other columns too. A `tile` has only the rendering or one picture.
    """

    def __init__(self, render: Render | None, *, whole: bool = False, tile: bool = False) -> None:
        self._render, self._whole, self._tile = check_render(render), whole, tile
        self._cells = w.HTML()
        self._output = w.Output() if render else None
        self._shown: object = None
        super().__init__([self._cells], layout={"display": "none"})
        self.add_class("rw-seen")

    def show_case(self, study: Study, position: int | None) -> None:
        """Show a row of ``study.dataset.frame``, or none."""
        if position is None:
            self.clear()
        else:
            self.show_row(study.dataset.frame.iloc[[position]], position)

    def show_row(
        self,
        row: pd.DataFrame,
        key: Hashable,
        *,
        columns: Iterable[Hashable] | None = None,
        units: Mapping[Hashable, str] | None = None,
        folder: Path | None = None,
    ) -> None:
        """Show `columns` of a frame of one row, in that order. The same `key` loads nothing again.

        `folder` is one more in which to look for its pictures.
        """
        if key == self._shown:
            return
        self.clear()
        case = row.astype(object).iloc[0]
        rendered, failure = self._rendered(case.copy())
        cells = list((case if columns is None else case[list(columns)]).items())
        folders = list(filter(None, (row.attrs.get(pictures.FOLDER), folder)))
        if self._tile:
            shown = [cell for _, cell in cells if pictures.is_picture(cell)][:1]
            html = "".join(_picture("", cell, folders, SMALL) for cell in shown if not rendered)
            html = html or ("" if rendered or failure else message("No picture."))
        else:
            # The user's rendering stands in for ours, but no column is kept from a reviewer.
            html = _laid_out(cells, units or {}, folders, plainly=bool(rendered), whole=self._whole)
        self._cells.value = message(failure, "warning") + html
        self.children, self._shown = [*rendered, self._cells], key
        show(self, bool(rendered or self._cells.value))

    def clear(self) -> None:
        self.children, self._cells.value, self._shown = [self._cells], "", None
        show(self, False)

    def _rendered(self, case: pd.Series) -> tuple[list[w.Widget], str]:
        """Return what `render` displays or returns, or else why it failed."""
        if self._render is None or self._output is None:
            return [], ""
        try:
            with capture_output() as captured:
                result = self._render(case)
            bundles = [(each.data, each.metadata) for each in captured.outputs]
            bundles += [({"text/plain": captured.stdout}, {})] if captured.stdout else []
            if not (result is None or isinstance(result, w.Widget)):
                bundles.append(_bundle(result))
            self._output.outputs = tuple(
                {"output_type": "display_data", "data": _as_json(data), "metadata": metadata}
                for data, metadata in bundles
            )
        except Exception as error:
            return [], f"render failed on this case. {type(error).__name__}: {error}"
        return [self._output] * bool(bundles) + [result] * isinstance(result, w.Widget), ""


def check_render(render: object) -> Render | None:
    if render is None or callable(render):
        return render
    raise TypeError(
        f"render is a {type(render).__name__}. Give a function from a row to what shows it, such "
        "as lambda row: Markdown(row['answer'])."
    )


def _bundle(result: object) -> tuple[dict, dict]:
    if isinstance(result, str):
        return {"text/html": f'<div class="rw-text">{text(result)}</div>'}, {}
    if hasattr(figure := getattr(result, "figure", None), "savefig"):  # Matplotlib's, or its axes
        figure.savefig(drawn := BytesIO(), format="png", bbox_inches="tight")  # type: ignore[union-attr]
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(figure)
        return {"image/png": drawn.getvalue()}, {}
    shell = get_ipython()
    return (shell.display_formatter if shell else DisplayFormatter()).format(result)


def _as_json(data: Mapping[str, object]) -> dict[str, object]:
    return {k: b64encode(v).decode() if isinstance(v, bytes) else v for k, v in data.items()}


def _laid_out(
    cells: list[tuple[Hashable, object]],
    units: Mapping[Hashable, str],
    folders: list[Path | str],
    *,
    plainly: bool,
    whole: bool,
) -> str:
    figures = texts = fields = ""
    for name, cell in cells:
        if pictures.is_picture(cell) and not plainly:
            figures += _picture(name, cell, folders, LARGE)
        elif isinstance(cell, str) and len(cell) > LONG_TEXT and not plainly:
            texts += (
                f'<div class="rw-note">{text(name)}</div>'
                f'<div class="rw-text" dir="auto" tabindex="0">{text(cell)}</div>'
            )
        elif whole:
            value = whole_text(pictures.described(cell), units.get(name, ""), digits=15)
            fields += f'<div><dt class="rw-note">{text(name)}</dt> <dd>{text(value)}</dd></div>'
    fields = fields and f'<dl class="rw-fields">{fields}</dl>'
    if plainly and fields:
        return f"<details><summary>All columns</summary>{fields}</details>"
    return figures + texts + fields


def _picture(name: Hashable, cell: object, folders: list[Path | str], side: int) -> str:
    words = ": ".join(map(str, filter(None, (name, pictures.path_of(cell)))))
    try:
        kind, content = pictures.thumbnail(cell, folders, side)
    except OSError as error:
        shown = words if side == LARGE else shortened(words, 40)
        return message(f"No picture: {error}. {shown}", "warning")
    alt = words or "The case's picture"
    source = f"data:{kind};base64,{b64encode(content).decode()}"
    caption = f'<figcaption class="rw-note">{text(words)}</figcaption>' * (side == LARGE)
    return f'<figure><img src="{source}" alt="{text(alt)}">{caption}</figure>'
