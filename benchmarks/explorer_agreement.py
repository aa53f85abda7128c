"""How many of the explorer's points lie on the region of their own decision, on each plane.

    python -m benchmarks.explorer_agreement [--table FILE --target COLUMN]

It reads the picture's pixel under each drawn point, and compares it with `study.decisions`.

The script fails under 95% on the plane that the explorer opens with.
"""

import argparse

import rejectwidgets as rw
from tests.widgets.page import find
from tests.widgets.test_explorer import share_on_own_region, unfolded

LEAST_SHARE = 0.95  # on the plane that the explorer opens with


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", help="a further table")
    parser.add_argument("--target", default="label")
    options = parser.parse_args()
    examples = {name: rw.example(name) for name in ("digits", "breast_cancer")}
    tables = {name: (frame, frame.columns[-1]) for name, frame in examples.items()}
    if options.table:
        tables[options.table] = options.table, options.target
    at_first = []
    for name, (table, target) in tables.items():
        explorer = unfolded(rw.Study(table, target).train())
        at_first.append(share_on_own_region(explorer))
        picker, shares = find(explorer, "Place by"), []
        for words, plane in picker.options.items():
            picker.value = plane
            shares.append(f"{words} {share_on_own_region(explorer):.1%}")
        print(f"{name}: at first {at_first[-1]:.1%}; {', '.join(shares)}")
    if min(at_first) < LEAST_SHARE:
        raise SystemExit(f"Fewer than {LEAST_SHARE:.0%} of the points lie on their own region.")


if __name__ == "__main__":
    main()
