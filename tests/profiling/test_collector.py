"""Other libraries' ITT tasks, on the same timeline."""

from collections import Counter

import pytest
from harness import PROGRAMS, SANITIZER, SCENES, counts, dagr, one, only_process, perfetto, rows

foreign_threads = pytest.mark.skipif(
    SANITIZER == "thread", reason="ThreadSanitizer cannot follow OpenMP's and oneTBB's threads"
)


def record_primitives(program, level):
    settings = {"ONEDNN_ITT_TASK_LEVEL": str(level), "OMP_NUM_THREADS": "3"}
    summary = dagr("record", "--", PROGRAMS / program, env=settings).stderr
    assert "eltwise" in summary and "dnnl::primitive::execute" in summary
    return [row for row in rows() if row["tag"] == "dnnl::primitive::execute"]


@foreign_threads
@pytest.mark.parametrize(("level", "threads"), [(1, 1), (2, 3)])
def test_an_unmodified_onednn_program_shows_its_primitives(level, threads):
    primitives = record_primitives("uses_dnnl", level)
    assert {row["name"] for row in primitives} == {"eltwise"}
    by_thread = Counter(row["track"] for row in primitives)
    assert list(by_thread.values()) == [5] * threads
    assert f"main {primitives[0]['pid']}" in by_thread


@foreign_threads
def test_primitives_are_nested_in_the_host_task_that_calls_them():
    primitives = record_primitives("dnnl_in_a_task", 1)
    task = one(rows(), name="infer")
    assert [row["track"] for row in primitives] == [task["track"]] * 5
    dagr("export", "-o", "out.pftrace")
    parents = (
        "select p.name from slice s join slice p on s.parent_id = p.id where s.name = 'eltwise'"
    )
    assert perfetto("out.pftrace", parents) == [["infer"] * 5]


@foreign_threads
def test_onetbb_shows_its_tasks_even_one_left_open_at_exit():
    dagr("record", "--", PROGRAMS / "uses_tbb")
    assert counts(only_process(), "itt_tasks")["tbb_parallel_for"] >= 1
    assert all(row["end_ns"] >= row["start_ns"] for row in rows())


def test_dagrs_own_tasks_are_not_recorded_twice():
    dagr("record", "--", SCENES, "chain", 100)
    process = only_process()
    assert (counts(process), process["itt_tasks"]) == ({"link": 100}, [])
