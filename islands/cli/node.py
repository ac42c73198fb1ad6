"""`islands node`: run a head or a worker node of a cluster, until it is stopped."""

import argparse
import signal
import sys

from islands.cli import flags
from islands.errors import InputError, check_count
from islands.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    role = parser.add_mutually_exclusive_group(required=True)
    role.add_argument("--head", action="store_true", help="start a cluster")
    role.add_argument("--address", metavar="HOST:PORT", help="join the cluster with this head")
    parser.add_argument("--ip", help="this machine's address or name; without it, a head listens on loopback alone")
    parser.add_argument("--port", type=int, default=6379, metavar="N", help="the head's port (6379)")
    parser.add_argument("--cpus", type=int, metavar="N", help="CPUs to offer; left out, those allotted to this job")
    parser.add_argument("--gpus", type=int, metavar="N", help="GPUs to offer; left out, those that are visible")
    parser.add_argument("--resources", type=flags.data, metavar="VALUES", help="more to offer, such as licence=2")


def run(options: argparse.Namespace) -> int:
    from cluster.node import serve

    for name in ("cpus", "gpus"):
        check_count(f"--{name}", getattr(options, name) or 0, least=0)
    if not 1024 <= options.port <= 65535:
        raise InputError(f"--port must be from 1024 to 65535, not {options.port}")
    resources = Settings.of({"resources": options.resources}).resources

    def started(address: str) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        line = f'{{"address": "{address}"}}' if options.json else f"This node serves the cluster at {address}"
        print(line, file=options.stdout, flush=True)

    serve(options.address, options.ip, options.port, options.cpus, options.gpus, resources, started)
    return 0
