"""Copy the tutorials to a folder, and open JupyterLab on the first."""

import os
import sysconfig
from pathlib import Path

FIRST = "01-first-study.ipynb"
_PACKAGE = Path(__file__).resolve().parents[1]


def copy_tutorials(folder: Path) -> list[str]:
    """Copy the tutorials that are not there yet, and return their names."""
    in_wheel, in_checkout = _PACKAGE / "tutorials", _PACKAGE.parent / "notebooks"
    source = in_wheel if in_wheel.is_dir() else in_checkout
    if not (source / FIRST).is_file():
        raise FileNotFoundError("This installation has no tutorials. Install rejectwidgets again.")
    copied = []
    for tutorial in sorted(source.glob("*.ipynb")):
        try:
            with (folder / tutorial.name).open("xb") as copy:
                copy.write(tutorial.read_bytes())
        except FileExistsError:
            continue
        copied.append(tutorial.name)
    return copied


def open_tutorials(lab_options: list[str]) -> None:
    """Run JupyterLab, with its own settings and authentication, until the user stops it."""
    from jupyterlab.labapp import LabApp  # `decide` runs without it

    copied = copy_tutorials(Path.cwd())
    print(
        f"Copied {', '.join(copied)}." if copied else "The tutorials are here already.", flush=True
    )
    # So that cells and terminals find this environment's commands where it is not activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    LabApp.launch_instance([f"--LabApp.default_url=/lab/tree/{FIRST}", *lab_options])
