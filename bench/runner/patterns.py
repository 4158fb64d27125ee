"""The sections that play the patterns on every runtime."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from runner.runtimes import DAGR, DAGR_HANDED_OVER, DAGRS, OPENMPS, SERIAL, Contest, Runtime
from runner.table import Cell, median, median_ratio, print_table, span

PATTERNS = ["chain", "independent", "fanout", "stencil", "random", "cholesky"]
SPEEDUP_PATTERNS = ["independent", "cholesky"]
SPEEDUP_TASK_NS = 10_000
SPEEDUP_TASKS = 4_000
LATENCY = "core to core, ns"


@dataclass
class Race:
    """One pattern's nanoseconds a task, and the latency between the cores, turn by turn."""

    ns: dict[Runtime, list[float]]
    latency: list[float]


def race(
    contest: Contest,
    runtimes: list[Runtime],
    pattern: str,
    tasks: Callable[[Runtime], int],
    iters: int,
) -> Race:
    result = Race(defaultdict(list), [])
    for turn in range(contest.turns):
        result.latency += contest.machine.core_latency()
        for runtime in contest.players(runtimes, turn):
            result.ns[runtime].append(contest.ns_per_task(runtime, pattern, tasks(runtime), iters))
    return result


def print_by_runtime(
    title: str,
    races: dict[str, Race],
    runtimes: list[Runtime],
    figure: Callable[[Race, Runtime], Cell],
) -> None:
    rows = [[one.name, *(figure(result, one) for result in races.values())] for one in runtimes]
    rows.append([LATENCY, *(span(result.latency) for result in races.values())])
    print_table(title, list(races), rows)


def print_against_openmp(races: dict[str, Race], openmps: list[Runtime]) -> None:
    rows: list[list[Cell]] = []
    for pattern, result in races.items():
        faster = [min(turn) for turn in zip(*(result.ns[one] for one in openmps), strict=True)]
        row: list[Cell] = [pattern, median(faster)]
        for dagr in DAGRS:
            row += [median(result.ns[dagr]), median_ratio(result.ns[dagr], faster)]
        rows.append(row)
    print_table(
        "Nanoseconds a task, and the ratio to the faster OpenMP of each turn",
        ["OpenMP", DAGR.name, "ratio", DAGR_HANDED_OVER.name, "ratio"],
        rows,
    )


def overhead(contest: Contest) -> None:
    runtimes = [*DAGRS, *contest.peers]
    races = {
        pattern: race(contest, runtimes, pattern, lambda one: one.overhead_tasks, iters=0)
        for pattern in [*PATTERNS, "roundtrip"]
    }
    print_by_runtime(
        "Nanoseconds a task, with no work in it",
        races,
        runtimes,
        lambda result, one: median(result.ns[one]),
    )
    print_by_runtime(
        "Dagr's time over the other's (below 1, Dagr is faster)",
        races,
        runtimes[1:],
        lambda result, one: median_ratio(result.ns[DAGR], result.ns[one]),
    )
    if openmps := [one for one in OPENMPS if one in runtimes]:
        print_against_openmp(races, openmps)


def iters_lasting(contest: Contest, ns: float) -> int:
    """The trials are short, so that the best of them is unlikely to have been interrupted."""
    trial_tasks, trial_iters = 20, 10_000
    trial_ns = min(
        contest.ns_per_task(SERIAL, "independent", trial_tasks, trial_iters) for _ in range(9)
    )
    return round(trial_iters * ns / trial_ns)


def speedup(contest: Contest) -> None:
    runtimes = [*DAGRS, *contest.peers]
    iters = iters_lasting(contest, SPEEDUP_TASK_NS)
    races = {
        pattern: race(contest, [SERIAL, *runtimes], pattern, lambda _: SPEEDUP_TASKS, iters)
        for pattern in SPEEDUP_PATTERNS
    }
    serial = span([ns for result in races.values() for ns in result.ns[SERIAL]])
    print_by_runtime(
        f"Speed over serial code, whose tasks took {serial} ns (ITERS={iters})",
        races,
        runtimes,
        lambda result, one: median_ratio(result.ns[SERIAL], result.ns[one]),
    )
