"""The Cholesky example against cuSOLVER, under a budget, and on all devices at once."""

import statistics
from collections.abc import Iterator, Mapping, Sequence

from runner.machine import Results
from runner.runtimes import Contest
from runner.sections import print_beside_cuda, print_notes, run_gpu_program
from runner.table import Cell, median, median_ratio, print_table

DEVICES = ["cpu", "cuda", "all"]
BUDGET_MEASURES = ["GFLOP/s", "GB up", "GB down"]


def runs(contest: Contest, program: str, orders: Sequence[int]) -> Iterator[Results]:
    """One run for each order and tile: those of the command line, or else the defaults."""
    for order in contest.orders or orders:
        for tile in contest.tiles or [0]:
            results = run_gpu_program(contest, program, order, tile)
            print_notes(results)
            yield results


def fastest(rates: Mapping[str, list[float]], excluding: str) -> list[float]:
    rivals = (samples for name, samples in rates.items() if name != excluding)
    return max(rivals, key=lambda samples: statistics.median(samples))


def beside_cusolver(contest: Contest) -> None:
    for results in runs(contest, "cholesky_vs_cusolver", [32768]):
        print_beside_cuda("GFLOP/s with the data resident, beside cuSOLVER's potrf", results)


def under_budget(contest: Contest) -> None:
    for results in runs(contest, "cholesky_budget", [49152]):
        rates = {name: cells["GFLOP/s"] for name, cells in results.rows.items()}
        unlimited = fastest(rates, excluding="half")
        rows: list[list[Cell]] = []
        for name, cells in results.rows.items():
            medians = [median(cells[measure]) for measure in BUDGET_MEASURES]
            rows.append([name, *medians, median_ratio(rates[name], unlimited)])
        print_table(
            "From host memory and back, with a budget of half the tiles and with none",
            [*BUDGET_MEASURES, "of the best with no budget"],
            rows,
        )


def on_all_devices(contest: Contest) -> None:
    def rows_of(orders: Sequence[int]) -> Iterator[list[Cell]]:
        for results in runs(contest, "cholesky_all", orders):
            for name, rates in results.rows.items():
                ratio = median_ratio(rates["all"], fastest(rates, excluding="all"))
                yield [name, *(median(rates.get(device, [])) for device in DEVICES), ratio]

    rows = list(rows_of([512, 2048, 6144]))
    used_gpu = any(row[1 + DEVICES.index("cuda")] for row in rows)
    if used_gpu and not contest.orders:
        rows += rows_of([16384, 32768])
    print_table("GFLOP/s on one device and on all", [*DEVICES, "all/best"], rows)
