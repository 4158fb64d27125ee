"""The HTML page, in headless Chromium."""

import shutil
from pathlib import Path

import pytest
import synthetic as s
from harness import AWKWARD_NAMES, dagr, play, unless_sanitized
from playwright.sync_api import expect, sync_playwright

MS = 10**6
GUTTER, AXIS, ROW = 170, 22, 20
RED = [217, 45, 32]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_report(browser):
    page, surprises = browser.new_page(viewport={"width": 1200, "height": 900}), []
    page.on("pageerror", lambda error: surprises.append(error))
    page.on("dialog", lambda dialog: surprises.append(dialog))
    page.on("request", lambda request: request.is_navigation_request() or surprises.append(request))

    def open_it(*traces):
        dagr("report", *traces, "--html", "report.html")
        page.goto(Path("report.html").resolve().as_uri())
        return page

    yield open_it
    page.close()
    assert surprises == []


def point(page, row, fraction):
    """On the canvas, that far across the timeline."""
    width = page.locator("canvas").bounding_box()["width"] - GUTTER - 8
    return {"x": GUTTER + fraction * width, "y": AXIS + (row + 0.5) * ROW}


def colour_under_slice(page, row, fraction):
    read = """({x, y}) => {
        timelines[0].draw();
        return [...timelines[0].canvas.getContext('2d').getImageData(x, y + 7, 1, 1).data];
    }"""
    return page.evaluate(read, point(page, row, fraction))


@pytest.fixture
def page(open_report):
    """Its rows: the critical path, a thread with `long` and `last`, and one with `short`."""
    trace = s.Trace()
    long = trace.task("long", 0, 0, 80 * MS, tag="phase")
    trace.task("short", 0, 10 * MS, 30 * MS, on=2)
    trace.task("last", 0, 80 * MS, 100 * MS, (long, s.READ, "x"))
    trace.save()
    return open_report()


def test_it_has_the_summary_and_the_tables(page):
    expect(page.locator("h1")).to_have_text("synthetic (pid 100): 3 Dagr tasks in 100 ms")
    kernels = page.locator("section", has_text="Kernels").locator("tr").nth(1).locator("td")
    expect(kernels).to_have_text(["long", "cpu", "1", "80.0 ms", "80.0 ms", "80.0 ms"])
    expect(page.locator("h2", has_text="On the critical path")).to_be_visible()


def test_the_critical_path_is_marked_and_the_rest_can_be_dimmed(page):
    for row, fraction in [(0, 0.5), (0, 0.95), (1, 0.5)]:
        assert colour_under_slice(page, row, fraction) == [*RED, 255]
    *colour, opacity = colour_under_slice(page, 2, 0.25)
    assert colour != RED and opacity == 255
    assert colour_under_slice(page, 2, 0.55)[3] == 0
    page.get_by_label("Dim all but").check()
    assert colour_under_slice(page, 2, 0.25)[3] < 100
    assert colour_under_slice(page, 1, 0.5)[3] == 255


def test_pointing_describes_a_task(page):
    page.locator("canvas").hover(position=point(page, 1, 0.5))
    for words in ("long", "80 ms", "kernel 1 on cpu", "tag phase", "on the critical path"):
        expect(page.locator(".tooltip")).to_contain_text(words)
    page.locator("canvas").hover(position=point(page, 2, 0.5))
    expect(page.locator(".tooltip")).to_be_hidden()


def test_it_zooms_and_pans(page):
    canvas, extent = page.locator("canvas"), page.locator("output")
    expect(extent).to_have_text("100 ms in view")
    canvas.dblclick(position=point(page, 2, 0.2))
    expect(extent).to_have_text("40 ms in view")
    page.get_by_text("Reset").click()
    canvas.hover(position=point(page, 1, 0.9))
    page.mouse.wheel(0, -1000)
    expect(extent).to_have_text("4.98 ms in view")
    canvas.hover(position=point(page, 1, 0.1))
    expect(page.locator(".tooltip")).to_contain_text("last")
    for _ in range(2):
        canvas.drag_to(
            canvas, source_position=point(page, 1, 0.1), target_position=point(page, 1, 0.9)
        )
    canvas.hover(position=point(page, 1, 0.1))
    expect(page.locator(".tooltip")).to_contain_text("long")


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_stay_text(open_report, name):
    play("named", name)
    page = open_report()
    visible = name.replace("\n", "\\u000a").replace("\x1b", "\\u001b")
    expect(page.locator("td").first).to_have_text(visible)
    assert visible in page.evaluate("timelines[0].data.styles.map(style => style.name)")
    expect(page.locator("img")).to_have_count(0)


def test_a_comparison_is_a_page_too(open_report):
    play("chain", 10)
    expect(open_report("dagr.trace", "dagr.trace").locator("h1")).to_contain_text("1.00 times")


@unless_sanitized("a million tasks take too long")
def test_a_frame_of_a_million_tasks_draws_a_few_shapes_for_each_pixel(open_report):
    play("chain", 10**6)
    page = open_report()
    count_shapes = """(zoom) => {
        const [timeline] = timelines, pen = timeline.canvas.getContext('2d');
        let shapes = 0;
        pen.fillRect = () => shapes++;
        timeline.reset();
        timeline.zoom(zoom);
        timeline.draw();
        return shapes / timeline.rows.length / timeline.canvas.width;
    }"""
    assert page.evaluate("timelines[0].rows.reduce((sum, row) => sum + row.count, 0)") > 10**6
    shapes = [page.evaluate(count_shapes, zoom) for zoom in (1, 0.1, 0.01, 0.001, 0.00001)]
    assert 0.1 < max(shapes) < 4
