import base64
import io
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.stats import norm

import rejectwidgets as rw

ODD = "<script>alert(1)</script> $x^$"


class Page(HTMLParser):
    def __init__(self, study, folder):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        rw.write_report(study, folder / "report.html")
        self.feed((folder / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)

    def after(self, heading, n=2):
        start = self.texts.index(heading) + 1
        return self.texts[start : start + n]


def scores(**options):
    rng = np.random.default_rng(0)
    proba = rng.random(400)
    y = pd.Series(np.where(rng.random(400) < proba, ODD, "=1+1"), name=ODD)
    return rw.Study.from_scores(y, proba, labels=["=1+1", ODD], **options)


def agresti_coull(hits, trials):
    z = norm.ppf(0.975)
    centre = (hits + z**2 / 2) / (trials + z**2)
    margin = z * np.sqrt(centre * (1 - centre) / (trials + z**2))
    return [f"{hits / trials:.1%}", f"{centre - margin:.1%} to {centre + margin:.1%}"]


def test_the_figures_are_the_test_rows_with_their_intervals(tmp_path):
    study = scores(costs=rw.Costs(10, 3))
    study.theta = 0.25
    page, decisions = Page(study, tmp_path), study.decisions("test")
    accepted, wrong = ~decisions["rejected"], decisions["label"] != study.truth("test")
    cost = (10 * (accepted & wrong) + 3 * ~accepted).mean()
    low, high = study.evaluate().cost_interval
    assert page.after("Cost per case") == [f"{cost:.4g}", f"{low:.4g} to {high:.4g}"]
    assert page.after("Coverage: cases accepted") == agresti_coull(accepted.sum(), len(accepted))
    errors = (accepted & wrong).sum()
    assert page.after("Risk: errors among them") == agresti_coull(errors, accepted.sum())
    assert page.after("reject", 4) == [ODD, "0", "10", "3"]
    assert f"Figures on the {len(accepted)} test rows" in page.texts
    assert "θ = 0.25" in " ".join(page.texts)


def test_the_page_needs_nothing_else_and_names_stay_text(tmp_path):
    page = Page(scores(), tmp_path)
    assert not page.tags & {"script", "link", "iframe"}
    assert f"Decision rule for {ODD}" in page.texts
    assert len(page.addresses) == 4
    for address in page.addresses:
        png = base64.b64decode(address.removeprefix("data:image/png;base64,"))
        assert (0, 114, 178, 255) in [c for _, c in Image.open(io.BytesIO(png)).getcolors(10**6)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"costs": rw.Costs(reject=None)}, "no reject option"),
        ({"costs": rw.Costs(reject=0)}, "0.0%"),
        ({"priors": {"=1+1": 0.9, ODD: 0.1}}, "reweighted"),
    ],
)
def test_unusual_rules_have_a_report(tmp_path, options, words):
    texts = Page(scores(**options), tmp_path).texts
    assert words in " ".join(texts)
    assert not [text for text in texts if "nan" in text.split() or "nan%" in text]


def test_an_untrained_study_says_what_to_do(tmp_path):
    with pytest.raises(ValueError, match="Train"):
        rw.write_report(rw.Study(rw.example("moons"), "label"), tmp_path / "report.html")
    assert not list(tmp_path.iterdir())
