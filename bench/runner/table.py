"""Medians and the tables that show them."""

import statistics
from collections.abc import Iterable, Sequence

Cell = str | float | None  # None for a measurement that was not made


def median(samples: Iterable[float]) -> float | None:
    values = list(samples)
    return statistics.median(values) if values else None


def median_ratio(numerators: Sequence[float], denominators: Sequence[float]) -> float | None:
    """Pairs samples of the same turn, which met the machine in the same state."""
    return median(a / b for a, b in zip(numerators, denominators, strict=False))


def median_difference(minuends: Sequence[float], subtrahends: Sequence[float]) -> float | None:
    return median(a - b for a, b in zip(minuends, subtrahends, strict=False))


def span(samples: Sequence[float]) -> Cell:
    return f"{min(samples):.0f}-{max(samples):.0f}" if samples else None


def format_cell(cell: Cell) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, str):
        return cell
    decimals = sum(abs(cell) < limit for limit in (100, 10, 1, 0.01)) if cell else 0
    return f"{cell:,.{decimals}f}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """The first column holds the rows' names, and has no header."""
    lines = [["", *header], *([format_cell(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(f"\n{title}")
    for name, *cells in lines:
        padded = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        print("", name.ljust(widths[0]), *padded, sep="  ", flush=True)
