"""Each format, read by the tool that it is for."""

import json
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
import synthetic as s
from harness import AWKWARD_NAMES, dagr, edges, only_process, perfetto, play, rows, run

TASK_ID = {
    "perfetto": "extract_arg({}.arg_set_id, 'debug.id')",
    "chrome": "extract_arg({}.arg_set_id, 'args.id')",
}
ERRORS = "select name || ' ' || value from stats where value and severity != 'info'"


@pytest.fixture(params=TASK_ID)
def viewer(request):
    return request.param


def query(viewer, *queries):
    dagr("export", "--format", viewer, "-o", "exported")
    errors, *results = perfetto("exported", ERRORS, *queries)
    assert errors == []
    return results


def assert_slices_and_flows_match_the_trace(viewer):
    table, id = rows(), TASK_ID[viewer].format
    slices, flows, unended = query(
        viewer,
        f"select category || ' ' || ifnull({id('slice')}, '') from slice",
        f"select {id('a')} || ' ' || {id('b')} from flow "
        "join slice a on a.id = slice_out join slice b on b.id = slice_in",
        "select name from slice where dur < 0",
    )
    shares = Counter(row["id"] for row in table if row["kind"] == "share")
    expected = Counter()
    for row in table:
        if row["status"]:
            expected[f"{row['kind']} {row['id']}"] += shares[row["id"]] or 1
        elif row["kind"] != "share":
            expected[f"{row['kind']} "] += 1
    assert Counter(slices) == expected
    assert sorted(flows) == sorted({f"{id} {row['id']}" for row in table for id, _ in edges(row)})
    assert flows and unended == []


def test_every_slice_and_dependency_arrives(viewer, device):
    play("tour", device)
    assert_slices_and_flows_match_the_trace(viewer)


def test_so_do_those_of_tiny_tasks(viewer):
    play("chain", 5000)
    assert_slices_and_flows_match_the_trace(viewer)


def test_threads_and_streams_have_tracks_with_exact_times(viewer):
    trace = s.Trace()
    first = trace.task("on thread", 0, 1000, 3001)
    trace.task(
        "on stream",
        1,
        4000,
        9002,
        (first, s.READ, "x"),
        device="cuda:0",
        place=s.ON_STREAM,
        stream=3,
    )
    trace.save()
    origin = s.ORIGIN if viewer == "perfetto" else 0
    (slices,) = query(
        viewer,
        "select printf('%s|%s|%d|%d', slice.name, coalesce(thread.name, track.name), "
        f"ts - {origin}, dur) from slice join track on track.id = track_id "
        "left join thread_track on thread_track.id = track_id "
        "left join thread using (utid) order by ts",
    )
    assert slices == ["on thread|thread 101|1000|2001", "on stream|cuda:0 stream 3|4000|5002"]


def test_slices_that_overlap_without_nesting_keep_their_times(viewer):
    trace = s.Trace()
    for i in range(3):
        trace.task(
            f"m{i}", 0, 10000 * (i + 1), 10000 * (i + 5), kind=s.MAPPING, device=None, place=0
        )
    trace.save()
    assert query(viewer, "select name || ' ' || dur from slice order by ts") == [
        ["map m0 40000", "map m1 40000", "map m2 40000"]
    ]


def render_dot():
    dagr("export", "-o", "graph.DOT")
    result = run("dot", "-Tsvg", "graph.DOT")
    assert result.stderr == ""
    drawn = {"node": [], "edge": []}
    for group in ElementTree.fromstring(result.stdout).iterfind(".//{*}g/{*}g"):
        drawn[group.get("class")].append(group.find("{*}text").text)
    return drawn


def test_graphviz_draws_every_task_and_labels_every_edge(device):
    play("tour", device)
    table, drawn = rows(), render_dot()
    assert len(drawn["node"]) == sum(bool(row["status"]) for row in table)
    assert {"produce", "early", "range", "barrier", "map a"} <= set(drawn["node"])
    assert Counter(drawn["edge"]) == Counter(cause for row in table for _, cause in edges(row))


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_stay_text(name):
    play("named", name)
    process = only_process()
    assert process["kernels"][0]["name"] == process["tags"][0]["name"] == name
    kernels = "select distinct name from slice where category = 'kernel'"
    assert query("perfetto", kernels) == query("chrome", kernels) == [[name]]
    assert json.loads(Path("exported").read_text())["traceEvents"]

    task = rows()[0]
    assert task["name"] == task["queue"] == task["tag"] == "'" * name.startswith("=") + name

    visible = name.replace("\n", "\\u000a").replace("\x1b", "\\u001b")
    drawn = render_dot()
    assert set(drawn["node"]) == {visible} and set(drawn["edge"]) == {f"update {visible}"}
    printed = dagr("report").stdout
    assert visible in printed and "\x1b" not in printed


def test_bytes_that_are_not_utf8_and_endless_names_are_tamed():
    play("named", b"caf\xe9" + b"x" * 100000)
    assert only_process()["kernels"][0]["name"] == "caf\ufffd" + "x" * 4092
    assert render_dot()["node"][0].endswith("x...")
