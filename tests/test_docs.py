import doctest
import inspect
import re
from pathlib import Path

import matplotlib
import nbformat
import pytest

import rejectwidgets as rw

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
TUTORIALS = sorted(ROOT.glob("notebooks/*.ipynb"))


def examples(text):
    return re.findall(r"^```python\n(.*?)^```", text, flags=re.MULTILINE | re.DOTALL)


def run(blocks, name):
    namespace = {"__name__": "__main__"}
    for block in blocks:
        exec(compile(block, name, "exec"), namespace)


def cells(path, kind):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == kind]


def prose(path):
    is_page = path.suffix == ".md"
    return (
        path.read_text("utf-8") if is_page else "\n".join(c.source for c in cells(path, "markdown"))
    )


@pytest.mark.parametrize("page", [p for p in PAGES if examples(prose(p))], ids=lambda p: p.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(examples(prose(page)), page.name)


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("tutorial", TUTORIALS, ids=lambda p: p.name)
def test_the_solutions_hold(tutorial, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    solutions = examples(prose(tutorial))
    assert solutions
    # As a script, views draw at once, so each cell's checks hold here too.
    run([cell.source for cell in cells(tutorial, "code")] + solutions, tutorial.name)


@pytest.mark.parametrize("tutorial", TUTORIALS, ids=lambda p: p.name)
def test_a_tutorial_is_stored_with_its_outputs_and_pictures(tutorial):
    code = cells(tutorial, "code")
    kinds = {kind for cell in code for output in cell.outputs for kind in output.get("data", {})}
    assert all(cell.execution_count for cell in code)
    assert "image/png" in kinds and "application/vnd.jupyter.widget-view+json" not in kinds
    assert tutorial.stat().st_size < 500_000


@pytest.mark.parametrize("page", PAGES + TUTORIALS, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(linked), flags=re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("name", rw.__all__)
def test_a_public_name_is_documented(name):
    public = getattr(rw, name)
    assert any(f":: {name}\n" in prose(page) for page in ROOT.glob("docs/reference/*.md"))
    if not (inspect.isclass(public) and issubclass(public, Exception)):  # nobody calls those
        assert re.search(r"(Parameters|Attributes)\n-{10}", inspect.getdoc(public))
    members = vars(public) if inspect.isclass(public) else {}
    for key, member in members.items():
        if key[0] != "_" and isinstance(member, property | classmethod | type(run)):
            assert inspect.getdoc(getattr(public, key)), key


@pytest.mark.parametrize("name", rw.__all__)
def test_a_public_name_has_an_example_that_holds(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(rw, name)
    assert ">>>" in public.__doc__
    for example in doctest.DocTestFinder().find(public, name, globs={"rw": rw}):
        assert not doctest.DocTestRunner().run(example).failed


def test_ci_calls_the_readmes_test_command():
    [command] = [line for line in prose(PAGES[0]).splitlines() if line.endswith("bin/pytest")]
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()
