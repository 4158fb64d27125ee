"""What tracing costs a program, and what a large trace costs the dagr command."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from runner.machine import ProgramError
from runner.patterns import PATTERNS
from runner.runtimes import DAGRS, Contest
from runner.table import Cell, median, median_difference, median_ratio, print_table

OVERHEAD_TASKS = 200_000
CHOLESKY_ORDERS = {"cpu": 4096, "cuda": 32768}
LARGE_TRACE_TASKS = 10**7
PAGE_TASKS = 10**6


def cost_per_task(contest: Contest) -> None:
    rows: list[list[Cell]] = []
    for pattern in PATTERNS:
        row: list[Cell] = [pattern]
        for dagr in DAGRS:
            traced = replace(dagr, settings={**dagr.settings, "DAGR_TRACE": "{scratch}/trace"})
            off: list[float] = []
            on: list[float] = []
            for _ in range(contest.turns):
                off.append(contest.ns_per_task(dagr, pattern, OVERHEAD_TASKS, iters=0))
                on.append(contest.ns_per_task(traced, pattern, OVERHEAD_TASKS, iters=0))
            row += [median(off), median(on), median_difference(on, off)]
        rows.append(row)
    print_table(
        "Nanoseconds a task with tracing off, on, and added",
        [column for dagr in DAGRS for column in (f"{dagr.name}: off", "on", "added")],
        rows,
    )


def factor_seconds(contest: Contest, device: str, settings: Mapping[str, str]) -> float:
    example = contest.machine.programs.parent / "examples/cholesky"
    command = [str(example), f"--device={device}", f"--size={CHOLESKY_ORDERS[device]}"]
    result = subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True)
    seconds = re.search(r"^seconds: (.*)", result.stdout, re.MULTILINE)
    if not seconds:
        raise ProgramError(result.stderr.strip())
    return float(seconds[1])


def cost_to_cholesky(contest: Contest, trace: Path) -> None:
    rows: list[list[Cell]] = []
    for device, order in CHOLESKY_ORDERS.items():
        seconds: tuple[list[float], list[float]] = ([], [])
        try:
            for turn in range(contest.turns):
                for traced in (turn % 2, 1 - turn % 2):
                    settings = {"DAGR_TRACE": str(trace) if traced else ""}
                    seconds[traced].append(factor_seconds(contest, device, settings))
        except ProgramError as reason:
            print(f"\nWithout the Cholesky on {device}: {reason}")
            continue
        off, on = seconds
        rows.append(
            [f"{device}, order {order}", median(off), median(on), f"{median_ratio(on, off):.4f}"]
        )
    print_table("Seconds to factor with tracing off and on", ["off", "on", "ratio"], rows)


def seconds_and_megabytes(*command: str | Path) -> list[Cell]:
    began = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise ProgramError(f"`dagr {command[1]}` ended with status {process.returncode}")
    return [time.monotonic() - began, usage.ru_maxrss / 1000]


def cost_of_reading(contest: Contest, trace: Path) -> None:
    machine = contest.machine
    dagr = machine.programs.parent / "bin/dagr"

    def record(pattern: str, tasks: int) -> float:
        trace.unlink(missing_ok=True)
        settings = {"DAGR_TRACE": str(trace), "BENCH_ROUNDS": "0"}
        machine.run("dagr", pattern, tasks, 0, machine.threads, settings=settings)
        return trace.stat().st_size / 1e6

    header = ["MB of trace", "seconds", "MB of memory"]
    reports: list[list[Cell]] = []
    for pattern in [*PATTERNS, "roundtrip"]:
        size = record(pattern, LARGE_TRACE_TASKS)
        reports.append([pattern, size, *seconds_and_megabytes(dagr, "report", trace)])
    print_table("dagr report on 10^7 tasks", header, reports)

    size = record("stencil", PAGE_TASKS)
    outputs = [["report", "--html=/dev/null"]] + [
        ["export", f"--format={name}"] for name in ("perfetto", "chrome", "dot", "csv")
    ]
    print_table(
        "Other outputs, on 10^6 tasks of the stencil",
        header,
        ([" ".join(words), size, *seconds_and_megabytes(dagr, *words, trace)] for words in outputs),
    )


def tracing(contest: Contest) -> None:
    cost_per_task(contest)
    with tempfile.TemporaryDirectory() as scratch:
        cost_to_cholesky(contest, Path(scratch, "trace"))


def reading(contest: Contest) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cost_of_reading(contest, Path(scratch, "trace"))
