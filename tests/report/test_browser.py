"""The reports in headless Chromium."""

import shutil

import pytest
from command_line import summary_of
from pytest import approx
from town import town, troubled_town

import equilearn as el
from equilearn.report.notebook import notebook_html
from equilearn.report.page import write_report
from equilearn.scenarios.scenario import Scenario

pytestmark = pytest.mark.slow

DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 375, "height": 740}
QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
PICTURE = """() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(
    () => done(document.getElementById("map").toDataURL()))))"""
CUT_OFF = """[...document.querySelectorAll("html, .card, .scroll, pre")]
    .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent)"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET.split())


@pytest.fixture
def page(browser):
    """A page that must log no error, and ask for nothing but the file that it is sent to."""
    page, errors, requests = browser.new_page(viewport=DESKTOP, has_touch=True), [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert (errors, requests) == ([], [page.url])
    page.close()


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    write_report(troubled_town(), path := tmp_path_factory.mktemp("town") / "report.html")
    return path


def visit(page, path):
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]")


def middle(page):
    page.locator("#map").scroll_into_view_if_needed()
    box = page.locator("#map").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def details(page):
    page.evaluate(PICTURE)
    return page.inner_text("#details").splitlines()


def metres_a_pixel(page):
    page.evaluate(PICTURE)
    length, unit = page.inner_text("#scale-length").split()
    pixels = page.locator("#scale-bar").bounding_box()["width"]
    return float(length) * {"m": 1, "km": 1000}[unit] / pixels


def test_the_views_the_slider_the_zoom_and_dragging_change_the_map(page, troubled):
    visit(page, troubled)
    assert page.inner_text("#map-card h2") == "Change from the undisturbed run in round 30"
    pictures = [page.evaluate(PICTURE)]
    for act in (
        lambda: page.locator("#slider").fill("8"),
        lambda: page.get_by_label("Flow and delay").check(),
        lambda: page.get_by_label("Volume over capacity").check(),
        lambda: page.get_by_label("Show zone connectors").check(),
        lambda: page.click("#zoom-in"),
        lambda: (page.mouse.move(*middle(page)), page.mouse.wheel(0, -100), page.evaluate(PICTURE)),
        lambda: (page.mouse.down(), page.mouse.move(300, 600), page.mouse.up()),
    ):
        act()
        pictures.append(page.evaluate(PICTURE))
    assert len(set(pictures)) == 8
    page.click("#zoom-reset")
    assert page.evaluate(PICTURE) == pictures[4]
    assert page.locator("#keys b:visible").first.inner_text() == "Volume ÷ capacity"


def test_the_tooltip_and_the_tables_follow_the_slider_to_each_event(page, troubled):
    visit(page, troubled)
    page.fill("#search", "high:ab")
    page.press("#search", "Enter")
    assert details(page)[2:5] == [
        "This link is closed",
        "Flow 0, capacity 2,000",
        "Change from the undisturbed run −2,346",
    ]
    page.get_by_role("button", name="capacity cut").click()
    assert details(page) == [
        "High Street",
        "Link high:ab: a → b",
        "This link is changed",
        "Flow 2,346, capacity 1,000",
        "Change from the undisturbed run 0",
        "Volume ÷ capacity 2.35",
        "Time 6.69 minutes, when empty 2",
    ]
    table = page.locator("section", has_text="The most congested links in round 10")
    assert table.locator("td").all_inner_texts()[2:4] == ["2,346", "1,000"]
    assert page.locator("#spans .span").count() == 3
    page.get_by_role("button", name="the worst round").click()
    assert page.inner_text("#round") == "30"


def test_streets_are_named_and_found_without_their_accents(page, troubled):
    visit(page, troubled)
    assert "Mill <b>Lane</b>" in page.get_attribute("#map", "aria-label")
    page.fill("#search", "HAMEEN")
    page.locator("#found button").click()
    assert details(page)[:2] == ["Hämeentie", "Link up: a → c"]
    page.fill("#search", "lane")
    assert page.locator("#found button").all_inner_texts() == ["Mill <b>Lane</b>"]
    page.fill("#search", "nowhere")
    assert "No street" in page.inner_text("#found")


def test_the_keyboard_works_the_map_and_the_scale_stays_true(page, troubled):
    visit(page, troubled)
    whole, height = metres_a_pixel(page), page.locator("#map").bounding_box()["height"]
    assert whole * (height - 36) == approx(2224, rel=0.01)  # the town, within the map's margin
    page.focus("#search")
    page.keyboard.press("Tab")
    page.keyboard.press("n")
    first = details(page)
    page.keyboard.press("n")
    assert details(page) != first
    page.keyboard.press("p")
    assert details(page) == first
    page.keyboard.press("+")
    assert metres_a_pixel(page) == approx(whole / 2, rel=0.01)
    zoomed = page.evaluate(PICTURE)
    page.keyboard.press("ArrowLeft")
    assert page.evaluate(PICTURE) != zoomed
    page.press("#slider", "End")
    assert page.get_attribute("#slider", "aria-valuetext") == "Round 100"


def test_two_fingers_zoom_the_map(page, troubled):
    visit(page, troubled)
    whole, (x, y) = metres_a_pixel(page), middle(page)
    touch = page.context.new_cdp_session(page)
    for kind, spread in ("touchStart", 40), ("touchMove", 80), ("touchMove", 120):
        fingers = [{"x": x + side * spread, "y": y} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert metres_a_pixel(page) == approx(whole / 3, rel=0.02)


def test_the_dark_theme_gives_way_to_paper_with_keys_and_nothing_cut_off(page, troubled):
    visit(page, troubled)
    ink = "getComputedStyle(document.body).color"
    light = page.evaluate(ink), page.evaluate(PICTURE)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(ink) != light[0] and page.evaluate(PICTURE) != light[1]
    page.set_viewport_size({"width": 688, "height": 900})  # A4 within its margins
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert page.evaluate(ink) == light[0]
    assert all(page.is_visible(key) for key in ("#marks", "#widths i", "#scale-bar"))
    assert page.evaluate(CUT_OFF) == []


def test_a_comparison_opens_on_its_difference_map_and_a_row_finds_its_link(page, tmp_path):
    write_report(el.compare(town(), el.Change("high", remove=True)), tmp_path / "report.html")
    visit(page, tmp_path / "report.html")
    assert page.inner_text("#map-card h2") == "Change from the base"
    page.get_by_role("button", name="Hämeentie").first.click()
    assert details(page)[2:4] == ["Flow 2,346, capacity 2,000", "Change from the base +2,346"]


def test_without_a_map_the_tables_still_follow_the_slider(page, tmp_path):
    network = el.Network(range(400), range(1, 401), el.BPR(1, 10))
    roads = el.Roads(network, el.Demand([0], [400], [20]))
    game = el.RoutingGame(roads, events=[el.CapacityCut([7], 0.5, rounds=(2, 2))])
    write_report(el.play(game, el.Hedge(), 3), tmp_path / "report.html")
    visit(page, tmp_path / "report.html")
    cells = page.locator(".by-round td")
    assert cells.all_inner_texts()[:4] == ["7", "6 → 7", "20", "5"]
    page.locator("#slider").fill("2")
    assert cells.all_inner_texts()[:4] == ["1", "0 → 1", "20", "10"]


def test_pointing_at_a_link_shows_its_numbers_and_its_names_as_text(page, tmp_path):
    name = "</script><b>bold</b> & {{ co }}"
    ends = {"from": name, "to": "<i>"}
    links = [{"id": name, **ends, "free_time": 2, "capacity": 100, "b": 1, "power": 1}]
    game = {"kind": "roads", "links": links, "trips": [{**ends, "trips": 250}]}
    scenario = Scenario({"description": name, "game": game, "players": [{"name": name}]}, name)
    write_report(scenario.run(), tmp_path / "report.html")
    visit(page, tmp_path / "report.html")
    page.evaluate(PICTURE)
    page.mouse.move(*middle(page))
    assert details(page) == [
        f"Link {name}: {name} → <i>",
        "Flow 250, capacity 100",
        "Volume ÷ capacity 2.50",
        "Time 7 time units, when empty 2",
    ]
    assert (page.inner_text("h1"), page.locator("b", has_text="bold").count()) == (name, 0)


@pytest.mark.large
@pytest.mark.parametrize(
    "command",
    ["run braess", "solve city --gap 1e-3", "run wireless --rounds 200", "run rock-paper-scissors"],
)
def test_each_kind_of_report_fits_a_desktop_and_a_phone(command, page, tmp_path):
    summary_of(*command.split(), "--out", tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("polyline").count() >= 1
    for size in DESKTOP, PHONE:
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]


def test_the_report_works_inside_a_notebooks_frame(page, tmp_path):
    cell = tmp_path / "cell.html"
    cell.write_text("<meta charset=utf-8>" + notebook_html(Scenario.load("braess").run()), "utf-8")
    page.goto(cell.as_uri())
    page.frames[1].wait_for_selector("body[data-ready]")
    assert page.frames[1].inner_text("#round") == "300"


@pytest.mark.large
def test_philadelphias_report_stays_under_5_mb(data, page, tmp_path):
    # The page grows with links and rounds, not with trips, so one pair stands in for a million.
    (tmp_path / "trips.csv").write_text("origin,destination,trips\n1,1500,5000\n")
    files = data / "tntp/Philadelphia", tmp_path / "trips.csv"
    summary_of("learn", *files, "--rounds", 30, "--out", tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 5e6
    visit(page, tmp_path / "report.html")
    assert page.get_attribute("#slider", "max") == "9"


def test_the_map_opens_on_the_counts_and_its_tooltip_tells_counts_and_signals(page, tmp_path):
    solution = el.solve(town(signals=[el.Signal("<i>", [["high:ab"], ["down"]], rule="fixed")]))
    write_report(solution, tmp_path / "report.html", counts=el.Counts([1154], link=["high"]))
    visit(page, tmp_path / "report.html")
    assert page.inner_text("#map-card h2") == "Counts"
    page.fill("#search", "high:ab")
    page.press("#search", "Enter")
    assert details(page)[-2:] == [
        "Signal <i>, phase 1: green 50% at the start, 50% at the end",
        "Count 1,154 on all of high, flow 2,346, GEH 28.5",
    ]
