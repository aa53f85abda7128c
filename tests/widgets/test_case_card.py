import re
from base64 import b64decode
from io import BytesIO
from pathlib import Path

import ipywidgets as w
import numpy as np
import pandas as pd
import pytest
from IPython.display import Markdown
from matplotlib.figure import Figure
from PIL import Image
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import rejectwidgets as rw
from rejectwidgets.data.pictures import thumbnail
from rejectwidgets.export.queue import queue_file
from rejectwidgets.widgets.parts.case_card import CaseCard
from tests.widgets.page import find, markup, visible, words
from tests.widgets.test_cases import listed, picks

N = 250
LETTER = "Dear <b>desk</b>,\n" + "a long letter " * 400 + "The end."


def encoded(image, kind="png", **options):
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def png(shade):
    return encoded(Image.new("L", (4, 4), int(shade)))


def shades(view):
    """Return the grey of each picture on show, which is the number of its row."""
    sources = re.findall(r'<img src="data:image/png;base64,([^"]*)"', markup(view))
    return [Image.open(BytesIO(b64decode(each))).getpixel((0, 0))[0] for each in sources]


def table(form="bytes"):
    cells = [png(i) for i in range(N)]
    if form in ("text", "Path"):
        Path("scans").mkdir()
        for i, content in enumerate(cells):
            Path(f"scans/{i}.png").write_bytes(content)
        cells = [(str if form == "text" else Path)(f"scans/{i}.png") for i in range(N)]
    if form == "dict":
        cells = [{"bytes": content, "path": None} for content in cells]
    return rw.example("two_gaussians", n_rows=N).assign(scan=cells)


def trained(frame, **options):
    costs = rw.Costs(reject=0.05)
    return rw.Study(frame, "label", model=LogisticRegression(), costs=costs, **options).train()


def outputs(view):
    return [o["data"] for part in visible(view) if isinstance(part, w.Output) for o in part.outputs]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("form", ["text", "Path", "bytes", "dict"])
def test_pictures_are_not_learned_from_and_show_from_any_folder_after_saving(form, monkeypatch):
    frame = table(form)
    study = trained(frame)
    assert study.dataset.columns == ("x1", "x2") and "holds pictures" in study.notes[0]
    Path("far").mkdir()
    rw.save(study, "far/a.study")
    rw.Deployment("far/desk.db", study.model).decide(frame)
    monkeypatch.chdir("far")
    study = rw.load("a.study")
    assert study.rows("all")["scan"].tolist() == frame["scan"].tolist()
    view = rw.Cases(study)
    assert shades(view) == list(map(int, listed(view))) and len(listed(view)) == 18
    picks(view)[3].click()
    assert shades(view)[18:] == shades(rw.RegionExplorer(study)) == [study.selected_case]
    desk = rw.Review(deployment := rw.Deployment("desk.db"))
    assert shades(desk) == [desk.case]

    find(view, "Show").value = "table"
    assert "PNG" not in words(view) and not view.status.value
    rw.write_report(study, "report.html")
    deployment.write_queue("queue.xlsx")
    for sheet in (
        pd.read_excel("queue.xlsx"),
        pd.read_csv(BytesIO(queue_file(study, "all", "csv")[0])),
    ):
        assert sheet["scan"].str.fullmatch(r"scans.\d+\.png|\(a file of \d+ bytes\)").all()


def test_paths_may_start_beside_the_tables_file(tmp_path, monkeypatch):
    table("text").to_csv("cases.csv", index=False)
    monkeypatch.chdir(tmp_path.parent)
    study = trained(tmp_path / "cases.csv")
    assert len(shades(rw.Cases(study))) == 18
    Path(tmp_path, "far").mkdir()
    deployment = rw.Deployment(tmp_path / "far" / "desk.db", study.model)
    deployment.decide(tmp_path / "cases.csv")
    assert len(shades(rw.Review(deployment))) == 1
    deployment.record(deployment.queue().assign(answer=lambda queue: queue["label"]))
    with pytest.warns(rw.EstimateWarning):
        (study := deployment.study()).selected_case = 0
    assert len(shades(rw.RegionExplorer(study))) == 1


def test_a_saved_study_of_pictures_keeps_opening():
    study = rw.load(Path(__file__).parents[1] / "storage" / "pictures.study")
    assert study.rows("all")["file"][1] == Path("scans/1.png")
    study.selected_case = 7
    assert shades(rw.RegionExplorer(study)) == [7]


def test_only_the_cases_on_show_are_loaded(monkeypatch):
    study, loaded = trained(table()), []
    monkeypatch.setattr(
        "rejectwidgets.data.pictures.thumbnail", lambda *a: loaded.append(a) or thumbnail(*a)
    )
    view = rw.Cases(study)
    find(view, "Select none").click()
    assert len(loaded) == 18
    find(view, "List").label = "costliest mistakes"
    study.theta = 1
    assert shades(view) == list(map(int, listed(view))) != []


def test_a_bad_cell_spoils_only_its_case_and_shows_no_file_or_address():
    frame = table("text")
    Path("secret.png").write_text("a password")
    Path("drawing.png").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    Path("folder.png").mkdir()
    bad = ["secret.png", "drawing.png", "folder.png", "gone.png", "https://example.invalid/a.png"]
    bad += ['"><img src=x>.png', png(1)[:40], None, "nul\0.png"]
    first = list(map(int, listed(rw.Cases(trained(frame)))))
    frame["scan"] = frame["scan"].astype(object)
    frame.loc[first[: len(bad)], "scan"] = bad
    view = rw.Cases(trained(frame))
    assert shades(view) == first[len(bad) :] and words(view).count("No picture") == len(bad)
    for pick in picks(view)[: len(bad)]:
        pick.click()
        assert set(re.findall(r"<img src=(.{6})", markup(view))) == {'"data:'}
        assert "password" not in markup(view) and not view.status.value


def test_a_picture_is_turned_upright_shrunk_and_spread_over_the_greys():
    def drawn(content):
        return Image.open(BytesIO(thumbnail(content, [], 100)[1]))

    (exif := Image.Exif())[0x0112] = 6  # the camera was held on its side
    assert drawn(encoded(Image.new("RGB", (800, 400)), "jpeg", exif=exif)).size == (50, 100)
    scan = Image.fromarray(np.array([[1000, 2000, 4000]], np.uint16))
    assert np.asarray(drawn(encoded(scan)))[0, :, 0].tolist() == [0, 85, 255]


def greys(rows):
    return np.array([[Image.open(BytesIO(cell)).getpixel((0, 0)) / N] for cell in rows["scan"]])


def test_a_pipeline_that_is_asked_to_read_pictures_gets_them_as_they_are():
    frame = table().assign(label=np.arange(N) > 100)
    reader = make_column_transformer((FunctionTransformer(greys), ["scan"]))
    model = make_pipeline(reader, LogisticRegression(C=100))
    study = rw.Study(frame, "label", model=model).train()
    assert study.evaluate().risk == 0 and study.evaluate().coverage > 0.8
    view = rw.Cases(study)
    study.selected_case = 100
    assert shades(view)[-1] == 100 and not view.status.value


def test_a_long_text_is_shown_whole_and_as_text():
    frame = rw.example("two_gaussians", n_rows=N).assign(letter=[f"{i} {LETTER}" for i in range(N)])
    study = trained(frame)
    study.selected_case = 5
    for view in (rw.Cases(study), rw.RegionExplorer(study)):
        assert f">5 {LETTER.replace('<', '&lt;').replace('>', '&gt;')}<" in markup(view)


def test_render_reaches_every_view_and_its_failure_spoils_one_case():
    def render(row):
        if row.name == spoiled:
            raise KeyError("audio")
        return Markdown(f"**{row.name}**")

    study = trained(rw.example("two_gaussians", n_rows=N))
    spoiled, sound = map(int, listed(rw.Cases(study))[:2])
    bench = rw.Workbench(study, render=render)
    for tab in ("Model", "Cases"):
        bench._tabs.selected_index = bench._tabs.titles.index(tab)
        study.selected_case = spoiled
        assert "KeyError: 'audio'" in words(bench) and not outputs(bench)
        study.selected_case = sound
        assert [data["text/markdown"] for data in outputs(bench)] == [f"**{sound}**"]
    find(bench, "Show").value = "grid"
    assert len(outputs(bench)) == 18 and words(bench).count("render failed") == 1
    with pytest.raises(TypeError, match="Give a function"):
        rw.Workbench(render="x1")


def test_render_may_give_a_text_a_plot_a_picture_or_a_widget():
    def card(render):
        (shown := CaseCard(render)).show_row(pd.DataFrame({"n": [3], "x": [0.5]}), 0)
        return shown

    assert "&lt;b&gt;3<" in outputs(card(lambda row: f"<b>{row['n']}"))[0]["text/html"]
    assert outputs(card(lambda row: print(row["x"]))) == [{"text/plain": "0.5\n"}]
    for picture in (Figure().subplots(), Image.new("L", (2, 2))):
        [data] = outputs(card(lambda row, picture=picture: picture))
        assert b64decode(data["image/png"]).startswith(b"\x89PNG")
    assert words(card(lambda row: w.HTML("mine"))) == "mine"


def test_large_pictures_are_stored_in_small_chunks():
    frame = table()
    deployment = rw.Deployment("desk.db", trained(frame).model)
    frame["scan"] += np.array([np.random.default_rng(i).bytes(50_000) for i in range(N)], object)
    deployment.decide(frame, "large")
    with deployment._database.reading() as connection:
        assert connection.execute("SELECT max(length(rows)) FROM chunks").fetchone()[0] < 5e6
    assert deployment.decisions("large")["scan"].tolist() == frame["scan"].tolist()
