"""The page in Debian's Chromium, from a file and with no network."""

import json
import re
import shutil

import fake_training
import pytest
from fake_nvml import Gpu

import made_runs
from bench_tools import by_limit

pytestmark = pytest.mark.heavy

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
PLOT_LEFT, PLOT_RIGHT = 64, 8
FIRST_COLOUR = {"light": [0, 114, 178], "dark": [61, 155, 224]}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium")
    assert path, "chromium is missing: run scripts/test --all"
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=offline)


@pytest.fixture
def visit(browser):
    """Opens a file. Any error, or any request for something else, fails the test."""
    contexts, faults = [], []

    def open_file(path, **options):
        options = {"viewport": {"width": 1200, "height": 900}, **options}
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request))
        page.goto(path.as_uri())
        return page

    yield open_file
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def show(joules, visit, tmp_path):
    def open_report(recording, **options):
        joules("report", recording, "--html", "page.html")
        return visit(tmp_path / "page.html", **options)

    return open_report


def canvas(page, label):
    return page.get_by_role("img", name=label, exact=True)


def spot(chart, across, down=0.5):
    """The place that is these shares of the way across a chart's plot, and down it."""
    chart.evaluate("canvas => canvas.scrollIntoView({block: 'center'})")
    settle(chart.page)
    box = chart.bounding_box()
    x = box["x"] + PLOT_LEFT + across * (box["width"] - PLOT_LEFT - PLOT_RIGHT)
    return x, box["y"] + down * box["height"]


def settle(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def tooltip(chart, across, down=0.5):
    chart.page.mouse.move(*spot(chart, across, down))
    return chart.page.locator(".tooltip").inner_text()


def shown_range(page):
    settle(page)
    text = page.locator(".toolbar output").inner_text()
    return [float(number) for number in re.findall(r"[\d.]+", text)]


def count_pixels(chart, colour):
    settle(chart.page)
    return chart.evaluate(
        """(canvas, colour) => {
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            const {data} = copy.getImageData(0, 0, canvas.width, canvas.height);
            const matches = (i) => colour.every((part, j) => Math.abs(data[i + j] - part) < 6);
            return data.filter((alpha, i) => i % 4 === 3 && alpha > 128 && matches(i - 3)).length;
        }""",
        colour,
    )


def test_hovering_gives_values_windows_and_throttling(show, tmp_path):
    page = show(made_runs.short_run(tmp_path), locale="de-DE", timezone_id="Asia/Tokyo")
    text = tooltip(canvas(page, "Power per device"), 33.5 / 60)
    assert re.match(r"33\.\d s · 2026-01-05 12:00:33 UTC · train\n", text)
    assert re.search(r"nvidia:2\t4[23]\d W\t.*throttled 100%: sw_thermal_slowdown", text)
    assert text.count("throttled") == 1
    assert "nvidia:2\t1230 MHz" in tooltip(canvas(page, "Clock"), 33.5 / 60)
    assert re.search(r"Total\t2\.[23]\d? kW", tooltip(canvas(page, "Total power"), 33.5 / 60))
    assert "23.0 s to 36.0 s" in tooltip(canvas(page, "Windows"), 33.5 / 60)
    page.mouse.move(1, 1)
    assert page.locator(".tooltip").is_hidden()


def test_zooming_moves_every_chart(show, tmp_path):
    page = show(made_runs.short_run(tmp_path))
    power = canvas(page, "Power per device")
    page.mouse.move(*spot(power, 0.5))
    page.mouse.down()
    page.mouse.move(*spot(power, 0.7), steps=3)
    page.mouse.up()
    assert shown_range(page) == pytest.approx([30, 42], abs=0.2)
    assert "nvidia:2\t1230 MHz" in tooltip(canvas(page, "Clock"), 0.1)
    page.get_by_label("Later").click()
    assert shown_range(page) == pytest.approx([36, 48], abs=0.2)
    page.get_by_label("Zoom in").press("Enter")
    assert shown_range(page) == pytest.approx([39, 45], abs=0.2)
    page.mouse.dblclick(*spot(power, 0.5))
    assert shown_range(page) == []
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.locator(".toolbar output", has_text=" s to ").wait_for()
    assert sum(shown_range(page)) == pytest.approx(60, abs=0.5)


@pytest.mark.parametrize(("system", "other"), [("light", "dark"), ("dark", "light")])
def test_the_theme_follows_the_system_and_then_the_button(show, tmp_path, system, other):
    page = show(made_runs.short_run(tmp_path), color_scheme=system)
    power = canvas(page, "Power per device")
    assert count_pixels(power, FIRST_COLOUR[system]) > 500
    page.get_by_role("button", name=other).click()
    assert count_pixels(power, FIRST_COLOUR[other]) > 500
    assert count_pixels(power, FIRST_COLOUR[system]) == 0
    page.locator("tr", has_text="nvidia:1").click()
    assert count_pixels(power, FIRST_COLOUR[other]) == 0, "picking a device fades the others"


def test_a_phone_fits_it_and_can_touch_and_pinch(show, tmp_path):
    page = show(made_runs.short_run(tmp_path), **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    x, y = spot(canvas(page, "Power per device"), 0.55)
    page.touchscreen.tap(x, y)
    assert "sw_thermal_slowdown" in page.locator(".tooltip").inner_text()
    box = page.locator(".tooltip").bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= 360

    session = page.context.new_cdp_session(page)
    for kind, spread in (("touchStart", 30), ("touchMove", 60), ("touchMove", 90), ("touchEnd", 0)):
        fingers = [{"x": x + side * spread, "y": y, "id": 1 + side} for side in (-1, 1) if spread]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    low, high = shown_range(page)
    assert (high - low, (low + high) / 2) == pytest.approx((20, 32), abs=1)


def test_one_reading_in_a_day_can_be_found_on_a_phone(show, tmp_path):
    power = canvas(show(made_runs.day_run(tmp_path), **PHONE), "Power per device")
    assert any(
        "to 905 W" in tooltip(power, (50_000 + 150 * nudge) / 86_400) for nudge in (-1, 0, 1)
    )
    assert "nvidia:3\tunknown" in tooltip(power, 66_600 / 86_400)


def test_a_straggler_among_a_thousand_hosts_can_be_found(show, tmp_path):
    page = show(made_runs.cluster_run(tmp_path / "job", gpus=1))
    power, heat = canvas(page, "Power per device"), canvas(page, "Power per device, a row each")
    assert "to 880 W" in tooltip(power, 990 / 3000)
    x, top = spot(heat, 0.7, 0)
    page.mouse.click(x, top + 30 + 340 * 0.501)
    assert re.search(r"node0501\t1[012]\d W", tooltip(power, 0.7))
    assert "node0501\t1830 MHz" in tooltip(canvas(page, "Clock"), 0.7)

    first_host = page.locator("#hosts td").first
    page.locator("#hosts").get_by_role("button", name="Device peak").click()
    assert first_host.inner_text() == "node0500"
    page.locator("#hosts").get_by_role("button", name="Energy").dblclick()
    assert first_host.inner_text() == "node0501"


def test_names_stay_text(show, tmp_path):
    for name, shown in made_runs.AWKWARD_NAMES:
        page = show(made_runs.awkward_run(tmp_path / "job", name), **PHONE)
        assert page.locator("#windows td").first.text_content() == shown
        assert shown.strip() in tooltip(canvas(page, "Windows"), 0.5)
        assert page.locator("b").count() == 0
        page.close()


def test_a_bar_shows_a_names_share_and_picks_it(show, tmp_path):
    page = show(made_runs.short_run(tmp_path))
    row = page.locator('#shares [data-pick="train"]')
    bar, track = (row.locator(part).bounding_box()["width"] for part in (".bar", ".track"))
    share_percent = float(row.locator(".share").inner_text().rstrip("%"))
    assert 100 * bar / track == pytest.approx(share_percent, abs=1)
    row.click()
    settle(page)
    assert page.locator("#windows .picked td").first.inner_text() == "train"


def test_sorting_keeps_a_name_under_its_parent(show, tmp_path):
    page = show(made_runs.short_run(tmp_path))
    rows = page.locator("#windows tr[data-pick]")
    rows.nth(1).evaluate("row => row.style.setProperty('--depth', 1)")
    page.locator("#windows").get_by_role("button", name="Energy").click()
    names = rows.locator("td:first-child").all_inner_texts()
    assert names == ["validate", "load data", "train"]


def test_the_figures_need_no_script(show, tmp_path):
    page = show(made_runs.short_run(tmp_path), java_script_enabled=False)
    assert "kJ" in page.locator(".value").first.inner_text()
    assert page.locator("#channels tbody tr").count() == 4
    assert page.locator("#shares .bar").first.is_visible()


def test_a_run_too_short_to_draw_still_opens(joules, visit, nvml, tmp_path):
    nvml(Gpu())
    joules("run", "--html", "page.html", "true")
    assert "J" in visit(tmp_path / "page.html").locator(".value").first.inner_text()


@pytest.fixture
def points(joules, visit, tmp_path):
    """Draws a series in a chart of points, as a sweep's page does."""

    def draw(unit, x_unit, **series):
        data = json.dumps({"name": "mean", "colour": 0, **series})
        figure = (
            f'<figure data-type="points" data-unit="{unit}" data-x-title="Limit" '
            f'data-x-unit="{x_unit}"><figcaption><h3>Points</h3></figcaption>'
            f'<script type="application/json">{data}</script></figure></main>'
        )
        page = joules("report", made_runs.short_run(tmp_path), "--html", "-").stdout
        (tmp_path / "page.html").write_text(page.replace("</main>", figure))
        return canvas(visit(tmp_path / "page.html"), "Points")

    return draw


def drawn_texts(chart):
    """What a redraw writes to the left of the plot, and what it writes elsewhere."""
    texts = chart.evaluate(
        """(canvas) => {
            const texts = [];
            canvas.getContext("2d").fillText = (text, x) => texts.push([text, x]);
            dispatchEvent(new Event("beforeprint"));
            return texts;
        }"""
    )
    return [text for text, x in texts if x < PLOT_LEFT], [t for t, x in texts if x >= PLOT_LEFT]


def test_a_chart_of_points(points):
    bars = {"low": [5100, 4050, 4200, None], "high": [5300, 4150, 4400, None]}
    chart = points("J", "W", x=[150, 200, 250, 300], mean=[5200, 4100, 4300, None], **bars)
    assert " ".join(tooltip(chart, 0.45).split()) == "Limit 200 W mean 4.1 kJ 4.05 kJ to 4.15 kJ"
    assert count_pixels(chart, FIRST_COLOUR["light"]) > 500


@pytest.mark.parametrize(
    ("unit", "values", "ends"),
    [
        ("/s", [1e10, 7e10], ["10", "70 G/s"]),
        ("J", [1e-11, 7e-11], ["10", "70 pJ"]),
        ("s", [1000, 7000], ["1000", "7000 s"]),
        ("%", [0, 0], ["0.0", "0.2 %"]),
    ],
)
def test_axes_stay_short_for_work_of_any_size(points, unit, values, ends):
    scale, across = drawn_texts(points(unit, "s", x=[2e-8, 3e-8], mean=values))
    assert [scale[0], scale[-1]] == ends
    assert [across[0], across[-1]] == ["20 ns", "30 ns"]


def test_a_sweep_names_the_limit_of_each_point(joules, nvml, visit, tmp_path):
    workload = by_limit(nvml(Gpu("A100")), {200: 1.5, 400: 0.3})
    joules("bench", "--power-limits", "200,400", "--runs", 1, "--html", "page.html", *workload)
    page = visit(tmp_path / "page.html")
    assert tooltip(canvas(page, "Energy"), 0.1).startswith("Power limit 200 W")
    assert " at 400 W" in tooltip(canvas(page, "Energy against time"), 0.1)
    phone = visit(tmp_path / "page.html", **PHONE)
    assert phone.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.calm
@pytest.mark.clock_speed(4)
def test_variants_and_tuning_have_their_charts(joules, nvml, python, visit, tmp_path):
    nvml(fake_training.gpu())
    words = ("--param", "n=10,20", "--clocks", "900,1500", "-r", 1, "--html", "sweep.html")
    joules("bench", *words, *fake_training.command(("memory", "{n}")))
    frontier = canvas(visit(tmp_path / "sweep.html"), "Energy against time")
    assert " at n=10 at 1500 MHz" in tooltip(frontier, 0.01)
    words = ("--tune", "energy", "--window", "step", "--html", "run.html")
    # Enough for the longest warm-up and a trial, as on a busy machine.
    joules("run", *words, *fake_training.command(("memory", 450)))
    page = visit(tmp_path / "run.html", **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    trials = canvas(visit(tmp_path / "run.html"), "Energy against the default")
    assert tooltip(trials, 0.99).startswith("Clock lock 1")
