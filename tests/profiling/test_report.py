"""The figures and findings of reports: exact ones on synthetic traces, and then real programs."""

import random

import pytest
import synthetic as s
from harness import (
    BUILD,
    counts,
    dagr,
    one,
    only_process,
    play,
    report,
    rows,
    run,
    unless_sanitized,
)

MS = 10**6


def findings(process):
    return [(finding["kind"], finding["subject"]) for finding in process["findings"]]


def critical_names():
    return [row["name"] for row in rows() if row["critical"] == "1"]


def test_kernels_and_tags_have_exact_counts_totals_and_percentiles():
    trace, now = s.Trace(), 0
    durations = list(range(1, 201))
    random.Random(1).shuffle(durations)
    for duration in durations:
        trace.task("work", now, now, now + duration, tag="all/big" if duration > 150 else "all")
        now += duration
    trace.save()
    process = only_process()

    def figures(table, name):
        row = one(process[table], name=name)
        return [row[key] for key in ("count", "total_ns", "median_ns", "p99_ns")]

    assert figures("kernels", "work") == figures("tags", "all") == [200, 20100, 100, 198]
    assert figures("tags", "all/big") == [50, 8775, 175, 200]
    assert (process["tasks"], process["wall_ns"]) == (200, 20100)


def test_a_device_is_busy_while_any_stream_is_and_has_its_bandwidths():
    trace = s.Trace()
    on_gpu = {"device": "cuda:0", "place": s.ON_STREAM}
    trace.key("x", number=4000)
    trace.task("x", 0, 0, 1000, kind=s.UPLOAD, device="cuda:0", amount=4000)
    trace.task("left", 1, 1000, 4000, **on_gpu)
    trace.task("right", 2, 2000, 5000, stream=1, **on_gpu)
    trace.task("x", 3, 6000, 10000, kind=s.DOWNLOAD, device="cuda:0", amount=2000)
    trace.save()
    process = only_process()
    assert (
        one(process["devices"], name="cuda:0").items()
        >= {
            "busy_ns": 4000,
            "idle_ns": 6000,
            "bytes_in": 4000,
            "bytes_out": 2000,
            "in_bytes_per_second": 4e9,
            "out_bytes_per_second": 5e8,
        }.items()
    )
    assert one(process["buffers"], name="x")["bytes_moved"] == 6000


@pytest.mark.parametrize("seed", range(10))
def test_the_critical_path_of_a_random_graph_is_its_longest_chain(seed):
    dice, trace, now, longest = random.Random(seed), s.Trace(), 0, {}
    for _ in range(300):
        before = dice.sample(sorted(longest), min(len(longest), dice.randrange(4)))
        duration = dice.randrange(1, MS)
        follows = [(id, s.READ, f"from {id}") for id in before]
        id = trace.task(f"task {len(longest) + 1}", 0, now, now + duration, *follows)
        length, chain = max((longest[id] for id in before), default=(0, []))
        longest[id] = (length + duration, [*chain, id])
        now += duration
    trace.save()
    length, chain = max(longest.values())
    path = only_process()["critical_path"]
    assert (path["length_ns"], path["tasks"], path["program_ns"]) == (length, len(chain), 0)
    assert critical_names() == [f"task {id}" for id in chain]
    assert {link["name"] for link in path["links"]} == {f"from {id}" for id in chain[:-1]}


def test_waits_and_the_programs_own_time_are_on_the_path():
    trace = s.Trace(cores=1)
    for i, duration in enumerate([30, 50]):
        trace.task(f"first {duration}", 0, 30 * i, 30 * i + duration)
    trace.wait(0, 80)
    trace.task("second", 87, 90, 100)
    trace.save()
    path = only_process()["critical_path"]
    assert (path["length_ns"], path["tasks_ns"], path["program_ns"]) == (67, 60, 7)
    assert critical_names() == ["first 50", "second"]


def test_a_wait_that_gave_up_orders_nothing():
    trace = s.Trace()
    slow = trace.task("slow", 0, 0, 100)
    trace.wait(0, 90, slow, gave_up=True)
    trace.task("other", 90, 90, 120, on=2)
    trace.save()
    assert critical_names() == ["slow"]


def test_a_task_follows_the_one_that_submitted_it_only_that_far():
    trace = s.Trace()
    parent = trace.task("parent", 0, 10, 60, kind=s.HOST, device="host")
    trace.task("child", 30, 70, 170, (parent, s.PARENT, None), by=1, on=2)
    trace.save()
    path = only_process()["critical_path"]
    assert path["length_ns"] == path["tasks_ns"] == 120


def test_more_cores_help_independent_tasks_and_ranges_but_not_a_chain():
    independent, chain, ranges = s.Trace(), s.Trace(), s.Trace()
    for i in range(16):
        independent.task("work", 0, i // 2 * MS, (i // 2 + 1) * MS, on=1 + i % 2)
        follows = [(i, s.UPDATE, "x")] * (i > 0)
        chain.task("work", 0, i * MS, (i + 1) * MS, *follows)
        id = ranges.task("work", 0, i * MS, (i + 1) * MS, *follows, place=s.IN_SHARES, amount=100)
        for thread in (1, 2):
            ranges.share(id, i * MS, (i + 1) * MS, thread)
    for trace, twice, unlimited, found in [
        (independent, 2, 8, []),
        (chain, 1, 1, [("serial_buffer", "x")]),
        (ranges, 2, 50, []),
    ]:
        trace.save()
        process = only_process()
        assert process["speedup"] == {"twice_the_cores": twice, "unlimited_cores": unlimited}
        assert findings(process) == found


def test_a_chain_that_keeps_a_gpu_busy_is_healthy_unless_its_kernels_are_tiny():
    for duration, period, found in [(50000, 51000, []), (2000, 4500, [("too_fine", "step")])]:
        trace = s.Trace()
        for i in range(1200):
            follows = [(i, s.UPDATE, "x")] * (i > 0)
            start = i * period
            trace.task(
                "step", 0, start, start + duration, *follows, device="cuda:0", place=s.ON_STREAM
            )
        trace.save()
        assert findings(only_process()) == found


def test_a_buffer_that_goes_once_in_tiles_does_not_bounce():
    for size, found in [(10 * MS, [("transfers", "upload x")]), (MS, [("bouncing", "x")])]:
        trace = s.Trace()
        trace.key("x", number=size)
        for i in range(20):
            kind = s.DOWNLOAD if i % 2 else s.UPLOAD
            follows = [(i, s.TRANSFER, "x")] * (i > 0)
            trace.task(
                "x", 0, i * MS, (i + 1) * MS, *follows, kind=kind, device="cuda:0", amount=MS
            )
        trace.save()
        assert findings(only_process()) == found


def test_a_broadcast_does_not_bounce():
    trace = s.Trace()
    trace.key("x", number=MS)
    for i in range(8):
        kind, follows = (s.PEER_COPY, [(i, s.TRANSFER, "x")]) if i else (s.UPLOAD, [])
        trace.task("x", 0, i * MS, (i + 1) * MS, *follows, kind=kind, device=f"cuda:{i}", amount=MS)
    trace.save()
    assert [kind for kind, _ in findings(only_process())] == ["transfers"]


def test_a_mapping_counts_only_from_the_first_submit():
    for submitted, length, found in [(90 * MS, 10 * MS, []), (0, 100 * MS, [("mapping", "map x")])]:
        trace = s.Trace()
        mapping = trace.task("x", 0, 0, 90 * MS, kind=s.MAPPING, device=None, place=0)
        for thread in (1, 2):
            trace.task("work", submitted, 90 * MS, 100 * MS, (mapping, s.READ, "x"), on=thread)
        trace.save()
        process = only_process()
        assert (process["critical_path"]["length_ns"], findings(process)) == (length, found)


def test_a_thread_that_starts_late_is_not_blamed_for_the_time_before():
    trace = s.Trace(cores=8)
    for thread in range(1, 9):
        began = (thread - 1) * 10 * MS
        for i in range(10):
            trace.task("work", began, began + i * MS, began + (i + 1) * MS, by=thread, on=0)
        trace.wait(began, began + 10 * MS, on=thread)
    trace.save()
    path = only_process()["critical_path"]
    assert (path["length_ns"], path["program_ns"]) == (8 * MS, 0)


def test_more_cores_help_a_host_task_that_waits_for_its_own_tasks():
    trace = s.Trace()
    parent = trace.task("driver", 0, 0, 10 * MS, kind=s.HOST, device="host")
    for i in range(10):
        last = trace.task("work", 1, i * MS, (i + 1) * MS, (parent, s.PARENT, None), by=1, on=2)
    trace.wait(2, 10 * MS, last, on=1)
    trace.save()
    assert only_process()["speedup"]["unlimited_cores"] == pytest.approx(10, rel=0.001)


def test_a_long_path_with_no_one_cause_is_named_unless_it_is_on_the_host():
    for kind, device, found in [(s.KERNEL, "cpu", [("long_path", "giant")]), (s.HOST, "host", [])]:
        trace = s.Trace()
        trace.task("giant", 0, 0, 10 * MS, kind=kind, device=device)
        trace.save()
        assert findings(only_process()) == found


def test_a_comparison_does_not_hide_failures():
    play("chain", 10, trace="good.trace")
    play("tour", trace="bad.trace")
    printed = dagr("report", "good.trace", "bad.trace").stdout
    assert "After: Tasks that failed: 1. The first was 'faulty'." in printed
    assert "After: Tasks that were skipped or cancelled: 2." in printed


def test_two_traces_are_compared():
    for path, duration, extra in [("slow.trace", 4 * MS, "old"), ("fast.trace", MS, "new")]:
        trace = s.Trace()
        trace.task("work", 0, 0, duration)
        trace.task(extra, 0, 0, 5, on=2)
        trace.save(path)
    comparison = report("slow.trace", "fast.trace")
    assert comparison["speedup"] == 4
    assert [(row["name"], row["ratio"]) for row in comparison["kernels"]] == [
        ("work", 0.25),
        ("old", 0),
        ("new", None),
    ]
    assert (
        "fast.trace is 4.00 times as fast as" in dagr("report", "slow.trace", "fast.trace").stdout
    )
    assert (
        "slow.trace is 4.00 times as slow as" in dagr("report", "fast.trace", "slow.trace").stdout
    )


@pytest.mark.parametrize(
    ("scene", "found"),
    [
        ("healthy", []),
        ("healthy_ranges", []),
        ("serial_buffer", [("serial_buffer", "total")]),
        ("serial_commuting", [("serial_buffer", "total")]),
        ("serial_queue", [("serial_queue", "cpu")]),
        ("serial_waits", [("serial_waits", "wait for queue cpu")]),
        ("submitter", [("submitter", "")]),
        pytest.param(
            "too_fine", [("too_fine", "speck")], marks=unless_sanitized("no task is tiny")
        ),
    ],
)
def test_a_planted_bottleneck_is_found_and_no_other(scene, found):
    play(scene)
    assert findings(only_process()) == found


def test_a_buffer_that_bounces_is_found(device):
    play("bouncing", device)
    assert (("bouncing", "ball") in findings(only_process())) == (device != "cpu")


def test_the_known_path_of_a_real_program_is_found():
    play("diamond")
    assert critical_names() == ["split", "slow", "merge"]
    assert [link["name"] for link in only_process()["critical_path"]["links"]] == ["top", "right"]


@unless_sanitized("no task is tiny")
def test_the_histogram_example_goes_as_the_docs_say():
    results = set()
    for version, found in [(1, ["too_fine"]), (2, ["serial_buffer"]), (3, [])]:
        command = (BUILD / "examples/histogram", version)
        results.add(dagr("record", *command, env={"DAGR_THREADS": "2"}).stdout)
        assert [kind for kind, _ in findings(only_process())] == found
    (result,) = results
    assert result.startswith("samples: 8388608\n")


def test_the_cholesky_example_has_its_phases_tagged():
    run(
        BUILD / "examples/cholesky",
        "--device=cpu",
        "--size=512",
        "--tile=128",
        env={"DAGR_TRACE": "dagr.trace"},
    )
    tags = counts(only_process(), "tags")
    assert set(tags) == {"prepare", "factor", "check"} and tags["factor"] == 24
