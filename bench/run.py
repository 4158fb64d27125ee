#!/usr/bin/env python3
"""Runs Dagr and each installed peer in turn, on the same cores, and prints them side by side."""

import argparse
import sys
from pathlib import Path

from runner import cholesky, metg, patterns, regions, sections, tracing
from runner.machine import Machine, NoDevice, ProgramError, allowed_cpus
from runner.runtimes import PEERS, Contest

DEFAULT_SECTIONS = {
    "overhead": patterns.overhead,
    "speedup": patterns.speedup,
    "profiling": sections.profiling,
    "footprint": sections.footprint,
    "calls": sections.calls,
    "regions": regions.regions,
    "gpu": sections.gpu,
    "transfers": sections.transfers,
}
SECTIONS = DEFAULT_SECTIONS | {
    "tracing": tracing.tracing,
    "reading": tracing.reading,
    "metg": metg.metg,
    "cuda-floor": sections.cuda_floor,
    "cholesky": cholesky.beside_cusolver,
    "cholesky-budget": cholesky.under_budget,
    "cholesky-all": cholesky.on_all_devices,
}


def whole_numbers(text: str) -> list[int]:
    return [int(word) for word in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    cpus = len(allowed_cpus())
    peer_names = [peer.name for peer in PEERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"any of {', '.join(SECTIONS)} (default: the first {len(DEFAULT_SECTIONS)})",
    )
    parser.add_argument(
        "--build",
        type=Path,
        metavar="DIR",
        default=Path(__file__).resolve().parent.parent / "build",
        help="the CMake build folder (default: build)",
    )
    parser.add_argument(
        "--threads", type=int, metavar="N", default=min(2, cpus), help="(default: %(default)s)"
    )
    parser.add_argument(
        "--repeats", type=int, metavar="R", default=5, help="turns each (default: %(default)s)"
    )
    parser.add_argument(
        "--peers",
        type=lambda names: [name for name in names.split(",") if name],
        metavar="A,B",
        help=f"only these, or none if empty: {', '.join(peer_names)}, cudastf",
    )
    for option in ("orders", "tiles"):
        parser.add_argument(
            f"--{option}",
            type=whole_numbers,
            metavar="N,N",
            default=[],
            help=f"the {option} for the cholesky sections",
        )
    arguments = parser.parse_args()

    for section in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section '{section}'")
    for peer in set(arguments.peers or []) - {*peer_names, "cudastf"}:
        parser.error(f"there is no peer '{peer}'")
    if not 1 <= arguments.threads <= cpus:
        parser.error(f"--threads must be from 1 to {cpus}, the CPUs that this process may use")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not (arguments.build / "bench" / "dagr").is_file():
        parser.error(f"{arguments.build} has no benchmarks: build with -DDAGR_BUILD_BENCH=ON")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    machine = Machine(arguments.build.resolve() / "bench", allowed_cpus()[: arguments.threads])
    contest = Contest(
        machine, arguments.repeats, arguments.peers, arguments.orders, arguments.tiles
    )
    print(machine.describe(), flush=True)

    failed = False
    for name in arguments.sections or DEFAULT_SECTIONS:
        print(f"\n== {name} ==", flush=True)
        try:
            SECTIONS[name](contest)
        except NoDevice as reason:
            print(f"Skipped: {reason}")
        except ProgramError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
