"""The runtimes that compete, each with its best known settings."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from runner.machine import Machine, Results, Unavailable

MEMORY_LIMIT = 8 << 30  # most peers put no bound on the tasks that they hold

# {threads}, {programs} and {scratch}, an empty folder, are filled in for each run.
OPENMP_SETTINGS = {"OMP_WAIT_POLICY": "active", "OMP_PROC_BIND": "close", "OMP_PLACES": "cores"}
STARPU_SETTINGS = {  # its workers are bound and spin by default
    "STARPU_SCHED": "eager",
    "STARPU_SILENT": "1",
    "STARPU_HOME": "{scratch}",
    "STARPU_WORKERS_GETBIND": "1",  # or version 1.3 binds them outside the affinity mask
}
DPCPP_SETTINGS = {
    "OCL_ICD_VENDORS": "{programs}/dpcpp-vendors",
    "ONEAPI_DEVICE_SELECTOR": "opencl:cpu",
    "DPCPP_CPU_NUM_CUS": "{threads}",
    "SYCL_QUEUE_THREAD_POOL_SIZE": "{threads}",  # threads for host tasks; otherwise 1
}


@dataclass(frozen=True)
class Runtime:
    name: str
    program: str  # its driver of the patterns
    settings: Mapping[str, str] = field(default_factory=dict, compare=False)
    overhead_tasks: int = 20_000
    slow: bool = False  # takes only the first turn, unless it is asked for by name


def peer(name: str, settings: Mapping[str, str] | None = None) -> Runtime:
    return Runtime(name, name, settings or {})


def starpu(name: str) -> Runtime:
    return Runtime(name, name, STARPU_SETTINGS, slow=True)


def dpcpp(name: str) -> Runtime:
    return Runtime(name, name, DPCPP_SETTINGS, overhead_tasks=5_000, slow=True)


SERIAL = peer("serial")
DAGR = Runtime("Dagr", "dagr")
DAGR_HANDED_OVER = Runtime("Dagr, IN_PLACE=0", "dagr", {"DAGR_IN_PLACE": "0"})
DAGRS = [DAGR, DAGR_HANDED_OVER]
OPENMPS = [peer("libgomp", OPENMP_SETTINGS), peer("libomp", OPENMP_SETTINGS)]
DPCPP = dpcpp("dpcpp-kernel")
PEERS = [
    *OPENMPS,
    peer("tbb"),
    peer("taskflow"),
    starpu("starpu"),
    starpu("starpu-insert"),
    DPCPP,
    dpcpp("dpcpp-host"),
    dpcpp("dpcpp-usm"),
]


@dataclass(frozen=True)
class Contest:
    """Who runs, where and how often."""

    machine: Machine
    turns: int
    chosen_peers: list[str] | None  # None for all
    orders: list[int]  # of the Cholesky; empty for the defaults
    tiles: list[int]  # likewise

    def admits(self, name: str) -> bool:
        return self.chosen_peers is None or name in self.chosen_peers

    @cached_property
    def peers(self) -> list[Runtime]:
        """The chosen peers that can run here. A build may have come from another machine."""
        usable = []
        for runtime in PEERS:
            if self.admits(runtime.name):
                try:
                    self.ns_per_task(runtime, "chain", tasks=1, iters=0)
                    usable.append(runtime)
                except Unavailable as reason:
                    print(f"Without {runtime.name}: {reason}")
        return usable

    def players(self, runtimes: list[Runtime], turn: int) -> list[Runtime]:
        everyone_plays = turn == 0 or self.chosen_peers is not None
        return [runtime for runtime in runtimes if everyone_plays or not runtime.slow]

    def run(
        self,
        runtime: Runtime,
        program: str,
        *arguments: str | int,
        into: Results | None = None,
    ) -> Results:
        """Runs a CPU program with the runtime's settings."""
        machine = self.machine
        with tempfile.TemporaryDirectory() as scratch:
            settings = {
                name: value.format(
                    threads=machine.threads, programs=machine.programs, scratch=scratch
                )
                for name, value in runtime.settings.items()
            }
            return machine.run(
                program, *arguments, settings=settings, memory_limit=MEMORY_LIMIT, into=into
            )

    def ns_per_task(self, runtime: Runtime, pattern: str, tasks: int, iters: int) -> float:
        results = self.run(runtime, runtime.program, pattern, tasks, iters, self.machine.threads)
        return results.samples(runtime.program, pattern)[0]
