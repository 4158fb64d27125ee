"""What a trace holds, and what it survives."""

import resource
import shlex
import signal
from pathlib import Path

import pytest
from harness import (
    BUILD,
    DAGR,
    SANITIZER,
    SCENES,
    counts,
    dagr,
    edges,
    one,
    only_process,
    play,
    report,
    rows,
    run,
)

no_threads_after_fork = pytest.mark.skipif(
    SANITIZER == "thread", reason="ThreadSanitizer allows no threads in a forked child"
)


def assert_times_are_in_order(table):
    tasks = {(row["process"], row["id"]): row for row in table if row["status"]}
    for (process, _), task in tasks.items():
        assert task["submit_ns"] <= task["start_ns"] <= task["end_ns"], task
        for id, cause in edges(task):
            assert cause == "submitted" or tasks[process, id]["end_ns"] <= task["start_ns"], task


def test_tasks_have_the_ids_and_times_of_their_events(device):
    printed = play("tour", device).stdout.splitlines()
    table = rows()
    assert len(printed) == 2
    for name, *numbers in map(str.split, printed):
        task = one(table, name=name, kind="kernel")
        keys = ("id", "submit_ns", "start_ns", "end_ns")
        assert [task[key] for key in keys] == list(map(int, numbers))
        assert (task["device"], task["queue"]) == (device, "main")
        assert task["track"].startswith(f"{device} stream ") == (device != "cpu")
    assert_times_are_in_order(table)


def test_dependencies_have_their_causes_even_on_finished_tasks(device):
    play("tour", device)
    table = rows()
    task = {row["name"]: row for row in table if row["kind"] in ("kernel", "host task", "copy")}
    id = {name: row["id"] for name, row in task.items()}

    def own_edges(row):
        return {edge for edge in edges(row) if not edge[1].startswith(("transfer", "memory"))}

    assert own_edges(task["produce"]) == {(one(table, kind="map", name="a")["id"], "read a")}
    assert own_edges(task["consume"]) == {(id["produce"], "update b")}
    assert own_edges(task["parent"]) == {(id["consume"], "read b"), (id["produce"], "event")}
    assert own_edges(task["child"]) == {(id["parent"], "submitted")}
    assert own_edges(task["fill"]) == {(id["produce"], "overwrite a")}
    assert own_edges(task["copy"]) == {(id["fill"], "read a"), (id["parent"], "overwrite b")}
    barrier = one(table, kind="barrier", queue="loose")
    assert edges(barrier) == {(id["early"], "queue"), (id["built"], "queue")}
    assert edges(task["late"]) == {(barrier["id"], "queue")}
    assert edges(one(table, kind="barrier", queue="strict")) == {(id["first"], "queue")}
    assert edges(task["second"]) == {(id["first"], "queue")}


def test_tags_outcomes_bytes_and_waits_are_recorded(device):
    play("tour", device)
    table = rows()
    tags = {row["name"]: row["tag"] for row in table if row["status"] and row["device"]}
    assert [tags[name] for name in ("produce", "consume", "parent", "child", "fill")] == [
        "outer",
        "outer/inner",
        "outer",
        "outer/deeper",
        "",
    ]
    statuses = {row["name"]: row["status"] for row in table if row["status"] not in ("done", "")}
    assert statuses == {"doomed": "cancelled", "faulty": "failed", "victim": "skipped"}
    assert [row["bytes"] for row in table if row["kind"] == "copy"] == [4096, 4096]
    waits = {row["name"] for row in table if row["kind"] == "wait"}
    assert waits >= {
        "wait for produce",
        "wait for queue main",
        "wait for map a",
        "wait for everything",
    }
    assert (
        len({row["track"] for row in table if row["kind"] == "share" and row["name"] == "range"})
        == 2
    )
    assert [row["name"] for row in table if row["kind"] == "build"] == ["build built"] * (
        device != "cpu"
    )


def test_transfers_stand_between_the_tasks_that_they_serve(device):
    play("tour", device)
    table = rows()
    transfers = [row for row in table if row["kind"] in ("upload", "download")]
    if device == "cpu":
        assert transfers == []
        return
    upload, download = transfers
    assert [(row["kind"], row["name"], row["bytes"], row["device"]) for row in transfers] == [
        ("upload", "a", 4096, device),
        ("download", "b", 4096, device),
    ]
    assert edges(upload) == {(one(table, kind="map", name="a")["id"], "transfer a")}
    assert (upload["id"], "transfer a") in edges(one(table, name="produce"))
    assert edges(download) == {(one(table, name="consume")["id"], "transfer b")}
    assert (download["id"], "transfer b") in edges(one(table, name="parent"))


@pytest.mark.parametrize("in_place", ["0", "1"])
def test_a_long_chain_is_whole_however_it_ran(in_place):
    play("chain", 30000, env={"DAGR_IN_PLACE": in_place})
    tasks = [row for row in rows() if row["kind"] == "kernel"]
    assert len(tasks) == 30000
    for earlier, later in zip(tasks, tasks[1:], strict=False):
        assert edges(later) == {(earlier["id"], "update link")}
    assert_times_are_in_order(tasks)


def test_a_writer_follows_a_thousand_finished_readers():
    play("many_readers", 1000)
    assert len(edges(one(rows(), name="writer"))) == 1000


def test_tracing_changes_no_result_of_the_random_programs():
    run(BUILD / "tests/test_random", "across_all", env={"DAGR_TRACE": "dagr.trace"})
    process = only_process()
    assert process["tasks"] > 1000 and process["unfinished"] == 0
    assert process["critical_path"]["length_ns"] <= process["wall_ns"]
    assert_times_are_in_order(rows())


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGSEGV])
def test_it_survives_the_program_up_to_the_last_finished_task(death):
    play("dies", int(death), status=-death)
    process = only_process()
    assert counts(process) == {"link": 20000, "stuck": 0}
    assert (process["unfinished"], process["first_unfinished"]) == (1, "stuck")
    assert report()["warnings"] == []


@no_threads_after_fork
def test_forked_children_are_processes_of_their_own():
    play("forks")
    assert [counts(process) for process in report()["processes"]] == [
        {"before": 100, "after": 20000},
        *[{"child": 20000}] * 3,
    ]


def test_processes_together_and_in_turn_all_keep_their_tasks():
    chain = f"{shlex.quote(str(SCENES))} chain"
    script = f"for n in 1 2 3 4; do {chain} 2000$n & done; wait; cd /; {chain} 7"
    dagr("record", "--", "sh", "-c", script)
    *together, last = (process["tasks"] for process in report()["processes"])
    assert (sorted(together), last) == ([20001, 20002, 20003, 20004], 7)
    assert only_process("--process", 5)["tasks"] == 7


def test_threads_that_come_and_go_share_one_chunk():
    play("threads", 200)
    assert counts(only_process()) == {"brief": 2000}
    assert Path("dagr.trace").stat().st_size < 10 * 65536


def test_a_program_traces_parts_of_itself():
    run(SCENES, "traces_itself", "part.trace")
    assert [counts(process) for process in report("part.trace")["processes"]] == [{"seen": 10}] * 2


def test_tracing_makes_submit_no_cancellation_point():
    play("cancels")
    assert only_process()["tasks"] == 50000


def test_a_closed_standard_output_does_not_lead_into_the_trace():
    run("sh", "-c", '"$0" chain 10 >&-', SCENES, env={"DAGR_TRACE": "dagr.trace"})
    assert only_process()["tasks"] == 10


def test_a_file_that_is_no_trace_is_left_alone():
    Path("notes.txt").write_text("precious")
    assert "not a trace" in play("chain", 1, trace="notes.txt", status=1).stderr
    assert "not a trace" in dagr("record", "-o", "notes.txt", "true", status=125).stderr
    assert Path("notes.txt").read_text() == "precious"


def test_a_file_that_takes_the_descriptor_of_the_trace_is_left_alone():
    play("closes_everything", "own.txt")
    assert Path("own.txt").read_bytes() == b""
    assert "could not all be written" in report()["warnings"][0]


def assert_losses_add_up(result, tasks, reason):
    (warning,) = result["warnings"]
    kept = sum(process["tasks"] for process in result["processes"])
    assert kept < tasks
    assert all(process["findings"] is None for process in result["processes"])
    assert reason in warning and f" {tasks - kept:,} tasks were lost" in warning


@pytest.mark.parametrize("room", [100, 70000, 600000])
def test_a_limit_on_file_sizes_loses_only_what_the_report_says(room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert play("chain", 100000, preexec_fn=limit).stdout == "finished\n"
    assert_losses_add_up(report(), 100000, "File too large")


def on_a_small_disk(script):
    mount = "mkdir -p disk && mount -t tmpfs -o size=500k none disk"
    private = ("unshare", "--map-root-user", "--mount", "sh", "-c")
    if run(*private, mount, status=None).returncode:
        pytest.skip("this machine lets a test mount no file system")
    return run(*private, f"{mount} && {script}", env={"DAGR": DAGR, "SCENES": SCENES})


def test_a_disk_that_fills_loses_only_what_the_report_says():
    result = on_a_small_disk('DAGR_TRACE=disk/t "$SCENES" chain 100000 && cp disk/t dagr.trace')
    assert result.stdout == "finished\n"
    assert_losses_add_up(report(), 100000, "No space left")


def test_a_disk_that_is_full_from_the_start_stops_nothing():
    result = on_a_small_disk('cat /dev/zero >disk/x; "$DAGR" record -o disk/t "$SCENES" chain 9')
    assert result.stdout == "finished\n"
    assert "going on without a trace" in result.stderr
