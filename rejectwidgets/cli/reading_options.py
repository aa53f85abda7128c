"""The arguments of `read_table`, as options of any command that reads a table."""

import argparse

from rejectwidgets.data.reading.options import OPTION_NAMES, Options


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for a TABLE that is ambiguous").add_argument
    add("--sheet", help="the sheet of a workbook")
    add("--header", action=argparse.BooleanOptionalAction, help="the first row names the columns")
    add("--skip-rows", type=int, metavar="N", help="how many rows stand above the table")
    add("--separator", type=lambda text: text.replace("\\t", "\t"), help="between cells; \\t: tab")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--day-first", action=argparse.BooleanOptionalAction, help="01/02/2025 is in February")
    add("--missing", nargs="*", metavar="MARK", help="all that stands for a missing value")
    add("--extra-missing", nargs="+", metavar="MARK", help="marks besides the usual ones")
    add("--quoting", action=argparse.BooleanOptionalAction, help="double quotes enclose cells")
    add("--encoding", help="where the detected one is wrong")


def reading_options(arguments: argparse.Namespace) -> Options:
    return Options(**{name: getattr(arguments, name) for name in OPTION_NAMES})
