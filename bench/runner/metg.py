"""METG(50%) on the stencil, as Task Bench defines it.

granularity = wall time * threads / tasks
efficiency  = serial time a task / granularity
METG(50%)   = the smallest granularity with an efficiency of at least 50%, interpolated between the
              two points of the sweep that enclose it

On two threads, 50% only breaks even with serial code.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from runner.runtimes import DAGRS, SERIAL, Contest, Runtime
from runner.table import Cell, print_table

TARGET_EFFICIENCY = 0.5
LEAST_EFFICIENCY = 0.25  # ends the sweep
MOST_ITERS = 1 << 17
ROUND_NS = 25e6  # sets the number of tasks
LEAST_STEPS = 16


class Point(NamedTuple):
    granularity_ns: float
    efficiency: float


def sweep(contest: Contest, runtime: Runtime) -> Iterator[Point]:
    """From coarse tasks to fine. The best of the turns counts."""
    threads = contest.machine.threads
    width = 2 * threads  # the drivers' default
    turns = sum(len(contest.players([runtime], turn)) for turn in range(contest.turns))
    iters = MOST_ITERS
    latest_ns = contest.ns_per_task(SERIAL, "stencil", width, iters)
    while iters:
        tasks = width * max(LEAST_STEPS, round(ROUND_NS / latest_ns / width))
        serial_ns, latest_ns = (
            min(contest.ns_per_task(one, "stencil", tasks, iters) for _ in range(turns))
            for one in (SERIAL, runtime)
        )
        point = Point(latest_ns * threads, serial_ns / (latest_ns * threads))
        yield point
        if point.efficiency < LEAST_EFFICIENCY:
            return
        iters //= 2


def least_granularity(points: list[Point]) -> float | None:
    passing = [point.granularity_ns for point in points if point.efficiency >= TARGET_EFFICIENCY]
    for coarse, fine in pairwise(points):
        if coarse.efficiency >= TARGET_EFFICIENCY > fine.efficiency:
            share = (TARGET_EFFICIENCY - fine.efficiency) / (coarse.efficiency - fine.efficiency)
            passing.append(
                fine.granularity_ns + share * (coarse.granularity_ns - fine.granularity_ns)
            )
    return min(passing, default=None)


def metg(contest: Contest) -> None:
    rows: list[list[Cell]] = []
    for runtime in [*DAGRS, *contest.peers]:
        points = list(sweep(contest, runtime))
        ns = least_granularity(points)
        best = max(point.efficiency for point in points)
        rows.append([runtime.name, "not reached" if ns is None else ns / 1e3, f"{best:.0%}"])
    print_table("The finest tasks that run at 50% efficiency", ["us", "best efficiency"], rows)
