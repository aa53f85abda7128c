import pytest

import rejectwidgets as rw
from tests.deployment import streams


@pytest.fixture
def deployment(tmp_path):
    return rw.Deployment(tmp_path / "desk.db", rule=streams.rule(), max_risk=0.1)
