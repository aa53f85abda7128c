import asyncio
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.transforms import Affine2D
from PIL import Image
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.widgets.planes.outlines import outlines
from rejectwidgets.widgets.planes.regions import ACCEPTED, N_KINDS, REJECTED, rasterise

ODD = "$a_<b>$"


@pytest.fixture
def study():
    frame = rw.example("two_gaussians", n_rows=300).replace({"negative": ODD})
    return rw.Study(frame, "label", model=LogisticRegression()).train()


def texts(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


def test_the_suffix_gives_the_kind_and_the_regions_are_shapes(study, tmp_path):
    view = rw.RegionExplorer(study)
    for name in ("a.svg", "a.PDF", "a.png"):
        view.savefig(tmp_path / name)
    assert ODD in texts(tmp_path / "a.svg") and b"<image" not in (tmp_path / "a.svg").read_bytes()
    pdf = (tmp_path / "a.PDF").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
    assert round(Image.open(tmp_path / "a.png").info["dpi"][0]) == 300


@pytest.mark.parametrize(
    ("make", "word"),
    [
        (rw.Curves, "AUC"),
        (rw.ThresholdChooser, "cost per case"),
        (rw.CostEditor, "saving a month"),
        (rw.Groups, "95%"),
        (rw.Workbench, "x1"),
        (lambda _: rw.LikelihoodRatio(), "sensitivity"),
    ],
)
def test_a_view_saves_its_figures(study, tmp_path, make, word):
    study.workload = {"cases": 50_000}
    make(study).savefig(tmp_path / "a.svg")
    assert word in texts(tmp_path / "a.svg")


def test_a_change_earlier_in_the_same_cell_is_in_the_file(study, tmp_path):
    async def cell():
        view = rw.RegionExplorer(study)
        study.theta = 0.05
        view.savefig(tmp_path / "a.svg")

    asyncio.run(cell())
    rw.RegionExplorer(study).savefig(tmp_path / "b.svg")
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


def test_a_refusal_writes_nothing(study, tmp_path):
    with pytest.raises(ValueError, match=r"\.svg, \.pdf or \.png"):
        rw.Curves(study).savefig(tmp_path / "a.gif")
    study.reset()
    with pytest.raises(ValueError, match="no figure in sight"):
        rw.Curves(study).savefig(tmp_path / "a.svg")
    assert not list(tmp_path.iterdir())


def test_outlines_enclose_the_areas_of_a_disc_in_a_ring():
    def region_of(spots):
        radius = np.hypot(*(spots - [0.5, 0.6]).T)
        return np.select([radius < 0.2, radius < 0.3], [N_KINDS, N_KINDS + REJECTED], ACCEPTED)

    def area(path):
        rings = (ring.T / 1000 for ring in path.to_polygons(Affine2D().scale(1000)))  # as in pixels
        return sum(x @ np.roll(y, -1) - y @ np.roll(x, -1) for x, y in rings) / 2

    paths = {(label, kind): path for label, kind, path in outlines(rasterise(region_of))}
    areas = {(0, ACCEPTED): 1 - 0.09 * np.pi, (0, REJECTED): 0.05 * np.pi, (1, 0): 0.04 * np.pi}
    assert {key: area(path) for key, path in paths.items()} == pytest.approx(areas, rel=0.02)
    assert paths[1, ACCEPTED].contains_point((0.5, 0.78))
