"""What VTune and Nsight are told, through the real ittapi and NVTX (scenario 30)."""

import os
from collections import Counter, defaultdict, namedtuple

import pytest
from harness import PROGRAMS, SCENES, run

SPY = PROGRAMS / "libspy.so"
VARIABLES = {"itt": "INTEL_LIBITTNOTIFY64", "nvtx": "NVTX_INJECTION64_PATH"}
Call = namedtuple("Call", "interface call thread domain id name")
Span = namedtuple("Span", "name id thread domain around")

# CI must have it.
pytestmark = pytest.mark.skipif(
    not SPY.exists() and not os.environ.get("CI"), reason="this build has no DAGR_TAGGING"
)


@pytest.fixture(params=VARIABLES)
def interface(request):
    return request.param


def watch(interface, *scene, level=""):
    result = run(SCENES, *scene, env={VARIABLES[interface]: SPY, "DAGR_ITT_TASK_LEVEL": str(level)})
    lines = (line.split("\t") for line in result.stderr.splitlines())
    return [Call(*line) for line in lines if line[0] == interface], result.stdout


def spans_in(calls):
    """Checks that begins and ends balance on every thread."""
    stacks, spans = defaultdict(list), []
    for call in calls:
        stack = stacks[call.thread]
        if call.call == "begin":
            around = [outer.name for outer in stack]
            spans.append(Span(call.name, int(call.id), call.thread, call.domain, around))
            stack.append(call)
        elif call.call == "end":
            assert stack.pop().domain == call.domain
    assert not any(stacks.values())
    return spans


def test_level_0_says_nothing(interface):
    assert watch(interface, "tour", level=0)[0] == []


@pytest.mark.parametrize("level", [1, 2, ""])
def test_a_task_has_a_span_and_a_range_one_for_each_thread_at_level_2(interface, device, level):
    calls, printed = watch(interface, "tour", device, level=level)
    tasks = [span for span in spans_in(calls) if span.id and span.name not in ("fill", "copy")]
    names = [
        "produce",
        "consume",
        "parent",
        "child",
        "early",
        "built",
        "late",
        "first",
        "second",
        "faulty",
        "range",
    ]
    names += ["range"] * (level != 1) + ["upload", "download"] * (device != "cpu")
    assert Counter(span.name for span in tasks) == Counter(names)
    assert {span.domain for span in tasks} == {"dagr::execute"}
    assert len({span.id for span in tasks}) == len(set(names))
    assert len({span.thread for span in tasks if span.name == "range"}) == 1 + (level != 1)
    for name, id, *_ in map(str.split, printed.splitlines()):
        assert [span.id for span in tasks if span.name == name] == [int(id)]


def test_tags_surround_a_task_wherever_it_runs(interface, device):
    around = {span.name: span.around for span in spans_in(watch(interface, "tour", device)[0])}
    assert around["produce"] == around["parent"] == ["outer"]
    assert around["consume"] == ["outer", "inner"]
    assert around["child"] == ["outer", "deeper"]
    assert around["abandoned"] == ["faulty"]
    assert around["late"] == []


def test_builds_have_a_domain_of_their_own(interface, device):
    spans = spans_in(watch(interface, "tour", device)[0])
    builds = [span.name for span in spans if span.domain == "dagr::create"]
    assert builds == ["built"] * (device != "cpu")


def test_a_name_is_made_once_however_many_tasks_have_it(interface):
    calls, _ = watch(interface, "chain", 3000)
    assert len(spans_in(calls)) == 3000
    assert [call.name for call in calls if call.call == "name"].count("link") == 1


def test_an_id_is_created_before_its_spans_and_destroyed_after(device):
    lives = defaultdict(list)
    for call in watch("itt", "tour", device)[0]:
        lives[call.id].append(call.call)
    del lives["0"]
    assert len(lives) > 10
    for first, *middle, last in lives.values():
        assert (first, last) == ("create", "destroy") and set(middle) <= {"begin"}
