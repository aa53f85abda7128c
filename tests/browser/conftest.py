import pytest

from tests.browser import lab


# Not for the session: Playwright's event loop counts as running until it stops, and the views of
# later tests would wait on it to draw.
@pytest.fixture(scope="module")
def shared_notebook(tmp_path_factory):
    lab.require_chromium()
    with lab.open_notebook(tmp_path_factory.mktemp("lab")) as notebook:
        yield notebook


@pytest.fixture
def notebook(shared_notebook):
    """An empty notebook. Tests share its kernel and page, as each takes seconds to start."""
    shared_notebook.clear()
    yield shared_notebook
    assert not shared_notebook.script_errors
