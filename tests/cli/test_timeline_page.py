"""Drives the page of `--trace FILE.html` in Chromium."""
import re
import shutil
import subprocess

import pytest
from conftest import ROOT
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

FIRST_KERNEL, SECOND_KERNEL = [0x2f, 0x6f, 0xd0], [0x1d, 0x8a, 0x63]


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        browser.get(path.as_uri())

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def visible_nanoseconds(self):
        number, unit = self["range"].text.split()[:2]
        return float(number) * {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}[unit]

    def pixels_of(self, colour):
        """How many pixels of the canvas have that colour and are not dimmed, once it has been drawn."""
        return self.browser.execute_async_script("""
            const [colour, done] = arguments, canvas = document.getElementById("canvas");
            requestAnimationFrame(() => requestAnimationFrame(() => {
              const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
              let count = 0;
              for (let i = 0; i < data.length; i += 4)
                count += data[i + 3] > 120 && colour.every((part, k) => Math.abs(data[i + k] - part) < 3);
              done(count);
            }));""", colour)


@pytest.fixture(scope="module")
def chromium():
    if not shutil.which("chromedriver"):
        pytest.skip("this distribution has no Chromium")
    options = webdriver.ChromeOptions()
    # The sandbox cannot start in a container. No name resolves, so a page that needed the network would fail.
    for option in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1200,800",
                   "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(option)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options=options, service=Service("/usr/bin/chromedriver")) as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    yield chromium
    assert [line for line in chromium.get_log("browser") if line["level"] == "SEVERE"] == []


def test_zoom_search_and_details(clarify, tmp_path, browser):
    clarify.python("""
        program = cl.Program(context, '''kernel void first(global float* a) { a[get_global_id(0)] = 1; }
            kernel void second(global float* a) { a[get_global_id(0)] = pow(a[get_global_id(0)], 0.3f); }''').build()
        cells, first, second = cl.Buffer(context, 0, 4 << 22), program.first, program.second
        for _ in range(3):
            first(queue, (1 << 22,), None, cells)
            second(queue, (1 << 22,), (64,), cells).wait()
    """, "run", "--trace", tmp_path / "t.html")
    page = Page(browser, tmp_path / "t.html")
    whole = page.visible_nanoseconds()
    assert page.pixels_of(FIRST_KERNEL) > 0 and page.pixels_of(SECOND_KERNEL) > 0
    assert re.search(r"\nsecond 3 .*script.py:9\n", page["table"].text)

    page["zoom-in"].click()
    assert page.visible_nanoseconds() == pytest.approx(whole / 2, rel=0.02)
    ActionChains(browser).scroll_from_origin(ScrollOrigin.from_element(page["canvas"]), 0, -500).perform()
    page.pixels_of(FIRST_KERNEL)
    assert page.visible_nanoseconds() < whole / 4
    ActionChains(browser).send_keys("0").perform()
    assert page.visible_nanoseconds() == whole

    ActionChains(browser).send_keys("/", "SCRIPT.py:8").perform()
    assert page.pixels_of(FIRST_KERNEL) > 0 and page.pixels_of(SECOND_KERNEL) == 0
    page["search"].send_keys(Keys.CONTROL + "a", Keys.NULL, "no such thing", Keys.ENTER)
    assert page["matches"].text == "0 found" and page.pixels_of(FIRST_KERNEL) == 0

    browser.find_element("xpath", "//td/button[.='second']").click()
    assert page["matches"].text == "5 found"  # Two are its builds.
    page["search"].send_keys(Keys.SHIFT + Keys.ENTER)
    details = page["selection"].text
    assert page["matches"].text == "5 of 5" and page.pixels_of(SECOND_KERNEL) > 2000
    assert re.fullmatch(r"second · 4194304 work-items in groups of 64 · .* on the device.* · \S*script.py:9", details)

    # The match is the last bar of the last row, so a click at the right end hits it.
    size = page["canvas"].size
    ActionChains(browser).move_to_element_with_offset(page["canvas"], -550, 0).click().perform()
    assert page["selection"].text == "Nothing is selected."
    for x in range(size["width"] // 2 - 20, 0, -60):
        pointer = ActionChains(browser, duration=0)
        pointer.move_to_element_with_offset(page["canvas"], x, size["height"] // 2 - 16).perform()
        if page["tip"].is_displayed():
            break
    ActionChains(browser).click().perform()
    assert page["selection"].text == details == page["tip"].text.replace("\n", " · ")
    before = browser.execute_script("return view.from")
    ActionChains(browser).drag_and_drop_by_offset(page["canvas"], 400, 0).perform()
    assert browser.execute_script("return view.from") < before and page["selection"].text == details


def test_queues_are_in_order_and_a_call_is_named_once(clarify, tmp_path, browser):
    clarify.python("""
        kernel = cl.Program(context, "kernel void k(global int* a) { *a = 1; }").build().k
        for other in reversed([queue] + [cl.CommandQueue(context) for _ in range(10)]):
            kernel(other, (1,), None, cl.Buffer(context, 0, 4)).wait()
    """, "run", "--trace", tmp_path / "t.html")
    page = Page(browser, tmp_path / "t.html")
    rows = browser.execute_script("return model.processes[0].rows.map(row => row.name.split(' on ')[0])")
    assert rows == ["main thread"] + [f"queue {number}" for number in range(1, 12)]
    page["search"].send_keys("making", Keys.ENTER)
    assert re.match(r"making machine code: k · [\d.]+ \S+ · ", page["selection"].text)


def test_names_stay_text(clarify, tmp_path, browser):
    markup = "<!--<script></script><img src=x onerror=document.title=1>&amp;\"'"
    (tmp_path / "k.cl").write_text("kernel void größe(global int* a) { *a = 1; }")
    done = clarify.python(f"""
        kernel = cl.Program(context, open({str(tmp_path / "k.cl")!r}).read()).build().all_kernels()[0]
        exec(compile("kernel(queue, (1,), None, cl.Buffer(context, 0, 4)).wait()", "x" + {markup!r}, "exec"))
    """, "run", "--trace", tmp_path / "t.html")
    assert done.returncode == 0, done.stderr
    page = Page(browser, tmp_path / "t.html")
    assert f"x{markup}:1" in page["table"].text and "größe" in page["table"].text
    page["search"].send_keys("<img", Keys.ENTER)
    assert markup in page["selection"].text
    assert browser.find_elements("tag name", "img") == [] and browser.title.endswith("script.py")

    clarify("explain", "--trace", tmp_path / "empty.html", "true", markup)
    page = Page(browser, tmp_path / "empty.html")
    assert browser.title == page["command"].text == f"true {markup}" and "no OpenCL call" in page["title"].text


def test_million_commands(clarify, tmp_path, browser):
    (tmp_path / "main.c").write_text(f"""#include "{ROOT}/tests/rules/prelude.h"
        int main(void) {{ setUp();
            cl_kernel needle = build("kernel void k(global int* a) {{ *a = 2; }}");
            clSetKernelArg(needle, 0, sizeof buffer, &buffer);
            for (int i = 0; i < 1000000; ++i) {{
                clReleaseEvent(launch(kernel, 1, 1));
                if (i == 777777) clEnqueueTask(queue, needle, NO_EVENTS);
                if (i % 1000 == 0) clFinish(queue);
            }}
            clFinish(queue);
        }}""")
    subprocess.run(["cc", "-g", "-w", "main.c", "-lOpenCL"], cwd=tmp_path, check=True)
    clarify("run", "--trace", tmp_path / "t.html", tmp_path / "a.out")
    page = Page(browser, tmp_path / "t.html")
    # A frame draws about one bar for each pixel, however many commands there are.
    bars = browser.execute_script("""
        let count = 0;
        const {pen} = view, fillRect = pen.fillRect;
        pen.fillRect = (...all) => { ++count; fillRect.apply(pen, all); };
        view.draw();
        return count;""")
    assert 100 < bars < 10000
    page["search"].send_keys("NDRange")
    assert page["matches"].text == "1,000,000 found"
    page["search"].send_keys(Keys.CONTROL + "a", Keys.NULL, "clEnqueueTask", Keys.ENTER)
    assert page["matches"].text == "1 of 1" and re.match(r"k · .*main.c:7$", page["selection"].text)
    assert page.pixels_of(SECOND_KERNEL) > 0
