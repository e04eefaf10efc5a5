"""`hone report`, as Chromium shows it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from browser import CHROMIUM, Browser
from grid import write_product
from harness import SOURCE, hone, write_json
from recordings import replay, write_cache

HOSTILE = "</script><!--<script><img src=x onerror=document.title=1>"
CELLS = "#results tbody td:nth-child({})"
STATUS, TIME, FIRST_PARAMETER = (CELLS.format(column) for column in (2, 3, 4))
# Whether a canvas has a pixel in the page's colour of that name.
HAS_COLOUR = """{{
    const hex = getComputedStyle(e).getPropertyValue('--{}').trim();
    const pixels = new DataView(e.getContext('2d').getImageData(0, 0, e.width, e.height).data.buffer);
    for (let i = 0; i < pixels.byteLength; i += 4)
        if (pixels.getUint32(i) === parseInt(hex.slice(1) + 'ff', 16)) return true;
    return false;
}}"""


@pytest.fixture(scope="module")
def chromium():
    if not CHROMIUM:
        pytest.skip("chromium is not installed")
    with Browser() as opened:
        yield opened


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.errors == []
    assert chromium.requests == [Path("page.html").resolve().as_uri()]


def open_report(browser, store, **options):
    hone("report", store, "-o", "page.html")
    browser.open("page.html", **options)


def toy_time(unroll, block, mode):
    """The best is BLOCK=64 UNROLL=1 MODE=fast, with 1.01 ms; BLOCK matters most, then MODE."""
    return "RuntimeFailedConfig" if unroll == 50 else 1 + abs(block - 64) / 8 + unroll / 100 + 2 * (mode != "fast")


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    parameters = {"UNROLL": range(1, 51), "BLOCK": [128, 8, 16, 32, 64], "MODE": ["fast", "so slow"]}
    write_product(folder / "toy.json", parameters, toy_time)
    hone("tune", "--replay", folder / "toy.json", "-o", folder / "toy.h5")
    return folder / "toy.h5"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_winner_and_every_chart_are_drawn(browser, toy, scheme):
    open_report(browser, toy, scheme=scheme)
    assert browser.texts("#winner dd")[0] == "1.01 ms"
    assert browser.texts("#winner .chip") == ["UNROLL 1", "BLOCK 64", "MODE fast"]
    assert [title.rstrip("0123456789.%<") for title in browser.texts("#effects h3")] == ["BLOCK", "MODE", "UNROLL"]
    assert browser.texts("#failures summary")[0].startswith("10 crash with UNROLL == 50")
    for canvas, colour in (("#distribution", "accent"), ("#history", "best"), ("#ranks", "accent")):
        assert browser.on(canvas, HAS_COLOUR.format(colour)), canvas
    assert browser.on("#effects canvas", HAS_COLOUR.format("soft"))
    assert not browser.on("#ranks", HAS_COLOUR.format("bad"))
    red = int(browser.on("body", "getComputedStyle(e).backgroundColor").removeprefix("rgb(").split(",")[0])
    assert (red < 128) == (scheme == "dark")


def test_the_table_sorts_filters_and_scrolls(browser, toy):
    open_report(browser, toy)
    assert browser.texts(TIME)[:2] == ["1.01 ms", "1.02 ms"]
    browser.click("#results th:nth-child(3) button")
    assert browser.texts(TIME)[0] == "11.5 ms"
    browser.on("#viewport", "e.scrollTop = e.scrollHeight")
    browser.settle()
    assert browser.texts(TIME)[-11:] == ["1.01 ms", *[""] * 10]
    assert len(browser.texts(TIME)) < 20
    browser.click("#results th:nth-child(4) button")
    browser.fill("#filter", "BLOCK=8 MODE=fast UNROLL>=9")
    assert browser.texts(FIRST_PARAMETER)[:3] == ["9", "10", "11"]

    for words, count in {"crash": 10, 'MODE="so slow" status!=ok': 5, "time_ms < 1.045": 4, "absent=1": 0}.items():
        browser.fill("#filter", words)
        assert browser.texts("#shown") == [f"{count} of 500"], words

    browser.fill("select[name=y]", "MODE")
    browser.click("#heat", across=0.72, down=0.3)
    assert browser.on("#filter", "e.value") == 'BLOCK=64 MODE="so slow"'
    assert browser.texts("#shown") == ["50 of 500"]
    browser.click(STATUS)
    assert browser.texts("#chosen .chip") == ["UNROLL 1", "BLOCK 64", "MODE so slow"]


def test_names_values_and_logs_stay_text(browser):
    write_product("toy.json", {HOSTILE: [HOSTILE, "b"], "B": [1, 2]}, lambda a, b: b + (a == "b"), device=HOSTILE)
    hone("tune", "--replay", "toy.json", "-o", "toy.h5")
    open_report(browser, "toy.h5")
    assert browser.texts("#winner .chip")[0] == f"{HOSTILE} {HOSTILE}"
    assert browser.texts("#winner-title")[0].endswith(HOSTILE)
    assert browser.texts(FIRST_PARAMETER)[0] == HOSTILE
    assert browser.texts("img") == []


def test_workloads_have_a_selector_and_failures_their_log(browser):
    Path("k.c").write_text(f"#if A == 2\n#error {HOSTILE}\n#endif\nvoid k(int *y) {{ *y = K; }}\n")
    axes = [{"Name": "K", "Kind": "Constant", "Values": [5, 6]}, {"Name": "N", "Kind": "Runtime", "Values": [1, 2]}]
    kernel = {"Language": "C", "KernelFile": "k.c", "KernelName": "k"}
    arguments = [{"Name": "y", "Type": "int32", "Size": "N", "FillValue": 0}]
    problem = {
        "ConfigurationSpace": {"TuningParameters": [{"Name": "A", "Values": [1, 2]}]},
        "KernelSpecification": {**kernel, "Arguments": arguments},
        "Workloads": axes,
    }
    hone("tune", write_json("k.json", problem), "--no-verify")
    open_report(browser, "k.h5")
    assert not browser.on("#unchecked", "e.hidden")
    browser.click("#ranks")
    waiting = re.search(r"waiting (.*)", browser.texts("#tip")[0])[1]
    assert re.search(rf"waiting +{waiting}", hone("show", "k.h5").stdout)
    assert HOSTILE in browser.texts("#failures .log")[0]
    assert browser.texts("img") == []
    browser.click("#winners tbody tr:nth-child(2) button")
    assert "for K=6" in browser.texts("#winner-title")[0]
    browser.fill("select[name=N]", "1")
    browser.click(STATUS)
    assert browser.texts("#chosen .command") == ["hone run k.json --no-verify --set A=1 --set K=6 --set N=1"]


def test_a_sweep_without_a_winner_says_so(browser):
    write_product("toy.json", {"A": [1, 2], "B": [1, 2]}, lambda a, b: "RuntimeFailedConfig")
    hone("tune", "--replay", "toy.json", "-o", "toy.h5", code=1)
    open_report(browser, "toy.h5", width=400)
    assert browser.texts("#winner-title") == ["No winner"]
    assert browser.texts(STATUS) == ["crash"] * 4
    assert browser.on("html", "e.scrollWidth <= e.clientWidth")


def test_two_stores_are_compared_above_the_new_ones_report(browser, toy):
    def new_time(mode, block, unroll):
        return "CompilationFailedConfig" if block == 8 else toy_time(unroll, block, "fast") * 1.5 * unroll

    parameters = {"MODE": ["fast", "so slow", HOSTILE], "BLOCK": [8, 64], "UNROLL": [1, 2]}
    write_product("new.json", parameters, new_time)
    hone("tune", "--replay", "new.json", "-o", "new.h5")
    hone("report", toy, "new.h5", "-o", "page.html")
    browser.open("page.html", width=400)
    assert browser.texts("#comparison dd") == ["50% slower"]
    assert browser.texts("#winner dd")[0] == "1.52 ms"
    assert f"MODE has gained the value {HOSTILE}" in browser.texts("#comparison li")
    assert browser.texts("#status-changes summary b") == ["4 from ok to compile_error"]
    assert browser.texts("#moves-note")[0].startswith("4 configurations ran in both: 1 faster, 3 slower")
    assert all(browser.on("#moves-chart", HAS_COLOUR.format(colour)) for colour in ("best", "bad"))
    assert browser.on("html", "e.scrollWidth <= e.clientWidth")


def test_it_replaces_only_a_report(toy):
    hone("report", toy, "-o", "page.html")
    hone("report", toy, "-o", "page.html")
    assert Path("page.html").read_text() == hone("report", toy).stdout
    Path("mine.html").write_text("<p>mine")
    hone("report", toy, "-o", "mine.html", code=2)
    assert Path("mine.html").read_text() == "<p>mine"


@pytest.mark.skipif(not shutil.which("tsc"), reason="TypeScript is not installed")
def test_the_script_agrees_with_its_types():
    checked = subprocess.run(["tsc", "-p", SOURCE / "io/report/page/jsconfig.json"], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


def test_the_front_is_drawn_and_a_member_can_be_chosen(browser):
    entries = {
        x: {"time": time, HOSTILE: error} for x, time, error in [(1, 1, 0.5), (2, 2, 1e-4), (3, 3, 1), (4, 4, 0)]
    }
    recording = write_cache("r.json", entries, objective=["time", HOSTILE], objective_higher_is_better=False)
    open_report(browser, replay(recording))
    assert browser.texts("#front-table th") == ["time_ms", HOSTILE, "differs in"]
    assert browser.texts("#front-table button") == ["x=1", "x=2", "x=4"]
    assert browser.on("#front-plot", HAS_COLOUR.format("best"))
    browser.click("#front-table tr:nth-child(2) button")
    assert browser.texts("#front-chosen .chip") == ["x 2"]
    browser.click("#front-plot", 0.95, 0.86)
    assert browser.texts("#front-chosen .chip") == ["x 4"]
