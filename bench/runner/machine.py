"""Launches benchmark programs on chosen CPUs and collects their samples."""

import os
import platform
import re
import resource
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

TIME_LIMIT_S = 60
EXIT_NO_DEVICE = 77  # as in harness/program.h
EXIT_MISSING_LIBRARY = 127  # from the dynamic loader


class ProgramError(Exception):
    """A program failed, hung or computed a wrong result."""


class Unavailable(ProgramError):
    """A program is not built, or this machine lacks its device or its libraries."""


class NoDevice(Unavailable):
    """A GPU program cannot run here, which skips its section and is no failure."""


@dataclass
class Results:
    """What programs printed: samples by row and column, in order, and notes."""

    rows: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, output: str) -> None:
        for line in output.splitlines():
            if line.startswith("# "):
                self.notes.append(line.removeprefix("# "))
            elif line.count("\t") == 2:
                row, column, value = line.split("\t")
                self.rows.setdefault(row, {}).setdefault(column, []).append(float(value))

    def samples(self, row: str, column: str) -> list[float]:
        return self.rows.get(row, {}).get(column, [])


def allowed_cpus() -> list[int]:
    """The CPUs of the affinity mask, with one from each core ahead of any second hyperthread."""

    def is_second_thread(cpu: int) -> bool:
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        return siblings.exists() and re.split("[,-]", siblings.read_text().strip())[0] != str(cpu)

    return sorted(sorted(os.sched_getaffinity(0)), key=is_second_thread)


@dataclass(frozen=True)
class Machine:
    programs: Path
    cpus: list[int]

    @property
    def threads(self) -> int:
        return len(self.cpus)

    def describe(self) -> str:
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        cpus = ",".join(map(str, self.cpus))
        return f"{model[1] if model else platform.machine()}: THREADS={self.threads} on CPUs {cpus}"

    def run(
        self,
        program: str,
        *arguments: str | int,
        settings: Mapping[str, str] | None = None,
        memory_limit: int | None = None,
        into: Results | None = None,
    ) -> Results:
        """Variables that are already in the environment take precedence over the settings."""

        def confine() -> None:
            os.sched_setaffinity(0, self.cpus)
            if memory_limit:
                resource.setrlimit(resource.RLIMIT_AS, (memory_limit, memory_limit))

        path = self.programs / program
        words = [str(argument) for argument in arguments]
        command = " ".join([program, *words])
        if not path.is_file():
            raise Unavailable(f"{program} is not built")
        try:
            process = subprocess.run(
                [path, *words],
                env={**(settings or {}), **os.environ},
                preexec_fn=confine,
                capture_output=True,
                text=True,
                timeout=TIME_LIMIT_S,
            )
        except subprocess.TimeoutExpired:
            raise ProgramError(f"`{command}` ran for over {TIME_LIMIT_S} s") from None
        complaint = process.stderr.strip().removeprefix(f"{path}: ")
        if process.returncode in (EXIT_NO_DEVICE, EXIT_MISSING_LIBRARY):
            raise Unavailable(complaint)
        if process.returncode != 0:
            raise ProgramError(f"`{command}` ended with status {process.returncode}: {complaint}")

        results = into or Results()
        results.add(process.stdout)
        return results

    def core_latency(self) -> list[float]:
        """One sample, in nanoseconds, or none on a single CPU."""
        return self.run("pingpong").samples("core to core", "ns") if self.threads > 1 else []
