"""What it costs to track parts of a buffer."""

from itertools import product

from runner.runtimes import DAGR, DAGRS, Contest
from runner.table import Cell, median, median_ratio, print_table

NAMINGS = ["buffer", "view", "box"]
LONGEST_SIDES = {"small": 8, "large": 1 << 20}  # cut down to the buffer's side
BOX_COUNTS = {"10^5": 10**5, "10^6": 10**6}
BOX_MEASURES = ["ns", "MB", "coarsenings"]


def tiles(contest: Contest) -> None:
    for dagr in DAGRS:
        results = contest.run(dagr, "dagr-tiles", contest.machine.threads)
        rows: list[list[Cell]] = []
        for name, cells in results.rows.items():
            ratios = [median_ratio(cells[naming], cells["buffer"]) for naming in NAMINGS[1:]]
            rows.append([name, *(median(cells[naming]) for naming in NAMINGS), *ratios])
        print_table(
            f"{dagr.name}: nanoseconds for a tiny task on one tile of a matrix",
            [*NAMINGS, *(f"{naming}/buffer" for naming in NAMINGS[1:])],
            rows,
        )


def random_boxes(contest: Contest) -> None:
    rows: list[list[Cell]] = []
    for rank, (size, side) in product((1, 2, 3), LONGEST_SIDES.items()):
        row: list[Cell] = [f"{rank}-D, {size}"]
        for count in BOX_COUNTS.values():
            results = contest.run(DAGR, "dagr-boxes", rank, side, count, contest.machine.threads)
            row += [median(results.samples("boxes", measure)) for measure in BOX_MEASURES]
        rows.append(row)
    print_table(
        "Random boxes of one buffer: time for a task, and growth of peak memory",
        [column for count in BOX_COUNTS for column in (f"{count}: ns", *BOX_MEASURES[1:])],
        rows,
    )


def regions(contest: Contest) -> None:
    tiles(contest)
    random_boxes(contest)
