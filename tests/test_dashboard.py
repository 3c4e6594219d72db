import contextlib
import http.client
import shutil
import threading
import time

import pytest

from rffid.events import Publisher
from rffid.monitor.board import Board
from rffid.monitor.web import Dashboard
from rffid.outlets.zeromq import ZmqOutlet
from support import RFFID, free_port, running

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
MARKUP = "<img src=x onerror=document.title='run'>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium, args=["--disable-quic", "--disable-sync"]
        )


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []


@pytest.fixture
def dashboard():
    with contextlib.closing(Dashboard(Board(), str(free_port()))) as served:
        yield served


def visit(page, port):
    for _ in range(600):
        with contextlib.suppress(playwright.Error):
            return page.goto(f"http://127.0.0.1:{port}/")
        time.sleep(0.1)
    raise TimeoutError


def has_colour(page, selector, red, green, blue):
    return page.eval_on_selector(
        selector,
        """(canvas, wanted) => {
            const pen = canvas.getContext("2d");
            const { data } = pen.getImageData(0, 0, canvas.width, canvas.height);
            const isWanted = (at) => wanted.every((part, k) => data[at + k] == part);
            return data.some((_, at) => at % 4 == 0 && isWanted(at));
        }""",
        [red, green, blue],
    )


def test_the_demos_hijack_and_drones_appear(page):
    port = free_port()
    with running(RFFID, "demo", "--dashboard", port):
        visit(page, port)
        expect(page.locator("#alerts h3")).to_contain_text("fingerprint mismatch", timeout=90_000)
        expect(page.locator("#emitters")).to_contain_text("afhds", timeout=90_000)
        expect(page.locator("#hops")).to_be_visible(timeout=30_000)
        for selector in ("#map", "#alerts canvas"):
            assert has_colour(page, selector, 0x4C, 0xC3, 0x8A)
            assert has_colour(page, selector, 0xFF, 0x6B, 0x6B)
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("#sensors")).to_contain_text("isn't answering", timeout=10_000)


def test_names_stay_text_and_a_silent_sensor_goes_stale(page, dashboard, hijack_events, emitter):
    events = [
        hijack_events[-1] | {"sensor": MARKUP, "final": False},
        hijack_events[0] | {"decoded": {"callsign": MARKUP}},
        emitter | {"unit": MARKUP},
    ]
    dashboard.board.send([(event, b"") for event in events])
    page.goto(dashboard.url)
    for selector in ("#sensors", "#aircraft", "#emitters"):
        expect(page.locator(selector)).to_contain_text(MARKUP)
    assert (page.locator("img").count(), page.title()) == (0, "rffid")
    expect(page.locator("#sensors .stale")).to_contain_text("silent for", timeout=10_000)


def test_another_origin_cannot_read_the_state(page, dashboard):
    with contextlib.closing(Dashboard(Board(), str(free_port()))) as other:
        # An error page, which has no policy of its own to stop the request being made.
        page.goto(f"{other.url}missing")
        reads = "url => fetch(url).then(response => response.json()).then(() => true, () => false)"
        assert page.evaluate(reads, f"{other.url}state")
        assert not page.evaluate(reads, f"{dashboard.url}state")


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/state", {}, 200),
        ("/state", {"Host": "rebound.example"}, 403),
        ("/state", {"Origin": "http://other.example"}, 403),
        ("/../web.py", {}, 404),
    ],
)
def test_it_listens_on_loopback_and_answers_only_its_own_page(dashboard, path, headers, status):
    assert dashboard.server_address[0] == "127.0.0.1"
    with contextlib.closing(http.client.HTTPConnection(*dashboard.server_address)) as connection:
        connection.request("GET", path, headers=headers)
        assert connection.getresponse().status == status


def test_300_aircraft_at_2000_events_a_second(page, hijack_events):
    feed, port, stop = free_port(), free_port(), threading.Event()
    publisher = Publisher([ZmqOutlet(str(feed))])
    placed = next(each for each in hijack_events if each.get("decoded", {}).get("latitude"))
    body = {name: value for name, value in placed.items() if name != "seq"}
    frames = [
        body | {"icao": f"{n:06X}", "decoded": {"latitude": 50 + n / 99, "longitude": n % 7}}
        for n in range(300)
    ]

    def flood():
        while not stop.wait(0.15):
            publisher.publish(frames)

    flooding = threading.Thread(target=flood)
    flooding.start()
    try:
        with running(RFFID, "dashboard", feed, "--listen", port):
            visit(page, port)
            expect(page.locator("#aircraft tr")).to_have_count(300, timeout=20_000)
            counted = "() => document.querySelector('#aircraft td:nth-child(4)').textContent"
            page.wait_for_function(f"() => ({counted})() >= 20", timeout=30_000)
            expect(page.locator("#troubles")).to_be_empty()
    finally:
        stop.set()
        flooding.join()
        publisher.close()
