"""`rejectwidgets deploy`: put a saved rule in use, or take it back."""

import argparse
import warnings
from pathlib import Path

from rejectwidgets.cli.deployment_options import add_deployment, open_deployment
from rejectwidgets.cli.messages import tell
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.notices import EstimateWarning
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


def run(args: argparse.Namespace) -> None:
    if args.take_back == (args.model is not None) or (args.take_back and args.max_risk):
        raise ValueError("Give either MODEL, with any --max-risk, or --take-back.")
    with warnings.catch_warnings(action="ignore", category=EstimateWarning):  # told below
        if args.take_back:
            deployment = open_deployment(args)
            deployment.take_back()
        elif args.deployment.expanduser().exists():
            deployment = open_deployment(args)
            deployment.adopt(load_rule(args.model, trusted=args.trust), max_risk=args.max_risk)
        else:
            rule, options = load_rule(args.model, trusted=args.trust), {"trusted": args.trust}
            deployment = Deployment(args.deployment, rule, max_risk=args.max_risk, **options)
    tell(f"Rule {deployment.rule.id} is in use in {args.deployment}.")
    for notice in deployment.rule.notices:
        tell(f"Warning: {notice}")
