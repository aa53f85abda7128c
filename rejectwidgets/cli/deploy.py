"""`rejectwidgets deploy`: put a saved rule in use, or take it back."""

import argparse
from pathlib import Path

from rejectwidgets.cli.deployment_options import add_deployment, open_deployment
from rejectwidgets.cli.messages import tell
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.storage import load_rule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Start DEPLOYMENT with a saved model, or change its rule. The history stays."
    )
    add_deployment(parser)
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, nargs="?", help="a saved model or study")
    add("--max-risk", type=float, metavar="SHARE", help="the alarm's bound (default: MODEL's)")
    add("--take-back", action="store_true", help="return to the rule before the one in use")


def run(given: argparse.Namespace) -> None:
    if given.take_back == (given.model is not None) or (given.take_back and given.max_risk):
        raise ValueError("Give either MODEL, with any --max-risk, or --take-back.")
    if given.take_back:
        deployment = open_deployment(given)
        deployment.take_back()
    elif given.deployment.expanduser().exists():
        deployment = open_deployment(given)
        deployment.adopt(load_rule(given.model, trusted=given.trust), max_risk=given.max_risk)
    else:
        rule = load_rule(given.model, trusted=given.trust)
        deployment = Deployment(
            given.deployment, rule, max_risk=given.max_risk, trusted=given.trust
        )
    tell(f"Rule {deployment.rule.id} is in use in {given.deployment}.")
