"""The arguments of any command that opens a deployment."""

import argparse
from pathlib import Path

from rejectwidgets.deployment.deployment import Deployment


def add_deployment(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("deployment", metavar="DEPLOYMENT", type=Path, help="its SQLite file, such as triage.db")
    add("--trust", action="append", default=[], metavar="TYPE", help="let a rule hold this type")


def open_deployment(args: argparse.Namespace) -> Deployment:
    return Deployment(args.deployment, trusted=args.trust)
