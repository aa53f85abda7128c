"""Whether fifty Workbenches, each closed while it trains, leave a comm, a task or an observer.

python -m benchmarks.leaks
"""

import tempfile
from pathlib import Path

from tests.browser.lab import open_notebook
from tests.browser.test_real_use import assert_workbenches_leave_nothing_behind


def main():
    with tempfile.TemporaryDirectory() as folder, open_notebook(Path(folder)) as notebook:
        notebook.clear()
        assert_workbenches_leave_nothing_behind(notebook, 50)
    print("Fifty Workbenches left nothing behind.")


if __name__ == "__main__":
    main()
