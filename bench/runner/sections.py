"""The sections whose programs each measure a whole table."""

from dataclasses import replace

from runner.machine import NoDevice, Results, Unavailable, allowed_cpus
from runner.patterns import LATENCY, PATTERNS
from runner.runtimes import DAGR, DAGRS, DPCPP, OPENMPS, Contest
from runner.table import Cell, median, median_difference, median_ratio, print_table, span


def print_notes(results: Results) -> None:
    for note in results.notes:
        print(note)


def profiling(contest: Contest) -> None:
    programs = dict.fromkeys(DAGRS, "dagr-profiling")
    if DPCPP in contest.peers:
        programs[DPCPP] = "dpcpp-profiling"
    results = {runtime: Results() for runtime in programs}
    latency: list[float] = []
    for turn in range(contest.turns):
        latency += contest.machine.core_latency()
        for runtime in contest.players(list(programs), turn):
            contest.run(runtime, programs[runtime], contest.machine.threads, into=results[runtime])

    rows: list[list[Cell]] = []
    for command in results[DAGR].rows:
        row: list[Cell] = [command]
        for result in results.values():
            off, on = result.samples(command, "off"), result.samples(command, "on")
            row += [median(off), median(on), median_difference(on, off)]
        rows.append(row)
    print_table(
        f"Nanoseconds a command with profiling off, on, and added ({LATENCY}: {span(latency)})",
        [column for runtime in results for column in (f"{runtime.name}: off", "on", "added")],
        rows,
    )


def footprint(contest: Contest) -> None:
    rows: list[list[Cell]] = []
    for pattern in PATTERNS:
        row: list[Cell] = [pattern]
        for dagr in DAGRS:
            results = contest.run(dagr, "dagr-footprint", pattern, contest.machine.threads)
            row += [*results.samples(pattern, "MB"), *results.samples(pattern, "idle %")]
        rows.append(row)
    print_table(
        "Growth of peak memory over 10^7 tasks with no wait, then the share of a core used idle",
        [column for dagr in DAGRS for column in (f"{dagr.name}: MB", "idle %")],
        rows,
    )


def calls(contest: Contest) -> None:
    machine = contest.machine
    # Not through the contest: the drivers of GPUs reserve more address space than its limit.
    results = machine.run("dagr-calls", machine.threads)
    print_notes(results)
    rows: list[list[Cell]] = [[call, median(cells["ns"])] for call, cells in results.rows.items()]
    for openmp in OPENMPS:
        if openmp in contest.peers:
            fork_join = contest.run(openmp, f"{openmp.program}-forkjoin", machine.threads)
            for call, cells in fork_join.rows.items():
                rows.append([f"{openmp.name}: {call}", median(cells["ns"])])
    print_table("What other calls cost, with the work that they start", ["ns"], rows)


def run_gpu_program(contest: Contest, program: str, *arguments: int, runs: int = 1) -> Results:
    """GPU programs alternate their contenders within one process, so they need no pinning."""
    machine, results = replace(contest.machine, cpus=allowed_cpus()), Results()
    try:
        for _ in range(runs):
            machine.run(program, *arguments, into=results)
    except Unavailable as reason:
        raise NoDevice(reason) from None
    results.notes = list(dict.fromkeys(results.notes))
    return results


def print_beside_cuda(title: str, results: Results) -> None:
    rows: list[list[Cell]] = []
    for name, cells in results.rows.items():
        cuda, dagr = cells["CUDA"], cells["Dagr"]
        ratios = [median_ratio(dagr, cuda), median_ratio(cuda, dagr)]
        rows.append([name, median(cuda), median(dagr), *ratios])
    print_table(title, ["CUDA", "Dagr", "Dagr/CUDA", "CUDA/Dagr"], rows)


def print_microseconds(title: str, results: Results) -> None:
    print_table(title, ["us"], ([name, median(row["us"])] for name, row in results.rows.items()))


def gpu(contest: Contest) -> None:
    tasks = run_gpu_program(contest, "dagr-cuda-tasks", runs=contest.turns)
    print_notes(tasks)
    print_beside_cuda("Microseconds a kernel, beside hand-written stream code", tasks)
    if contest.admits("cudastf"):
        try:
            print_microseconds("CUDASTF, for a kernel", run_gpu_program(contest, "cudastf"))
        except Unavailable as reason:
            print(f"\nWithout cudastf: {reason}")


def transfers(contest: Contest) -> None:
    results = run_gpu_program(contest, "dagr-cuda-transfers", runs=contest.turns)
    print_beside_cuda("GB/s, beside cudaMemcpy", results)


def cuda_floor(contest: Contest) -> None:
    results = run_gpu_program(contest, "cuda-floor")
    print_notes(results)
    print_microseconds("Hand-written CUDA, for a kernel", results)
