"""The command itself: its arguments, its exit status, and files that are damaged."""

import os
import pty
import random
import signal
import subprocess
from pathlib import Path

import pytest
from harness import DAGR, SCENES, dagr, only_process, play, report, run, unless_sanitized

CHUNK = 65536


def test_devices_lists_what_is_there_and_why_the_rest_is_not():
    assert all(f"  {id} " in dagr("devices").stdout for id in ("cpu", "opencl:0"))
    hidden = {"OCL_ICD_VENDORS": "/nowhere", "OCL_ICD_FILENAMES": "", "CUDA_VISIBLE_DEVICES": ""}
    printed = dagr("devices", env=hidden).stdout
    assert "No devices from opencl: " in printed and "No devices from cuda: " in printed


def test_record_passes_on_the_status_the_streams_and_the_arguments():
    script = 'cat; printf "%s|" "$@"; exit 42'
    result = dagr(
        "record", "sh", "-c", script, "sh", "-o", "a b", "$(x)", "--", input=b"in ", status=42
    )
    assert result.stdout == "in -o|a b|$(x)|--|"
    assert "holds no tasks" in result.stderr


def test_record_summarises_a_program_that_a_signal_ends():
    result = dagr("record", "--", SCENES, "dies", int(signal.SIGKILL), status=128 + signal.SIGKILL)
    assert "signal 9" in result.stderr and "20,001 Dagr tasks" in result.stderr


def test_record_passes_a_signal_on():
    command = [
        DAGR,
        "record",
        "sh",
        "-c",
        "trap 'exit 7' TERM; echo ready; while :; do sleep 0.05; done",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait() == 7


def test_record_replaces_the_last_trace_only_if_the_program_exists():
    for length in (5, 6):
        dagr("record", "--", SCENES, "chain", length)
    assert "No such file" in dagr("record", "--", "./misspelt", status=127).stderr
    assert "Permission denied" in dagr("record", "--", "./dagr.trace", status=126).stderr
    assert only_process()["tasks"] == 6


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "Usage"),
        (["recrod"], 2, "no command 'recrod'"),
        (["record"], 2, "COMMAND"),
        (["record", "-o", "no/folder", "true"], 125, "cannot write 'no/folder'"),
        (["report", "--jsno"], 2, "--jsno"),
        (["report", "a", "b", "c"], 2, "usage"),
        (["report", "absent"], 1, "cannot read 'absent'"),
        (["report", "."], 1, "not a Dagr trace"),
        (["report", SCENES], 1, "not a Dagr trace"),
        (["report", "--process", "2"], 1, "no process 2"),
        (["report", "--html", "dagr.trace"], 1, "will not overwrite"),
        (["export", "--format", "xml"], 2, "perfetto, chrome, dot or csv"),
        (["export", "--format", "csv", "-o", "dagr.trace"], 1, "will not overwrite"),
        (["export", "--format", "csv", "-o", "/dev/full"], 1, "No space left"),
    ],
)
def test_a_mistake_gets_a_message(arguments, status, message):
    play("chain", 5)
    assert message in dagr(*arguments, status=status).stderr
    assert only_process()["tasks"] == 5


def test_a_later_format_is_refused_by_its_version():
    Path("dagr.trace").write_bytes(b"DAGRTRC\n\x63".ljust(100, b"\0"))
    assert "format version 99" in dagr("report", status=1).stderr


def test_a_file_past_the_limit_is_refused():
    play("chain", 5)
    os.truncate("dagr.trace", 9 << 30)
    assert "limit of 8 GiB" in dagr("report", status=1).stderr


def test_a_truncated_file_gives_what_it_holds_with_a_warning():
    play("chain", 50000, trace="whole.trace")
    whole, found = Path("whole.trace").read_bytes(), []
    for size in range(100, len(whole), CHUNK // 2 + 12345):
        Path("dagr.trace").write_bytes(whole[:size])
        result = report()
        assert result["warnings"] == ["'dagr.trace' is truncated, so some tasks may be missing"]
        found.append(sum(process["tasks"] for process in result["processes"]))
        dagr("export", "-o", "out.pftrace")
    assert found == sorted(found) and found[0] == 0 and found[-1] > 40000
    assert "truncated" in dagr("report").stderr


def test_a_copy_that_a_kill_cut_short_is_passed_over():
    play("chain", 100)
    data = bytearray(Path("dagr.trace").read_bytes())
    data += data[CHUNK : CHUNK + 40].ljust(CHUNK, b"\0")
    Path("dagr.trace").write_bytes(data)
    assert only_process()["tasks"] == 100


def test_any_flipped_bit_among_the_records_is_found():
    play("tour", trace="whole.trace")
    whole, dice = Path("whole.trace").read_bytes(), random.Random(1)
    used = int.from_bytes(whole[CHUNK : CHUNK + 4], "little")
    for offset in [*range(32), *dice.sample(range(32, 32 + used), 100)]:
        data = bytearray(whole)
        data[CHUNK + offset] ^= 1 << dice.randrange(8)
        Path("dagr.trace").write_bytes(data)
        assert "is corrupt" in dagr("report", status=1).stderr, offset


@unless_sanitized("millions of tasks take too long")
def test_long_work_shows_progress_only_on_a_terminal():
    play("chain", 2 * 10**6)
    command = [DAGR, "export", "--format", "csv", "-o", "/dev/null"]
    assert run(*command).stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run(command, stderr=terminal, check=True)
    os.close(terminal)
    shown = os.read(screen, 1 << 16).decode()
    assert "Writing: " in shown and shown.endswith("\r\x1b[K")
