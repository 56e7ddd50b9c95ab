"""The options of `spikelab fit`."""

import argparse
from collections.abc import Callable


def add_fit_commands(
    parser: argparse.ArgumentParser, declare: Callable[..., argparse.ArgumentParser]
) -> None:
    parser.add_subparsers(required=True, metavar="METHOD")
